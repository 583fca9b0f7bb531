"""Which devices a run uses, and how they are set up."""

import ctypes
import os
import platform
from dataclasses import dataclass

import torch
import torch.distributed as dist
from joblib import cpu_count

from cil_lightning.common.errors import UserError
from cil_lightning.common.gpus import usable_gpus
from cil_lightning.config.settings import Settings

HALF_TYPES = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16}


@dataclass(frozen=True)
class Hardware:
    """The devices and processes of a run."""

    gpus: list[int]  # of this node; empty on the CPU
    processes: int  # on this node
    nodes: int
    notice: str | None = None  # why GPUs that are there go unused
    apple: bool = False  # the one GPU of a Mac

    @property
    def world_size(self) -> int:
        return self.processes * self.nodes

    def device(self, local_rank: int) -> torch.device:
        if self.apple:
            return torch.device("mps", 0)
        return torch.device("cuda", self.gpus[local_rank % len(self.gpus)]) if self.gpus else torch.device("cpu")


def choose_hardware(settings: Settings, launched: bool = False) -> Hardware:
    """`launched` says that torchrun or SLURM started this process, and may have bound it to one GPU."""
    trainer, devices = settings.trainer, settings.trainer.devices
    if trainer.accelerator == "mps" or (trainer.accelerator == "gpu" and torch.backends.mps.is_available()):
        if not torch.backends.mps.is_available():
            raise UserError("trainer.accelerator=mps needs a Mac with a GPU that this torch can use, and finds none.")
        if launched or devices not in (1, [0], "auto", -1):
            raise UserError("Apple's GPU is one device for one process. Set trainer.devices=1.")
        return Hardware([], 1, 1, apple=True)
    present, fault = (0, None) if trainer.accelerator == "cpu" else usable_gpus()
    if fault and (trainer.accelerator != "auto" or isinstance(devices, list)):
        raise UserError(f"{fault} Or train on the CPU, with trainer.accelerator=cpu.")
    if trainer.accelerator in ("cpu", "auto") and not present:
        if isinstance(devices, list):
            raise UserError(f"trainer.devices={devices} names GPUs, but the run is on the CPU. Give a number instead.")
        processes = 1 if devices in ("auto", -1) else int(devices)
        hardware = Hardware([], processes, trainer.num_nodes, fault and f"Training on the CPU: {fault}")
    elif launched and present == 1 and "SLURM_PROCID" in os.environ and isinstance(devices, int):
        hardware = Hardware([0], devices, trainer.num_nodes)
    else:
        gpus = (
            devices if isinstance(devices, list) else list(range(present if devices in ("auto", -1) else int(devices)))
        )
        if not gpus or max(gpus) >= present or len(set(gpus)) < len(gpus):
            raise UserError(
                f"trainer.devices={devices} asks for GPUs that do not exist: this machine has {present}. "
                "Lower trainer.devices, or set trainer.accelerator=cpu."
            )
        hardware = Hardware(gpus, len(gpus), trainer.num_nodes)
    if hardware.gpus and hardware.world_size > 1 and not (dist.is_available() and dist.is_nccl_available()):
        raise UserError(
            "Several GPUs need NCCL, which this build of torch lacks, as those for Windows do. "
            "Set trainer.devices=1, or use Linux."
        )
    train, ranks = settings.train, hardware.world_size
    fewest = 1 if settings.protocol.single_pass else 2  # A stream may come image by image.
    for key, batch in (("train.batch_size", train.batch_size), ("train.first.batch_size", train.first.batch_size)):
        if batch and (batch % ranks or batch < fewest * ranks):
            raise UserError(
                f"{key}={batch} cannot be shared out among {ranks} devices, which each need the same number "
                f"of images and at least {fewest}. Try {key}={max(fewest, round(batch / ranks)) * ranks}."
            )
    return hardware


def precision_of(settings: Settings, device: torch.device) -> str:
    """The precision that the run has on that device, by Lightning's name."""
    if settings.trainer.precision != "auto":
        return settings.trainer.precision
    return "bf16-mixed" if has_bfloat16(device) else "32-true"


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def set_up(settings: Settings, hardware: Hardware, device: torch.device) -> None:
    if device.type == "cpu":
        # Lightning's import makes torch call CUDA available wherever the driver lists a card. Adam then asks for
        # CUDA's stream, even on the CPU, which raises if CUDA cannot start.
        os.environ.pop("PYTORCH_NVML_BASED_CUDA_CHECK", None)
    if settings.speed.threads:
        torch.set_num_threads(settings.speed.threads)
    elif hardware.processes > 1:
        torch.set_num_threads(max(1, min(cpu_count(), (os.cpu_count() or 1) // hardware.processes)))
    if device.type == "cuda":
        torch.cuda.set_device(device)
    elif platform.libc_ver()[0] == "glibc":
        # By default each step's activations go back to the system and are faulted in again.
        mmap_threshold, trim_threshold = -3, -1
        for option in (mmap_threshold, trim_threshold):
            ctypes.CDLL(None).mallopt(option, 2**30)


def describe(hardware: Hardware) -> dict[str, object]:
    return {
        "platform": platform.platform(),
        "cpu": f"{platform.machine()}, {torch.backends.cpu.get_cpu_capability()}",
        "cores": cpu_count(),
        "gpus": [torch.cuda.get_device_name(index) for index in hardware.gpus] + ["Apple"] * hardware.apple,
        "processes": hardware.world_size,
    }
