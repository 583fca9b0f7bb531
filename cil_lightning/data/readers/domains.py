"""Several folders or data sets in a row, each of which is a domain and is laid out as any data set may be."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from cil_lightning.common.errors import UserError, shortlist, suggest
from cil_lightning.config.roles import OF_THE_FILES
from cil_lightning.config.settings import Dataset, Options
from cil_lightning.config.validation import explain
from cil_lightning.data.listing import FoundSplit, Listing, clean_name, sort_names
from cil_lightning.data.pictures.files import is_picture
from cil_lightning.data.pictures.own_outputs import holds_output
from cil_lightning.data.readers.discovery import Layout, discover
from cil_lightning.data.readers.folders import subfolders
from cil_lightning.data.readers.split_names import SCORING, TRAINING, split_word
from cil_lightning.data.readers.tables.manifests import Manifests

# An entry may set these for itself. All share the size and the preprocessing.
OWN_KEYS = ("name", "root", "format", *(key for key in OF_THE_FILES if not key.startswith("domain")))
Domain = tuple[str, Layout]


def discover_with_domains(options: Dataset, by_name: bool = False) -> Layout:
    if options.domains is None:
        return discover(options, by_name)
    if options.domain_column or options.options:
        raise UserError("dataset.domains does not combine with dataset.domain_column or a _target_. Drop one.")
    domains = (
        list(_in_folders(options)) if options.domains == "folders" else [_read(options, one) for one in options.domains]
    )
    if len({name for name, _ in domains}) < len(domains):
        raise UserError(
            f"dataset.domains has two of one name: {shortlist(name for name, _ in domains)}. Give each a name."
        )
    tested = [(name, one.test) for name, one in domains if one.test]
    if 0 < len(tested) < len(domains):
        lacking = shortlist(name for name, one in domains if not one.test)
        raise UserError(f"These domains have no test split, though others do: {lacking}. Give one to all, or to none.")
    return Layout(
        _joined([(name, one.train) for name, one in domains]),
        _joined(tested) if tested else None,
        [f"{line}, in {name}" for name, one in domains for line in one.skipped],
        Manifests(from_columns=any(one.manifests.from_columns for _, one in domains)),
    )


def _in_folders(options: Dataset) -> Iterator[Domain]:
    """The domains' folders lie in the root, or in each of its splits' folders."""
    if not (options.root and (root := Path(options.root)).is_dir() and (folders := _folders(root))):
        raise UserError(
            f"dataset.domains=folders needs a dataset.root with a folder for each domain, not {options.root}."
        )
    splits = {split_word(name): folder for name, folder in folders.items()}
    if None in splits:
        yield from (_read(options, str(folder)) for folder in folders.values())
        return
    train, test = (next((_folders(splits[one]) for one in words if one in splits), {}) for words in (TRAINING, SCORING))
    if not train or (test and train.keys() != test.keys()):
        raise UserError(
            f"The splits in {root} must have the same domains, not {shortlist(train)} and {shortlist(test)}."
        )
    for name, folder in train.items():
        layout, scored = _read(options, str(folder))[1], _read(options, str(test[name]))[1] if test else None
        yield name, replace(layout, test=scored.train, skipped=layout.skipped + scored.skipped) if scored else layout


def _folders(root: Path) -> dict[str, Path]:
    if loose := sorted(filter(is_picture, filter(Path.is_file, root.iterdir()))):
        raise UserError(f"These images are in no domain's folder: {shortlist(loose)}. Move them.")
    found = {clean_name(folder.name): folder for folder in subfolders(root) if not holds_output(folder)}
    return {name: found[name] for name in sort_names(found)}


def _read(options: Dataset, entry: str | Options) -> Domain:
    own = {"root": entry} if isinstance(entry, str) else dict(entry)
    for key in own.keys() - set(OWN_KEYS):
        raise UserError(f"An entry of dataset.domains has no key '{key}'. {suggest(key, OWN_KEYS)}")
    root = Path(options.root or "", Path(str(own.get("root", ""))).expanduser()).absolute()
    try:
        one = Dataset.model_validate(options.model_dump() | own | {"root": str(root), "domains": None})
    except ValidationError as error:
        raise UserError(explain(error, "dataset.domains")) from None
    name = clean_name(str(own.get("name", root.name)))
    try:
        return name, discover(one)
    except UserError as error:
        raise UserError(
            f"dataset.domains takes {root} for the domain '{name}', with classes of its own. {error}"
        ) from None


def _joined(parts: list[tuple[str, FoundSplit]]) -> FoundSplit:
    listings = {name: part.listing for name, part in parts if part.listing}
    listing = Listing(
        [one for own in listings.values() for one in own.classes],
        [one for own in listings.values() for one in own.names],
        [one for own in listings.values() for one in own.files],
        lambda: (one for own in listings.values() for one in own.pictures()),
        [name for name, own in listings.items() for _ in own.classes],
        list(listings),
    )
    files, typed = [file for _, part in parts for file in part.files], any(part.is_typed for _, part in parts)
    return FoundSplit(parts[0][1].word, f"the domains {shortlist(listings)}", files, listing, is_typed=typed)
