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
from cil_lightning.job.checks import with_implied
from cil_lightning.learner.build import build_plugins, options_as_read
from cil_lightning.store.run_folder import RunFolder

RECORDED = Path(__file__).with_name("recorded")
# How the run was carried out, and what it settled only on meeting its data or its model.
IMMATERIAL_ROLES = {*WITHIN_A_PRESET, KeyRole.LAYOUT, KeyRole.READING, KeyRole.DECODING}
IMMATERIAL_KEYS = ("confidence", "backbone.revision")


def record(folder: RunFolder) -> dict[str, Any]:
    results, settings, provenance = folder.read_finished_results(), folder.read_settings(), folder.read_provenance()
    if not (preset := settings.origin.choices.get("experiment")):
        raise UserError(f"{folder.path} was run without experiment=.")
    overrides = [f"experiment={preset}", f"method={settings.method.name}", f"seed={settings.seed}"]
    classes = len(results["class_names"])
    if changed := differences(_protocol(settings, classes), _protocol(harness.settings_of(*overrides), classes)):
        raise UserError(f"{folder.path} is not a run of today's {preset}: {'; '.join(changed)}.")
    scores = results["classifiers"][results["headline"]]
    return {
        "preset": preset,
        "method": settings.method.name,
        "command": shlex.join(["python", "-m", "cil_lightning", *overrides]),
        **{key: round(scores[key], 2) for key in ("last_accuracy", "average_accuracy")},
        "forgetting": round(scores["forgetting"][-1], 2),
        "accuracy": [round(one, 2) for one in scores["accuracy"]],
        "warnings": sorted({one["kind"] for one in results["warnings"] if one["task"]}),
        "hardware": " + ".join(provenance["hardware"]["gpus"]) or f"CPU ({provenance['hardware']['cpu']})",
        "precision": provenance["precision"],
        "torch": provenance["versions"]["torch"],
    }


def _protocol(settings: Settings, classes: int) -> dict[str, Any]:
    settings, _ = with_implied(settings, build_plugins(settings), classes)
    read = options_as_read(settings)
    values = settings.plain() | {"method": read["method"], "headline_options": read["classifiers"][settings.headline]}
    return {
        key: value
        for key, value in flatten(values).items()
        if role_of(key) not in IMMATERIAL_ROLES and not under(key, IMMATERIAL_KEYS)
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
