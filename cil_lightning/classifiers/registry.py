"""Classifiers by the names that `classifiers` uses."""

from cil_lightning.classifiers.base import Classifier, CorrectedHead, UncorrectedHead
from cil_lightning.classifiers.fecam import Fecam
from cil_lightning.classifiers.gaussian import Gaussian
from cil_lightning.classifiers.nearest_mean import NearestMean
from cil_lightning.core.construct import construct
from cil_lightning.errors import UserError, suggest
from cil_lightning.settings import Options

CLASSIFIERS: dict[str, type[Classifier]] = {
    "fecam": Fecam,
    "gaussian": Gaussian,
    "head": CorrectedHead,
    "head_uncorrected": UncorrectedHead,
    "nearest_mean": NearestMean,
}


def build_classifier(name: str, options: Options) -> Classifier:
    """An entry's name is its kind, unless `kind` says otherwise; so one run can score several settings of a kind."""
    options = dict(options)
    kind = str(options.pop("kind", name))
    if kind not in CLASSIFIERS:
        raise UserError(f"There is no classifier '{kind}'. {suggest(kind, CLASSIFIERS)}")
    return construct(CLASSIFIERS[kind], options, f"classifiers.{name}")
