"""Refuses what a plugin has done if the run could not copy it for the teacher, or rebuild it from a checkpoint."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from torch import nn

from cil_lightning.common.errors import UserError
from cil_lightning.core.plan import Stage
from cil_lightning.core.plugin import Plugin
from cil_lightning.core.task import Task
from cil_lightning.nets.layers import bare_hooks
from cil_lightning.nets.network import Network


@contextmanager
def refusing_bare_hooks(plugin: str, network: Network) -> Iterator[None]:
    """Refuse a forward hook that the code inside leaves on one of the network's layers."""
    before = {layer: bare_hooks(layer) for layer in network.modules()}
    yield
    # A stored run predicts with whatever its plugin did.
    if not network.rebuilding and any(bare_hooks(layer) - hooks for layer, hooks in before.items()):
        raise UserError(
            f"The plugin {plugin} put a forward hook on the network, which the teacher and a checkpoint would not "
            "follow. To change a layer's output, call `task.network.attach(name, module, after=layer)` in "
            "`begin_task`. To read it, call `task.watch(layer)`."
        )


def own_modules(plugins: Mapping[str, Plugin]) -> dict[str, nn.Module]:
    """The modules within the plugins, by their dotted paths."""
    found = (pair for name, plugin in plugins.items() for pair in plugin.named_modules(prefix=name))
    return {path: module for path, module in found if "." in path}


def refuse_late_modules(plugins: Mapping[str, Plugin], begun: Collection[str]) -> None:
    """`begun` are the paths of the modules that were there after some task's `begin_task`."""
    for path, module in own_modules(plugins).items():
        if path not in begun and [*module.parameters(), *module.buffers()]:
            raise UserError(
                f"The module {path} was made after `begin_task`, which alone is repeated when a run is reopened. Make "
                "it there, and `attach` it if it is part of the network. For the old network, use `task.teacher`."
            )


def refuse_unsound_stages(task: Task, owned: Iterable[nn.Parameter], new_images: int) -> None:
    """A parameter that the run does not own would be neither checkpointed nor kept alike on the ranks."""
    if not all(isinstance(stage, Stage) for stage in task.plan.later_stages):
        raise UserError("`plan.later_stages` takes stages. Write `Stage(images, schedule)`.")
    if task.single_pass and (len(task.plan.images) or task.plan.schedule.epochs > 1):
        raise UserError(
            "A plugin gave a single pass more images or epochs. Draw exemplars in the steps, or add a stage."
        )
    known = set(map(id, owned))
    for stage in task.plan.stages:
        named = [one for group in stage.groups for one in group.parameters]
        named += [] if stage.network is None else stage.network.parameters()
        if set(map(id, named)) - known:
            raise UserError(
                "A stage trains parameters that nothing owns. Make their module an attribute in `begin_task`."
            )
        if new_images and not len(stage.images) and not (task.single_pass and stage is task.plan):
            raise UserError(f"A plugin left a stage of task {task.index + 1} without images.")
