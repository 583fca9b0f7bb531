"""Rebuilds a stored run's network for prediction, importing its code only if the user trusts it."""

from typing import Any

from cil_lightning.core.learner import Learner
from cil_lightning.core.peers import Peers
from cil_lightning.core.snapshots import restore
from cil_lightning.errors import NotTheSameNetwork, UserError, notice, some
from cil_lightning.parts import build_learner
from cil_lightning.seeds import streams_kept
from cil_lightning.settings import Settings, targets_in

ADVICE = "If you trust it, add --trust-code, or trust_code=True in Python."


def reopen(settings: Settings, stored: dict[str, Any], classifier: str, trust_code: bool) -> Learner:
    """Untrusted plugins are left out. Most only shape the training, and the probes show whether these did."""
    needed = list(targets_in([settings.backbone.options, settings.head.options, settings.classifiers[classifier]]))
    if needed and not trust_code:
        raise UserError(f"The run's network needs code that it names: {some(needed)}. {ADVICE}")
    left_out = {} if trust_code else {name: one for name, one in settings.method.plugins.items() if "_target_" in one}
    plugins, state = some(targets_in(left_out)), stored["learner"]
    try:
        with streams_kept():
            learner = build_learner(settings, Peers(), [classifier], trust_code)
            restore(learner, state, stored["task_sizes"], len(stored["measured"]["test_counts"]))
    except NotTheSameNetwork as error:
        if not left_out:
            raise
        raise UserError(
            f"The run's network needs code that it names: without {plugins}, {error.sign}. {ADVICE}"
        ) from None
    if "probes" not in state and any(state["plugins"][name]["tensors"] for name in left_out):
        notice(
            f"Warning: this run is too old to show whether {plugins} changed its forward pass, and that code holds "
            f"weights. If it did, these predictions are wrong without it. {ADVICE}"
        )
    return learner
