"""A run's state in two files: model.pt, which predicts and can be handed on, and learning.pt, which has the rest."""

from pathlib import Path, PurePath
from typing import Any

from lightning_utilities import apply_to_collection
from torch import Tensor

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import TARGET, Logger, Origin, Settings, SplitSettings
from cil_lightning.store.checkpoint_io import load_checkpoint, save_checkpoint
from cil_lightning.store.migrations import FORMAT_VERSION, migrate
from cil_lightning.store.run_folder import RunFolder

Content = dict[str, Any]
# What prediction needs, of a checkpoint and of its learner.
SHARED = ("run_id", "class_names", "task_sizes")
SHARED_STATE = ("network", "architecture", "probes", "classifiers", "classifier_attributes", "revisits")


def save_model(folder: RunFolder, settings: Settings, content: Content, finished: bool) -> None:
    """model.pt is the step that counts: until it is replaced, the earlier pair of files is the run's."""
    state, measured = content["learner"], content["measured"]
    tasks = len(measured["test_counts"])
    own_plugins = {name: one for name, one in state["plugins"].items() if TARGET in settings.method.plugins[name]}
    shared = {key: state[key] for key in SHARED_STATE} | {
        # A user's plugin may take part in the forward pass.
        "plugins": {name: _without_pictures(one, state["network"], settings) for name, one in own_plugins.items()},
        "records": {"calibrations": state["records"]["calibrations"]},
    }
    model = {key: content[key] for key in SHARED} | {"tasks_done": tasks, "finished": finished, "learner": shared}
    model["settings"] = {"format_version": FORMAT_VERSION, **portable(settings).plain()}
    model["warnings"] = warnings_without_paths(measured["warnings"])
    rest = {key: value for key, value in content.items() if key not in ("format_version", *model) or key == "run_id"}
    rest["learner"] = {key: value for key, value in state.items() if key not in SHARED_STATE}
    save_checkpoint(staged := _staged(folder, tasks), rest)
    if settings.keep_tasks and tasks > settings.inherited_tasks:
        folder.task_file(tasks).parent.mkdir(exist_ok=True)
        save_checkpoint(folder.task_file(tasks), model | {"finished": True})
    save_checkpoint(folder.model_file, model)
    staged.replace(folder.learning_file)
    for outdated in folder.path.glob("learning.[0-9]*.pt"):
        outdated.unlink()


def read_model(file: Path) -> Content:
    return load_checkpoint(file, ("learner", "class_names", "tasks_done"))


def with_learning(folder: RunFolder, model: Content) -> Content:
    """The model with what learning.pt holds, unless it has that already."""
    if "measured" in model:
        return model
    file = staged if (staged := _staged(folder, model["tasks_done"])).exists() else folder.learning_file
    if not file.exists():
        raise UserError(
            f"{folder.path} lacks its {file.name}. Without that it can predict, but not learn or be edited."
        )
    rest = load_checkpoint(file, ("learner", "measured", "run_id"))
    if (rest["run_id"], len(rest["measured"]["test_counts"])) != (model["run_id"], model["tasks_done"]):
        raise UserError(f"{file} belongs to another run or task than {folder.model_file.name}. Put the run's own back.")
    return rest | model | {"learner": model["learner"] | rest["learner"]}


def settings_in(model: Content) -> Settings:
    values = migrate("config", model["settings"], Path("model.pt"), lambda _: {})
    return Settings.parse({key: value for key, value in values.items() if key != "format_version"})


def portable(settings: Settings) -> Settings:
    """The settings without the paths and the history of the run, which play no part in a prediction."""
    backbone = settings.backbone
    names = {key: without_folders(getattr(backbone, key)) for key in ("name", "weights")}
    names["name"] = names["name"] if backbone.kind == "hf" else backbone.name  # A user's callable may read it.
    unplaced: Content = {"root": None, "url": None, "classes": None, "domains": None}
    unplaced |= {"new_classes": [], "named_classes": []}
    unordered: Content = {"order": None, "lists": None}
    return settings.model_copy(
        update={
            "backbone": backbone.model_copy(update=names),
            "dataset": settings.dataset.without_code().model_copy(update=unplaced),
            "split": SplitSettings(**settings.split.model_dump(exclude=set(settings.split.options)) | unordered),
            "memory": settings.memory.model_copy(update={"selection": "random"}),
            "text": settings.text.model_copy(update={"classes": None}),
            "logger": Logger(kind="csv"),
            "origin": Origin(),
            **{"cache_dir": None, "metrics": {}, "callbacks": {}, "loggers": {}, "inherited": []},
        }
    )


def without_folders(value: Any) -> Any:
    return PurePath(value).name if isinstance(value, str) and PurePath(value).is_absolute() else value


def warnings_without_paths(warnings: list[Content]) -> list[Content]:
    """The warnings without the names of files, which those about the data give after a colon."""
    return [
        one if one["task"] else one | {"message": one["message"].partition(":")[0].rstrip(".") + "."}
        for one in warnings
    ]


def _staged(folder: RunFolder, tasks: int) -> Path:
    return folder.learning_file.with_suffix(f".{tasks}.pt")


def _without_pictures(plugin: Content, network: Content, settings: Settings) -> Content:
    """Parameters, and what the network itself holds, are no pictures whatever their shape."""
    dataset = settings.dataset
    sides = (dataset.stored_size, dataset.view_size, dataset.network_size)
    depths = (3, dataset.channels)
    shapes = [shape for side in sides for depth in depths for shape in ((depth, side, side), (side, side, depth))]
    weights = [*network.values(), *(plugin["tensors"].get(name) for name in plugin.get("parameters", ()))]
    needed = {one.data_ptr() for one in weights if isinstance(one, Tensor)}

    def kept(tensor: Tensor) -> Tensor:
        return tensor.new_empty(0) if tensor.shape[-3:] in shapes and tensor.data_ptr() not in needed else tensor

    return apply_to_collection(plugin, Tensor, kept)
