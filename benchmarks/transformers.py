"""Times ViT-B/16 at 224 pixels beside LAMDA-PILOT on the CPU: reading features, and training steps.

python -m benchmarks.transformers PILOT_CHECKOUT --python ITS_PYTHON [--methods NAME ...] [--steps N]
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from tabulate import tabulate

from benchmarks import harness, steps
from cil_lightning.common.errors import UserError, short_errors
from cil_lightning.features.extractor import inference_batch_size

# PILOT's files of settings, as it spells them. Its CODA-Prompt does not train on a CPU.
SETTINGS = {"simplecil": "simplecil.json", "aper": "aper_aperpter.json", "l2p": "l2p.json"}
VIT_B = {"model_type": "vit", "hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12}
VIT_B |= {"intermediate_size": 3072, "patch_size": 16, "image_size": 224}
BATCH_SIZE = inference_batch_size(224, torch.device("cpu"))
OPERATIONS = {"Matrix products": "^aten::(addmm|b?mm|.*convolution.*)$", "Attention": "^aten::_scaled_dot_product"}


def prepare(scratch: Path, count: int) -> list[str]:
    """Writes both sides' images and our model's description, and returns our overrides."""
    counts = [math.ceil(BATCH_SIZE * (count + steps.WARM_UP_STEPS + 1) / 10)] * 10
    pixels, labels = harness.made_up(counts)
    np.savez(scratch / "images.npz", train_data=pixels, train_targets=labels, test_data=pixels, test_targets=labels)
    (scratch / "config.json").write_text(json.dumps(VIT_B), encoding="utf-8")
    (scratch / "preprocessor_config.json").write_text(json.dumps({"size": 224}), encoding="utf-8")
    return [
        "experiment=vit_cifar100",
        *harness.write_parquet(scratch / "data", counts * 10, [1] * 100),
        *("backbone=hf", f"backbone.name={scratch}", "backbone.pretrained=false", "dataset.crop_fraction=0.875"),
        *(f"train.batch_size={BATCH_SIZE}", "train.first_epochs=1"),
        *("trainer.accelerator=cpu", "trainer.precision=32-true"),
    ]


def time_theirs(python: str, checkout: Path, method: str, scratch: Path, count: int) -> float:
    side = Path(__file__).with_name("pilot_side.py")
    arguments = [python, "-P", side, checkout, SETTINGS[method], scratch / "images.npz", BATCH_SIZE, count]
    process = subprocess.run([*map(str, arguments)], capture_output=True, text=True)
    if process.returncode:
        raise UserError(f"PILOT's {method} failed. Is --python that of its environment?\n{process.stderr[-2000:]}")
    return 1000 * float(process.stdout.split()[-1])


def compare(checkout: Path, python: str, methods: list[str], count: int) -> str:
    if not (checkout / "exps/l2p.json").is_file():
        raise UserError(f"{checkout} has no exps/l2p.json. Name a checkout of github.com/LAMDA-CL/LAMDA-PILOT.")
    rows = []
    with tempfile.TemporaryDirectory() as name:
        overrides = prepare(scratch := Path(name), count)
        for method in methods:
            reading = method == "simplecil"
            timed = steps.READING if reading else steps.TRAINING
            theirs = time_theirs(python, checkout, method, scratch, count)
            for precision in ("float32", "bfloat16") if reading else ("float32",):
                own = [*overrides, f"method={method}", f"feature_precision={precision}"]
                kinds = harness.apart(steps.profile_ours, scratch / method / precision, own, count, OPERATIONS, timed)
                ours, work = sum(kinds.values()), f"Features in {precision}" if reading else f"A step of {method}"
                shares = [kinds[kind] / ours for kind in OPERATIONS]
                rows.append([work, theirs, ours / BATCH_SIZE, theirs * BATCH_SIZE / ours, *shares])
    headers = [harness.machine(), "PILOT, ms an image", "Ours", "Times as fast", *OPERATIONS]
    return tabulate(rows, headers, floatfmt=["", ".0f", ".0f", ".2f", ".0%", ".0%"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, metavar="PILOT_CHECKOUT")
    parser.add_argument("--python", default=sys.executable, help="of an environment with timm 0.6.13 and easydict")
    parser.add_argument("--methods", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--steps", type=int, default=4, help="to time")
    options = parser.parse_args()
    with short_errors():
        print(compare(options.checkout.expanduser().absolute(), options.python, options.methods, options.steps))


if __name__ == "__main__":
    main()
