"""Saves a W&B workspace that compares the methods of a project's runs."""

import argparse
from typing import Any

from cil_lightning.common.errors import UserError, import_extra, short_errors
from cil_lightning.metrics.table import METRICS

CURVES = {key: metric.title for key, metric in METRICS.items() if metric.plotted and not metric.optional}
CURVES["trainable_parameters"] = "Trainable parameters"
SUMMARIES = ("last_accuracy", "average_accuracy", "last_forgetting", "minutes", "stored_bytes", "warnings")


def build_workspace(entity: str, project: str, name: str, scored_on: str) -> Any:
    workspaces = import_extra("wandb_workspaces.workspaces", "dashboard")
    panels = import_extra("wandb_workspaces.reports.v2", "dashboard")
    band = {"groupby_aggfunc": "mean", "groupby_rangefunc": "stddev"}
    sections = {
        "After each task": [
            panels.LinePlot(title=title, x="task", y=[f"{scored_on}/{key}"], **band) for key, title in CURVES.items()
        ],
        "Other scenarios": [
            *(
                panels.LinePlot(title=metric.title, x="task", y=[f"{scored_on}/{key}"], **band)
                for key, metric in METRICS.items()
                if metric.optional
            ),
            panels.LinePlot(title="Accuracy along the stream", x="anytime/images", y=["anytime/accuracy"], **band),
        ],
        "At the end": [panels.BarPlot(title=key.replace("_", " "), metrics=[key], **band) for key in SUMMARIES],
        "Training": [panels.LinePlot(x="trainer/global_step", y=[f"train/{key}"]) for key in ("loss", "lr")],
    }
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name=name,
        sections=[workspaces.Section(name=title, panels=plots, is_open=True) for title, plots in sections.items()],
        runset_settings=workspaces.RunsetSettings(groupby=[workspaces.Config("variant")]),
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m cil_lightning.dashboard", description=__doc__)
    parser.add_argument("entity", help="your W&B user or team")
    parser.add_argument("project", nargs="?", default="cil_lightning")
    parser.add_argument("--name", default="Class-incremental methods")
    parser.add_argument("--scored-on", choices=["test", "validation"], default="test")
    parser.add_argument("--dry-run", action="store_true", help="list the panels and send nothing")
    options = parser.parse_args(arguments)
    with short_errors():
        workspace = build_workspace(options.entity, options.project, options.name, options.scored_on)
        if options.dry_run:
            for section in workspace.sections:
                print(f"{section.name}: {', '.join(panel.title or panel.y[0] for panel in section.panels)}")
            return
        try:
            print(workspace.save().url)
        except Exception as error:
            raise UserError(f"W&B did not save the workspace ({error}). Check `wandb login` and the names.") from None
