"""The words and embeddings of a run's new classes, if it uses them. An extension keeps its parent's embeddings."""

from cil_lightning.common.seeds import streams_kept
from cil_lightning.config.settings import Settings
from cil_lightning.features.text_embeddings import Sentences, embed_classes
from cil_lightning.scenarios.class_words import class_words, notices
from cil_lightning.scenarios.scenario import Scenario


@streams_kept()
def words_of_new_classes(settings: Settings, scenario: Scenario) -> list[str]:
    new = _known_and_new(settings, scenario)[1]
    return class_words(new, settings.text.classes or {}) if settings.text.use is True else []


def sentences_of_new_classes(settings: Settings, scenario: Scenario) -> Sentences | None:
    return embed_classes(settings, words) if (words := words_of_new_classes(settings, scenario)) else None


def notices_of_words(settings: Settings, scenario: Scenario) -> list[str]:
    (known, new), words = _known_and_new(settings, scenario), words_of_new_classes(settings, scenario)
    return notices(new, words, known, settings.text.classes or {}) if words else []


def _known_and_new(settings: Settings, scenario: Scenario) -> tuple[list[str], list[str]]:
    known = sum(scenario.task_sizes[: settings.inherited_tasks])
    return scenario.class_names[:known], scenario.class_names[known:]
