"""Writes out what a backbone implies: its weights' digest, its shape, and its own preprocessing."""

from pathlib import Path
from typing import Any

from cil_lightning.errors import UserError
from cil_lightning.settings import TARGET

Section = dict[str, Any]


def fit_backbone(backbone: Section, dataset: Section, overridden: list[str]) -> None:
    kind = backbone["kind"]
    if stray := {"hf_architecture", "weights_digest"} & set(backbone):
        raise UserError(f"backbone.{stray.pop()} is filled in by the run itself and cannot be set.")
    if kind not in ("timm", "hf", "custom") and (
        backbone["name"] or (backbone["pretrained"] and not backbone["weights"])
    ):
        raise UserError(
            "backbone.name and backbone.pretrained belong to backbone=timm and backbone=hf. Add one, or drop them."
        )
    if backbone["weights"] is not None:
        _find_weights(backbone)
    if kind in ("timm", "hf"):
        own = _of_timm(backbone["name"], dataset) if kind == "timm" else _of_hub(backbone)
        dataset["image_size"] = dataset["image_size"] or own["image_size"]
        # Thumbnails such as CIFAR's are enlarged whole, as they have no margin to spare.
        keys = ("mean", "std") if dataset["fixed_size"] else ("mean", "std", "crop_fraction", "resize")
        dataset |= {key: own[key] for key in keys if f"dataset.{key}" not in overridden}


def _find_weights(backbone: Section) -> None:
    from cil_lightning.nets.weights import file_digest

    file, backbone["pretrained"] = Path(str(backbone["weights"])).expanduser().absolute(), True
    if file.is_file():
        backbone |= {"weights": str(file), "weights_digest": file_digest(file)}
    elif TARGET not in backbone:  # A user's callable may take a name, as torchvision's do.
        raise UserError(f"backbone.weights={backbone['weights']} is not a file. A model's folder is a backbone.name.")


def _of_timm(name: str | None, dataset: Section) -> Section:
    from cil_lightning.nets.pretrained import timm_description

    model = timm_description(name)
    return {
        "image_size": model.input_size[-1],
        "mean": list(model.mean),
        "std": list(model.std),
        "crop_fraction": min(model.crop_pct, 1),
        "resize": "stretch" if model.crop_mode == "squash" else dataset["resize"],
    }


def _of_hub(backbone: Section) -> Section:
    from cil_lightning.nets.hub import describe

    if not backbone["name"]:
        raise UserError("backbone=hf needs a model, such as backbone.name=facebook/dinov2-small.")
    if (folder := Path(str(backbone["name"])).expanduser()).is_dir():
        backbone["name"] = str(folder.absolute())
    backbone["hf_architecture"], preprocessing = describe(str(backbone["name"]))
    return preprocessing
