"""All the checks of a job that come before anything is written, and the settings and scenario that pass them."""

from typing import Any

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import Settings
from cil_lightning.data.images import as_integers
from cil_lightning.data.readers.published.sizes import size_departure
from cil_lightning.engine.distributed.placement import external_placement
from cil_lightning.engine.hardware import Hardware, has_bfloat16
from cil_lightning.engine.saving import first_task
from cil_lightning.job import memory_estimate, upkeep_checks
from cil_lightning.job.adapting import adapted
from cil_lightning.job.checks import complete, refuse_empty_figures
from cil_lightning.job.limits import check_limits
from cil_lightning.job.own_part_checks import try_own_parts
from cil_lightning.job.request import Job
from cil_lightning.job.scenario_checks import refuse_absent_objective, refuse_unsuited_parts
from cil_lightning.learner.build import build_classifiers, build_learner, build_network, build_plugins
from cil_lightning.learner.forgetting import forget
from cil_lightning.learner.naming import notices_of_words, sentences_of_new_classes
from cil_lightning.learner.snapshots import restore
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.scenarios.building import build_scenario
from cil_lightning.scenarios.scenario import Scenario
from cil_lightning.store.ledgers import past_of_extension, read_past


def prepare(job: Job, settings: Settings, hardware: Hardware, needs_weights: bool) -> tuple[Settings, Scenario]:
    _check_trainer(job, settings, hardware)
    if not job.resume:
        check_limits(settings)
        settings = upkeep_checks.before_the_data(settings, job.first_task)
    past = read_past(job.folder, settings) if job.resume else past_of_extension(job.parent)
    scenario = build_scenario(settings, past)
    network = build_network(settings, needs_weights)  # This downloads pretrained weights, once for all ranks.
    begun = job.resume or job.parent is not None
    settings = settings if begun else _with_size_departure(settings, scenario)
    settings, changes = (settings, {}) if begun else adapted(settings, scenario, network)
    if told := " ".join(f"{key}={value:g}" for key, value in changes.items()):
        scenario.notices.append(f"Adapted to this backbone and number of steps: {told}. (adapt=false turns it off.)")
    settings = complete(settings, scenario, network, begun)
    refuse_absent_objective(settings, scenario)
    refuse_unsuited_parts(settings, scenario)
    try_own_parts(settings, scenario.task_sizes)
    settings = upkeep_checks.with_calibration(settings, scenario)
    upkeep_checks.refuse_known_classes(settings, scenario, build_plugins(settings), build_classifiers(settings))
    if not job.resume:
        refuse_empty_figures(settings, scenario)
    counts = scenario.training_counts
    memory_estimate.check_fit(settings, scenario.task_sizes, counts, memory_estimate.measure(network), hardware)
    scenario.notices += notices_of_words(settings, scenario)
    sentences_of_new_classes(settings, scenario)  # This fills the cache, once for all ranks.
    if settings.feature_precision == "bfloat16" and not has_bfloat16(hardware.device(0)):
        scenario.notices.append("This hardware may lack bfloat16, so feature_precision=float32 may be faster.")
    if job.first_task:
        wanted = first_task.signature(settings, scenario, hardware, hardware.device(0))
        first_task.check_source(job.first_task, wanted)
    return settings, scenario


def check_restorable(stored: dict[str, Any], settings: Settings, scenario: Scenario) -> None:
    """Refuse a stored model from which these settings cannot go on."""
    state, tasks = stored["learner"], len(stored["measured"]["test_counts"])
    if "reservoir" in state and (size := len(state["reservoir"]["labels"]) - 1) != settings.memory.size:
        raise UserError(f"A reservoir keeps the size that it began with. Set memory.size={size}.")
    beginning, refits = tasks == settings.inherited_tasks, False
    # A user's code may have changed, and a stored part may lack what further images of known classes need.
    if settings.learner_targets or scenario.revisited or len(scenario.withdrawn):
        restore(learner := build_learner(settings, ProcessGroup()), state, stored["task_sizes"], tasks)
        upkeep_checks.refuse_known_classes(settings, scenario, learner.plugins, learner.classifiers)
        refits = learner.refits_exactly and settings.confidence.calibration == "cross_validation"
        if beginning and len(scenario.withdrawn):
            forget(learner, as_integers(scenario.withdrawn), scenario.class_names)
    if beginning:
        upkeep_checks.refuse_empty_delivery(settings, scenario, refits)


def _with_size_departure(settings: Settings, scenario: Scenario) -> Settings:
    origin, departure = settings.origin, size_departure(settings.dataset, scenario.found_images)
    if not (departure and "experiment" in origin.choices):
        return settings
    origin = origin.model_copy(update={"departures": [*origin.departures, departure]})
    return settings.model_copy(update={"origin": origin})


def _check_trainer(job: Job, settings: Settings, hardware: Hardware) -> None:
    if settings.trainer.draws_curve and not settings.split.validation:
        raise UserError(
            "A curve would be drawn on the test set. Hold out training images for it with split.validation=0.1."
        )
    local = [target for target in settings.targets if target.startswith("__main__")]
    if local and hardware.processes > 1 and not external_placement():
        raise UserError(f"The other devices' processes cannot import {local[0]}. Move it to a file of its own.")
    if settings.callbacks or settings.loggers:
        from cil_lightning.engine.tracking.callbacks import UsersCallbacks
        from cil_lightning.engine.tracking.loggers import users_loggers

        UsersCallbacks(settings)
        users_loggers(settings, job.folder)
