"""The built-in plugins and classifiers use only what a user's own may."""

import ast
import re

import pytest

import cil_lightning
from tests.support import ROOT

PARTS = [
    file
    for folder in ("plugins", "classifiers")
    for file in sorted((ROOT / "cil_lightning" / folder).rglob("*.py"))
    if file.name != "__init__.py"
]
PAGES = [*(ROOT / "docs").glob("your-own-*.md"), ROOT / "docs" / "scenarios.md", ROOT / "docs" / "class-names.md"]
MANUAL = "".join(page.read_text(encoding="utf-8") for page in PAGES)
# The parts call these objects by these names.
OFFERED = {"task", "step", "batch", "drawn", "plan", "stage", "outline", "demand", "network", "teacher", "head"}
OFFERED |= {"memory", "reservoir", "prototypes", "schedule", "process_group", "correction", "change", "vit"}


def private_uses(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                yield from (one.name for one in names if one.name.startswith("cil_lightning."))
            case ast.ImportFrom("cil_lightning", names):
                yield from (one.name for one in names if one.name not in cil_lightning.__all__)
            case ast.ImportFrom(module, _, level) if level > 1 or str(module).startswith("cil_lightning."):
                yield module
            case ast.Attribute(ast.Name("ops"), name) if name not in cil_lightning.ops.__all__:
                yield f"ops.{name}"
            case ast.Attribute(ast.Name(owner) | ast.Attribute(attr=owner), name) if owner in OFFERED:
                if not hasattr(cil_lightning.Network.__base__, name) and not re.search(rf"[`.]{name}\b", MANUAL):
                    yield f"{owner}.{name}"


def test_every_name_that_they_use_is_public_and_every_member_is_in_the_manual():
    found = {file.name: [*private_uses(file.read_text(encoding="utf-8"))] for file in PARTS}
    assert len(found) > 70 and not {name: uses for name, uses in found.items() if uses}


@pytest.mark.parametrize(
    "line",
    [
        "from cil_lightning.core.task import Task",
        "from ..drift import moves",
        "from cil_lightning import learner",
        "ops.herding",
        "step.task.kept_teacher",
    ],
)
def test_a_private_use_is_noticed(line):
    assert len([*private_uses(line)]) == 1
