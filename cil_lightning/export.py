"""Exports a stored run to ONNX, with its normalisation, correction and classifier inside."""

import argparse
import json
import logging
import warnings
from pathlib import Path

from cil_lightning.errors import UserError, import_extra, short_errors
from cil_lightning.store.files import atomic_file

ONNX_FORMAT_VERSION = 1
LARGEST_FILE = 2**31


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m cil_lightning.export", description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("file", type=Path, metavar="FILE.onnx")
    parser.add_argument("--classifier", help="default: the run's headline")
    options = parser.parse_args(arguments)
    with short_errors():
        if options.file.suffix.lower() != ".onnx":
            raise UserError(f"{options.file} does not end in .onnx. Name the file to write after the run.")
        print(f"Wrote {options.file}. Input: {_export(options.run, options.classifier, options.file)}.")


def _export(run: Path, classifier: str | None, file: Path) -> str:
    import torch

    from cil_lightning.core.state import size_in_bytes
    from cil_lightning.predictor import load

    import_extra("onnxscript", "onnx")
    predictor = load(run, classifier)
    if size_in_bytes(dict(predictor.state_dict())) >= LARGEST_FILE:
        raise UserError("The classifier is past the 2 GiB that one ONNX file can hold. Choose another --classifier.")
    size = predictor.image_size
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            predictor,
            (torch.zeros(3, 3, size, size),),
            input_names=["images"],
            output_names=["probabilities"],
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    description = f"float32 batch×3×{size}×{size}, RGB in [0, 1]"
    program.model.metadata_props.update(
        format_version=str(ONNX_FORMAT_VERSION),
        class_names=json.dumps(predictor.class_names, ensure_ascii=False).encode(errors="backslashreplace").decode(),
        classifier=predictor.classifier_name,
        input=description,
        resize=predictor.resize,
    )
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    file.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(file) as stream:
        stream.write(program.model_proto.SerializeToString())
    return description


if __name__ == "__main__":
    main()
