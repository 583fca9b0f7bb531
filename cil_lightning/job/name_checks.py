"""Settles whether a run reads its classes' names, and refuses classes without images where it cannot."""

from cil_lightning.common.errors import UserError, notice, shortlist
from cil_lightning.config.files import recommended_methods
from cil_lightning.config.settings import Settings, Text
from cil_lightning.config.traits import Trait
from cil_lightning.core.part import Part
from cil_lightning.learner.build import build_classifiers, build_plugins
from cil_lightning.nets.backbones.text_tower import TextTower
from cil_lightning.scenarios.class_words import class_words
from cil_lightning.scenarios.scenario import Scenario


def with_names(settings: Settings, scenario: Scenario) -> Settings:
    """`text.use` is then true or false."""
    parts: dict[str, Part] = {f"plugin {name}": one for name, one in build_plugins(settings).items()}
    parts |= {f"classifier {name}": one for name, one in build_classifiers(settings).items()}
    asked, method = settings.text.use, f"method={settings.method.name}"
    given = any(key.startswith("text.") and key != "text.use" for key in settings.origin.overridden)
    if any(Trait.CLASS_TEXTS in one.needs for one in parts.values()):
        if not asked:
            raise UserError(f"{method} cannot do without the classes' names. Drop text.use=false.")
        use = True
    elif asked and any(one.prefers_names for one in parts.values()):
        use = asked is True or given or bool(scenario.only_named) or _names_serve(settings, scenario)
    else:
        use = False
        if given or asked is True:
            notice(f"The keys of text do not apply: this run of {method} reads no class names.")
    unable = [name for name, one in parts.items() if not one.takes_named_classes]
    if scenario.only_named and (unable or not use):
        cause = f"{method} cannot learn from a name alone, because of its {shortlist(unable)}"
        raise UserError(
            f"These classes have no images: {shortlist(scenario.only_named)}. "
            f"{cause if unable else 'This run reads no class names'}. Give them images, leave them out, or start a run "
            f"of {recommended_methods('named_classes')} that reads names."
        )
    return settings.model_copy(update={"text": settings.text.model_copy(update={"use": True}) if use else Text()})


def _names_serve(settings: Settings, scenario: Scenario) -> bool:
    if not settings.may_have_text_side:
        return False
    try:
        words = class_words(scenario.class_names, settings.text.classes or {})
        tower = TextTower(settings.backbone)
        for one in words:
            tower.tokens(one)
    except UserError as reason:
        notice(f"The run learns from the images alone. To use the classes' names too, mend this: {reason}")
        return False
    return True
