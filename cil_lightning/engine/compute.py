"""What a task costs in operations and in memory."""

import ctypes
import platform
import re
from contextlib import suppress
from pathlib import Path

import torch

from cil_lightning.features.probes import probe_images
from cil_lightning.learner.learner import Learner
from cil_lightning.nets.layers import evaluating
from cil_lightning.ops.flops import FlopCount


def flops_an_image(learner: Learner) -> tuple[int, int]:
    """Those of its features, and those of the headline's prediction."""
    network, headline = learner.network, learner.classifiers[learner.settings.headline]
    images = probe_images(learner.settings.dataset.stored_size)[:2].to(learner.device)
    views = len(headline.views(network))
    fast = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)  # Its fused layers have no formula.
    try:
        with evaluating(learner), FlopCount() as count:
            features = network.plain_features(images)
            backbone = count.total
            headline.score(torch.stack([features] * views), network)
    finally:
        torch.backends.mha.set_fastpath_enabled(fast)
    return backbone // 2, (count.total + backbone * (views - 1)) // 2


class PeakMemory:
    """From now on: of the tensors on a GPU, or of the process on Linux. Elsewhere it is not known."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._known = device, device.type == "cuda"
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(device)
        elif device.type == "cpu":
            if platform.libc_ver()[0] == "glibc":
                ctypes.CDLL(None).malloc_trim(0)  # What earlier tasks have freed would still count.
            with suppress(OSError):  # The process's own peak would be that of a sweep's largest job so far.
                Path("/proc/self/clear_refs").write_bytes(b"5")
                self._known = True

    def read(self) -> int:
        """In bytes, or 0."""
        if self._device.type == "cuda":
            return torch.cuda.max_memory_allocated(self._device)
        found = self._known and re.search(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())
        return int(found[1]) * 1024 if found else 0
