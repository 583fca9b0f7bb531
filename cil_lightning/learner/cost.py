"""What a method keeps between tasks besides the network, and the network's size."""

import math
from typing import Any

from cil_lightning.learner.learner import Learner
from cil_lightning.learner.snapshots import plugin_state
from cil_lightning.nets.state import size_in_bytes, size_in_numbers


def cost(learner: Learner) -> dict[str, Any]:
    headline = learner.classifiers[learner.settings.headline]  # The others are for comparison.
    statistics = [dict(headline.state_dict()), learner.attributes[headline].changed()]
    statistics.append(dict(learner.network.texts.named_buffers()))
    plugins = [[dict(part["tensors"]), part["attributes"]] for part in plugin_state(learner).values()]
    exemplars, values = len(learner.memory.images), dict(learner.memory.values)
    if learner.reservoir is not None:
        pool = learner.reservoir.device_buffer
        exemplars = min(int(pool.filled), len(pool.labels))
        values = {name: rows[:exemplars] for name, rows in pool.values.items()}
    stored = {
        "exemplar_bytes": exemplars * math.prod(learner.memory.images.shape[1:]) + size_in_bytes(values),
        "prototype_bytes": size_in_bytes(dict(learner.prototypes.state_dict())),
        "statistics_bytes": size_in_bytes(statistics),
        "plugin_bytes": size_in_bytes(plugins),
    }
    counts = {"exemplars": exemplars, "statistics_numbers": size_in_numbers(statistics)}
    # An attached module may keep finished tasks' weights in buffers.
    weights = [*learner.network.parameters(), *learner.network.extensions.buffers()]
    return {
        "parameters": size_in_numbers(weights),
        "stored": {"bytes": sum(stored.values()), **stored, **counts},
    }
