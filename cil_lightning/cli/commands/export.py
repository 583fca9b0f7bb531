"""Exports a stored run to ONNX, with its normalisation, correction and classifier inside."""

import argparse
import json
import logging
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from cil_lightning.cli.commands.options import add_model_options, add_task_option, model_options
from cil_lightning.common.errors import UserError, import_extra, short_errors
from cil_lightning.reporting.output_file import OutputFile, add_force_option

if TYPE_CHECKING:
    from cil_lightning.upkeep.predictor import Predictor

# The second has the further output of a calibrated run.
ONNX_FORMAT_VERSIONS = (1, 2)
LARGEST_FILE = 2**31
LARGEST_GAP = 0.02


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m cil_lightning.export", description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder, or its model.pt")
    parser.add_argument("file", type=Path, metavar="FILE.onnx")
    add_task_option(parser)
    add_force_option(parser)
    add_model_options(parser)
    options = parser.parse_args(arguments)
    with short_errors():
        if options.file.suffix.lower() != ".onnx":
            raise UserError(f"{options.file} does not end in .onnx. Name the file to write after the run.")
        file = OutputFile(options.file, options.force, [options.run], _has_our_metadata)
        file.check()
        print(f"Wrote {options.file}. Input: {_export(options, file)}.")


def _has_our_metadata(file: Path) -> bool:
    onnx = import_extra("onnx", "onnx")
    try:
        keys = {entry.key for entry in onnx.load(file, load_external_data=False).metadata_props}
    except import_extra("google.protobuf.message", "onnx").DecodeError:
        return False
    return keys >= {"format_version", "class_names", "classifier", "input", "resize"}


def _export(options: argparse.Namespace, file: OutputFile) -> str:
    import torch

    from cil_lightning.nets.state import size_in_bytes
    from cil_lightning.upkeep.predictor import Outputs, load

    import_extra("onnxscript", "onnx")
    predictor = load(options.run, **model_options(options)).for_task(options.task)
    predictor.predict([])  # It refuses a missing task, which the exporter would bury in an error of its own.
    if size_in_bytes(dict(predictor.state_dict())) >= LARGEST_FILE:
        raise UserError("The classifier is past the 2 GiB that one ONNX file can hold. Choose another --classifier.")
    size, outputs = predictor.image_size, Outputs(predictor).eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                outputs,
                (torch.zeros(3, 3, size, size),),
                input_names=["images"],
                output_names=outputs.names,
                dynamic_shapes=({0: torch.export.Dim("batch")},),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UserError(f"torch cannot export this network to ONNX: {cause}") from None
    assert program is not None
    program.model.metadata_props.update(metadata := _metadata(predictor))
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    content = program.model_proto.SerializeToString()
    _refuse_difference(content, predictor)
    with file.open() as stream:
        stream.write(content)
    return metadata["input"]


def _metadata(predictor: "Predictor") -> dict[str, str]:
    size, settings = predictor.image_size, predictor.network.settings
    run = {
        "id": predictor.run_id,
        "method": settings.method.name,
        "tasks": predictor.tasks,
        "warnings": predictor.warnings,
        **({"task": predictor.task} if predictor.task else {}),
    }
    return {
        "format_version": str(ONNX_FORMAT_VERSIONS[predictor.calibrated]),
        "calibrated": json.dumps(predictor.calibrated),
        "class_names": json.dumps(predictor.class_names, ensure_ascii=False).encode(errors="backslashreplace").decode(),
        "classifier": predictor.classifier_name,
        "input": f"float32 batch×3×{size}×{size}, RGB in [0, 1]",
        "resize": predictor.resize,
        "resample": "PIL bicubic",
        "preprocessing": json.dumps(predictor.decoder.describe()),
        "run": json.dumps(run),
    }


def _refuse_difference(content: bytes, predictor: "Predictor") -> None:
    """A trace keeps one path through a user's code, and may have dropped another."""
    from cil_lightning.features.probes import probe_images

    images = probe_images(predictor.image_size).contiguous()
    try:
        session = import_extra("onnxruntime", "onnx").InferenceSession(content, providers=["CPUExecutionProvider"])
        (found,) = session.run(["probabilities"], {"images": images.numpy()})
    except UserError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise UserError(
            f"The exported network does not run on a batch of {len(images)}. If your code calls len() on a tensor, "
            f"which fixes the batch's size, use its size(0). {error}"
        ) from None
    if (gap := abs(found - predictor(images).numpy()).max()) > LARGEST_GAP:
        raise UserError(
            f"The exported network's probabilities differ from the run's by {gap:.2f}, so it was not written."
        )
