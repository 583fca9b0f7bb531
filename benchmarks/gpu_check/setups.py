"""What each method needs of a small run, read from the method's own settings and parts."""

from pathlib import Path

from benchmarks import harness
from benchmarks.text_model import ANIMALS, text_model
from cil_lightning.config.files import read_conf
from cil_lightning.config.traits import Trait
from cil_lightning.learner.build import needs_of

TRANSFORMER = ["backbone=timm", "backbone.name=test_vit", "backbone.pretrained=false", "dataset.image_size=32"]
# Their papers' sizes would take minutes.
SMALLER = {
    "acil": ["classifiers.analytic.width=500"],
    "apr": ["backbone=resnet8", "method.plugins.adversarial_drift={images:64,attempts:1,matrix_epochs:1}"],
    "ranpac": ["classifiers.random_ridge.width=500"],
}


def setup_of(method: str, folder: Path) -> list[str]:
    """The overrides that follow those of `small_run`."""
    needs = needs_of(harness.settings_of(f"method={method}", "backbone=lenet"))  # Its own would ask the Hub.
    pretrained = read_conf(f"method/{method}").get("preset", {}).get("backbone", {}).get("pretrained")
    network = with_text_side(folder) if Trait.CLASS_TEXTS in needs else TRANSFORMER * bool(pretrained)
    labels = ["protocol.task_labels=true"] * (Trait.TASK_LABELS in needs)
    return [f"method={method}", *network, *labels, *SMALLER.get(method, [])]


def with_text_side(folder: Path) -> list[str]:
    """A tiny CLIP from a folder, and words that it knows for the classes."""
    text_model("clip", model := folder / "clip")
    words = ",".join(f"{harness.class_name(label)}:{animal}" for label, animal in enumerate(ANIMALS))
    texts = [f"text.classes={{{words}}}", "text.templates=['a photo of a {}.']"]
    return ["backbone=hf", f"backbone.name={model}", "dataset.image_size=8", *texts]
