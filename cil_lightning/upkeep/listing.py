"""A run's classes, their images, and the steps by which it came to them."""

import numpy as np

from cil_lightning.common.errors import shortlist
from cil_lightning.common.text import visible
from cil_lightning.config.settings import Inherited
from cil_lightning.reporting.grids import Grid
from cil_lightning.scenarios.ledger import Role, class_counts
from cil_lightning.store.ledgers import read_ledger
from cil_lightning.store.lineage import inheritance
from cil_lightning.store.run_folder import RunFolder


def listing(run: RunFolder) -> str:
    settings, results = run.read_settings(), run.read_finished_results()
    ledger, names = read_ledger(run, settings), results["class_names"]
    columns = [names, np.repeat(np.arange(len(results["task_sizes"])) + 1, results["task_sizes"]).tolist()]
    for role in (Role.TRAINED, Role.SCORED):
        counts = class_counts(ledger, role, len(names))
        columns.append(counts if any(counts) else ["not recorded"] * len(names))
    title = f"{run.path}: {results['method']}, {len(names)} classes"
    table = Grid.plain(
        title, ["Class", "Since task", "Learned images", "Test images"], list(map(list, zip(*columns, strict=True)))
    )
    steps = [visible(f"{number}. {_step(one)}") for number, one in enumerate(inheritance(run, settings), 1)]
    forgotten = int((ledger["role"] == Role.FORGOTTEN).sum())
    return "\n".join(
        [
            table.terminal(),
            "",
            *steps,
            *[f"Deliveries skip {forgotten:,} forgotten images, known by their checksums."] * bool(forgotten),
        ]
    )


def _step(step: Inherited) -> str:
    if step.task_sizes and step.dataset.named_classes and step.dataset.root is None:
        return f"Added {shortlist(step.class_names)} by name alone."
    if step.task_sizes:
        return f"Learned {shortlist(step.class_names) or 'more images'} from {step.dataset.root or step.dataset.name}."
    changes = [f"dropped {old}" if new is None else f"renamed {old} to {new}" for old, new in step.renamed.items()]
    return f"Edited: {', '.join(changes)}." if changes else "Forgot images, or was written anew."
