"""Which GPUs this build of torch can really use."""

import re
import warnings

import torch

from cil_lightning.common.errors import notice

ADVICE = (
    "Install a torch and torchvision built for the CUDA version that nvidia-smi shows and for your card, "
    "as https://pytorch.org/get-started explains, or update the driver."
)


def usable_gpus() -> tuple[int, str | None]:
    """Their number; and if there are cards that cannot be used, the reason and the cure."""
    # The count comes from the driver's management library, which answers even where CUDA cannot start.
    if not (count := torch.cuda.device_count()):
        return 0, None
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        try:
            capabilities = [torch.cuda.get_device_capability(gpu) for gpu in range(count * torch.cuda.is_available())]
        except RuntimeError as error:
            return 0, _fault(str(error))
    if not capabilities:
        return 0, _fault(str(complaints[0].message) if complaints else "CUDA does not start; the driver may be too old")
    built_for = [divmod(int(number), 10) for number in re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))]
    if built_for and max(capabilities) < min(built_for):
        (major, minor), (least_major, least_minor) = max(capabilities), min(built_for)
        return 0, _fault(f"Its compute capability is {major}.{minor}, and this build needs {least_major}.{least_minor}")
    return count, None


def prediction_device() -> str:
    gpus, fault = usable_gpus()
    if fault:
        notice(f"Predicting on the CPU: {fault}")
    return "cuda" if gpus else "cpu"


def _fault(reason: str) -> str:
    first_sentence = reason.strip().partition("\n")[0].partition(". ")[0].rstrip(".")
    build = f"torch {torch.__version__}, built for CUDA {torch.version.cuda}"
    return f"{build}, cannot use this machine's GPU. {first_sentence}. {ADVICE}"
