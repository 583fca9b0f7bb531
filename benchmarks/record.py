"""Keeps a finished run of a published protocol in benchmarks/recorded, from which `make docs` writes their table.

python -m benchmarks.record RUN...
"""

import argparse
import json
import shlex
from pathlib import Path
from typing import Any

from benchmarks import harness
from cil_lightning.common.errors import UserError, short_errors
from cil_lightning.config.keys import differences, flatten, under
from cil_lightning.config.roles import WITHIN_A_PRESET, KeyRole, role_of
from cil_lightning.config.settings import Settings
from cil_lightning.config.traits import Trait
from cil_lightning.data.readers.published import sizes
from cil_lightning.job.checks import with_implied
from cil_lightning.learner.build import build_plugins, options_as_read
from cil_lightning.store.run_folder import Results, RunFolder

RECORDED = Path(__file__).with_name("recorded")
# How the run was carried out, and what it settled only on meeting its data or its model.
IMMATERIAL_ROLES = {*WITHIN_A_PRESET, KeyRole.LAYOUT, KeyRole.READING, KeyRole.DECODING}
IMMATERIAL_KEYS = ("confidence", "backbone.revision")


def record(folder: RunFolder) -> dict[str, Any]:
    results, overrides = folder.read_finished_results(), refuse_departures(folder)
    scores = results["classifiers"][results["headline"]]
    return {
        "preset": folder.read_settings().origin.choices["experiment"],
        "method": results["method"],
        "command": shlex.join(["python", "-m", "cil_lightning", *overrides]),
        **{key: round(scores[key], 2) for key in ("last_accuracy", "average_accuracy")},
        "forgetting": round(scores["forgetting"][-1], 2),
        "accuracy": [round(one, 2) for one in scores["accuracy"]],
        "warnings": warning_kinds(results),
        **machine_of(folder),
    }


def refuse_departures(folder: RunFolder, *changes: str) -> list[str]:
    """Returns the overrides that make the run, if it is one of today's preset with those changes."""
    settings, classes = folder.read_settings(), len(folder.read_results()["class_names"])
    if not (preset := settings.origin.choices.get("experiment")):
        raise UserError(f"{folder.path} was run without experiment=.")
    overrides = [f"experiment={preset}", f"method={settings.method.name}", f"seed={settings.seed}", *changes]
    overrides += ["feature_precision=bfloat16"] * (settings.feature_precision == "bfloat16")
    changed = differences(_protocol(settings, classes), _protocol(harness.settings_of(*overrides), classes))
    if changed := [*changed, *(one for one in settings.origin.departures if one.startswith(sizes.DEPARTURE))]:
        raise UserError(f"{folder.path} is not a run of today's {preset}: {'; '.join(changed)}. Run it anew elsewhere.")
    return overrides


def warning_kinds(*runs: Results) -> list[str]:
    """Of the warnings about a task, and not about the data."""
    return sorted({one["kind"] for results in runs for one in results["warnings"] if one["task"]})


def machine_of(folder: RunFolder) -> dict[str, str]:
    provenance = folder.read_provenance()
    return {
        "hardware": " + ".join(provenance["hardware"]["gpus"]) or f"CPU ({provenance['hardware']['cpu']})",
        "precision": provenance["precision"],
        "torch": provenance["versions"]["torch"],
    }


def _protocol(settings: Settings, classes: int) -> dict[str, Any]:
    settings, needs = with_implied(settings, build_plugins(settings), classes)
    read = options_as_read(settings)
    values = settings.plain() | {"method": read["method"], "headline_options": read["classifiers"][settings.headline]}
    immaterial = (*IMMATERIAL_KEYS, "text.use" if Trait.CLASS_TEXTS in needs else "text")
    return {
        key: value
        for key, value in flatten(values).items()
        if role_of(key) not in IMMATERIAL_ROLES and not under(key, immaterial)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    with short_errors():
        for run in parser.parse_args().runs:
            found = record(RunFolder(run))
            RECORDED.mkdir(exist_ok=True)
            lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in found.items())
            (file := RECORDED / f"{found['preset']}.{found['method']}.json").write_text(f"{{\n{lines}\n}}\n", "utf-8")
            print(file)


if __name__ == "__main__":
    main()
