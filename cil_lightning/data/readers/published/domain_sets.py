"""CORe50 (Lomonaco and Maltoni, 2017) and DomainNet (Peng et al., 2019), as their archives unpack."""

from pathlib import Path

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.data.listing import FoundSplit
from cil_lightning.data.pictures.files import find_pictures

SESSIONS = {"train": [f"s{one}" for one in (1, 2, 4, 5, 6, 8, 9, 11)], "test": ["s3", "s7", "s10"]}
STYLES = ["clipart", "infograph", "painting", "quickdraw", "real", "sketch"]


def read_core50(root: Path) -> list[FoundSplit]:
    """Each of the 50 objects is a class, and each recording session a domain."""
    folder = root / "core50_128x128" if (root / "core50_128x128").is_dir() else root
    if missing := [name for names in SESSIONS.values() for name in names if not (folder / name).is_dir()]:
        raise UserError(
            f"{folder} lacks the sessions {shortlist(missing)}. CORe50 cannot be downloaded for you: get "
            "core50_128x128.zip from vlomonaco.github.io/core50 and unpack it there, or set dataset.root."
        )
    return [
        _split(word, shortlist(names), {one: name for name in names for one in find_pictures(folder / name)})
        for word, names in SESSIONS.items()
    ]


def read_domainnet(root: Path) -> list[FoundSplit]:
    """Each line of a list has a path, whose folder is the class, and that class's number."""
    lists = {word: {style: root / f"{style}_{word}.txt" for style in STYLES} for word in ("train", "test")}
    if missing := [file.name for files in lists.values() for file in files.values() if not file.is_file()]:
        raise UserError(
            f"{root} lacks {shortlist(missing)}. DomainNet cannot be downloaded for you: get the six archives of its "
            "cleaned version and their twelve lists from ai.bu.edu/M3SDA and unpack them there, or set dataset.root."
        )
    return [
        _split(word, f"*_{word}.txt", {one: style for style, file in files.items() for one in _listed(file)})
        for word, files in lists.items()
    ]


def _listed(file: Path) -> list[Path]:
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return [file.parent / line.rsplit(maxsplit=1)[0] for line in lines if line.strip()]


def _split(word: str, source: str, domains: dict[Path, str]) -> FoundSplit:
    part = FoundSplit.of(word, source, [(picture.parent.name, picture) for picture in domains], None)
    assert part.listing is not None
    part.listing.domains = [domains[picture] for picture in part.listing.files]
    part.listing.domain_names = list(dict.fromkeys(domains.values()))
    return part
