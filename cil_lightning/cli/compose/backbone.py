"""Writes out what a backbone implies: its weights' digest or commit, its shape, and its own preprocessing."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import TARGET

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
    saved = _open_folder(backbone, overridden)
    if backbone["weights"] is not None:
        _find_weights(backbone)
    elif backbone.get("weights_prefix") is not None:
        raise UserError("backbone.weights_prefix chooses a network in backbone.weights. Set that too, or drop it.")
    kind = backbone["kind"]
    if kind != "custom":
        _pin_commit(backbone)
    if kind in ("timm", "hf"):
        own = _of_timm(backbone["name"], saved, dataset) if kind == "timm" else _of_hub(backbone)
        dataset["image_size"] = dataset["image_size"] or own["image_size"]
        if not dataset["image_size"]:
            raise UserError(f"{backbone['name']} takes oblong images, but a run's are square. Set dataset.image_size.")
        # Thumbnails such as CIFAR's are enlarged whole, as they have no margin to spare.
        keys = ("mean", "std") if dataset["fixed_size"] else ("mean", "std", "crop_fraction", "resize")
        dataset |= {key: own[key] for key in keys if f"dataset.{key}" not in overridden}


def _open_folder(backbone: Section, overridden: list[str]) -> Section:
    """A downloaded model's folder says which library's model it is. Returns what timm saved of its preprocessing."""
    named, weights = (_folder(backbone[key]) for key in ("name", "weights"))
    if backbone["kind"] not in ("timm", "hf") or not (named or weights):
        return {}
    from cil_lightning.nets.backbones.hub import model_config, read_json, weights_of
    from cil_lightning.nets.backbones.timm_models import saved_model

    folder = named or (None if "backbone.name" in overridden else weights)
    if not folder:
        return {}
    # A folder may hold a model both as timm's and as open_clip's.
    config = (
        model_config(folder, None) if backbone["kind"] == "hf" and named else read_json(folder, "config.json", None)
    )
    if not config:
        return {}
    if "architecture" not in config:
        backbone |= {"kind": "hf", "name": folder}
        return {}
    backbone["kind"], (backbone["name"], saved) = "timm", saved_model(config, Path(folder))
    if backbone["pretrained"] and backbone["weights"] is None:
        backbone["weights"] = str(weights_of(folder))
    return saved


def _folder(value: object) -> str | None:
    path = Path(str(value)).expanduser().absolute()
    return str(path) if value and path.is_dir() else None


def _find_weights(backbone: Section) -> None:
    from cil_lightning.nets.backbones.hub import weights_of
    from cil_lightning.nets.backbones.weights import file_digest

    folder, backbone["pretrained"] = _folder(backbone["weights"]), True
    file = Path(str(backbone["weights"])).expanduser().absolute()
    file = weights_of(folder) if folder and TARGET not in backbone else file
    if file.is_file():
        backbone |= {"weights": str(file), "weights_digest": file_digest(file)}
    # A user's callable may take a name, as torchvision's do.
    elif TARGET not in backbone or file.suffix in (".bin", ".ckpt", ".pt", ".pth", ".safetensors"):
        raise UserError(f"backbone.weights={backbone['weights']} is not a file or a folder.")


def _pin_commit(backbone: Section) -> None:
    asked, repository = backbone.get("revision"), _repository(backbone)
    if asked is not None and not isinstance(asked, str):
        raise UserError(f"backbone.revision={asked} was read as a number. Put it in inner quotes.")
    if not repository:
        if asked:
            raise UserError("backbone.revision is for a model that comes from the Hugging Face Hub. Drop it.")
        return
    from cil_lightning.nets.backbones.hub import commit_of

    # timm caches no config.json, so offline it may have weights whose commit cannot be asked for.
    with suppress(UserError) if backbone["kind"] == "timm" and not asked else nullcontext():
        backbone["revision"] = commit_of(repository, asked)


def _repository(backbone: Section) -> str | None:
    if backbone["kind"] == "timm" and backbone["pretrained"] and not backbone["weights"]:
        from cil_lightning.nets.backbones.timm_models import registry_entry

        repository = registry_entry(backbone["name"]).hf_hub_id
    else:
        repository = backbone["name"] if backbone["kind"] == "hf" else None
    return str(repository) if repository and not _folder(repository) else None


def _of_timm(name: str | None, saved: Section, dataset: Section) -> Section:
    from cil_lightning.nets.backbones.timm_models import registry_entry

    model = vars(registry_entry(name)) | {key: value for key, value in saved.items() if value is not None}
    return {
        "image_size": model["input_size"][-1],
        "mean": list(model["mean"]),
        "std": list(model["std"]),
        "crop_fraction": min(model["crop_pct"], 1),
        "resize": "stretch" if model["crop_mode"] == "squash" else dataset["resize"],
    }


def _of_hub(backbone: Section) -> Section:
    from cil_lightning.nets.backbones.hub import describe

    if not backbone["name"]:
        raise UserError("backbone=hf needs a model, such as backbone.name=facebook/dinov2-small.")
    backbone["hf_architecture"], preprocessing = describe(str(backbone["name"]), backbone.get("revision"))
    return preprocessing
