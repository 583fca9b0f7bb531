"""The ledger of a run from before images.npz. It is apart from the other migrations, as it needs torch."""

import numpy as np

from cil_lightning.config.settings import Inherited
from cil_lightning.scenarios.former_names import present_name
from cil_lightning.scenarios.ledger import Ledger, Role, entries
from cil_lightning.store.migrations.filling import Content


def ledger_of_model(stored: Content, history: list[Inherited]) -> Ledger | None:
    """Format 2 has the checksums of test images in the run's history, and the others in model.pt. Format 1 has none."""
    if stored["format_version"] >= 3:
        return None
    records, parts = stored["learner"]["records"], [entries()]
    held_out = "kept" in records and records["probes"] is not None
    for key, role in [("trained_on", Role.TRAINED)] * ("trained_on" in records) + [("kept", Role.HELD_OUT)] * held_out:
        checksums, labels = (records[key][name].numpy() for name in ("checksums", "labels"))
        parts.append(entries(checksums.astype(np.uint64), label=labels, role=role, task=-1))
    tasks = [
        (step, inherited.test_checksums[index] if inherited.test_checksums else {})
        for step, inherited in enumerate(history)
        for index in range(len(inherited.task_sizes))
    ]
    for task, (step, classes) in enumerate(tasks):
        for name, text in classes.items():
            if (now := present_name(name, history[step:])) in stored["class_names"]:
                checksums = np.frombuffer(bytes.fromhex(text), ">u8")
                parts.append(entries(checksums, label=stored["class_names"].index(now), role=Role.SCORED, task=task))
    return np.concatenate(parts)
