"""torch Datasets as a user would write them."""

import numpy as np
import torch
from PIL import Image
from torch.utils.data import Dataset

from tests.support import picture

FORMS = {
    "pil": lambda pixels, label: (Image.fromarray(pixels), label),
    "array": lambda pixels, label: (pixels, np.int64(label)),
    "tensor": lambda pixels, label: (torch.from_numpy(pixels).permute(2, 0, 1) / 255, torch.tensor(label)),
    "named": lambda pixels, label: (pixels, f"class{label}"),
    "domain": lambda pixels, label: (pixels, label, "light" if pixels[0, 0, 0] % 2 else "dark"),
    "dict": lambda pixels, label: {"image": pixels, "label": label},
    "normalised": lambda pixels, label: (torch.from_numpy(pixels).permute(2, 0, 1) / 64 - 2, label),
    "one_hot": lambda pixels, label: (pixels, torch.eye(6)[label]),
    "path": lambda pixels, label: ("a.png", label),
    "raising": lambda pixels, label: 1 / 0,
    "random": lambda pixels, label: (np.random.permutation(pixels), label),
}


class Shapes(Dataset):
    """The images of the `shapes` fixture. From index `start` on, they come in that form."""

    classes = tuple(f"class{label}" for label in range(6))
    shift = 0

    def __init__(self, train, form="pil", start=0):
        counts = [12, 9, 14, 7, 11, 10] if train else [3, 1, 4, 2, 1, 1]
        self.items = [
            (label, index + 1000 * (not train)) for label, count in enumerate(counts) for index in range(count)
        ]
        self.form, self.start = form, start

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        label, number = self.items[index]
        return FORMS[self.form if index >= self.start else "pil"](picture(label, number + self.shift), label)


class Numbered(Dataset):
    """Each image is one pixel that spells its index."""

    def __init__(self, train, count, each):
        self.train, self.each = train, each if train else 1
        self.length = count * self.each

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        return Image.new("RGB", (1, 1), (index % 256, index // 256, self.train)), index // self.each
