"""Finds the pixels of a ledger's images: in the new delivery, or else where earlier ones lay."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from cil_lightning.common.errors import UserError
from cil_lightning.common.files import digest
from cil_lightning.config.settings import Dataset
from cil_lightning.data.cache import Decoded
from cil_lightning.data.images import Images, as_integers
from cil_lightning.data.readers.discovery import discover, discover_for_scoring
from cil_lightning.data.readers.domains import discover_with_domains
from cil_lightning.data.readers.split_names import SCORING
from cil_lightning.data.splits import decode_part
from cil_lightning.scenarios.delivery import whole
from cil_lightning.scenarios.grouping import sketched
from cil_lightning.scenarios.ledger import Ledger, Role, places_in


class OldImages:
    """Each earlier folder is read once at most, and only while something is still missing."""

    def __init__(self, at_hand: Images, present: Dataset | None, earlier: Iterable[Dataset], cache: Path) -> None:
        self._at_hand, self._cache = at_hand, cache
        sources = {_source(one): one for one in earlier}
        self._has_own_images = not all(one.benchmark for one in sources.values())
        if present:
            sources.pop(_source(present), None)
        self._earlier = list(sources.values())[::-1]
        self._decoded: dict[tuple[str, bool], tuple[Decoded, bool] | None] = {}

    def find(self, entries: Ledger, needed: np.ndarray) -> tuple[Images, np.ndarray]:
        """The images that were found, in the order of the entries, and which those are."""
        found, parts, rows = np.zeros(len(entries), bool), [], []
        for source in self._sources(training=bool((entries["role"] != Role.SCORED).any())):
            places = places_in(source.unsigned_checksums(), entries["checksum"])
            rows.append(fresh := np.flatnonzero(~found & (places >= 0)))
            parts.append(source[places[fresh]])
            found[fresh] = True
            if found[needed].all():
                break
        images = Images.joined(parts)[np.concatenate(rows).argsort()]
        images.known_checksums = as_integers(entries["checksum"][found])
        return images.with_labels(torch.tensor(entries["label"][found], dtype=torch.long)), found

    def sketch(self, ledger: Ledger) -> Images:
        """Gives a ledger from before sketches were kept those that can still be made. Returns their images."""
        lacking = self._has_own_images and not ledger["sketch"].any()
        wanted = np.flatnonzero((ledger["label"] >= 0) & lacking)
        images, found = self.find(ledger[wanted], np.ones(len(wanted), bool))
        ledger["sketch"][wanted[found]] = sketched(images)
        return images

    def read(self, options: Dataset, training: bool = False) -> tuple[Decoded, bool] | None:
        """Its test split if it has one, or else all its images; and which of the two. No fault costs the others."""
        if (key := (_source(options), training)) not in self._decoded:
            self._decoded[key] = None
            options = options.model_copy(update={"download": False, "skip_unplaced": True})
            with suppress(UserError, OSError):
                if options.domains:
                    layout = discover_with_domains(options)
                    part = layout.train if training else layout.test or layout.train
                else:
                    part = discover(options, by_name=True).train if training else discover_for_scoring(options)[0]
                is_test = part.word in SCORING
                data = decode_part(part, "test" if is_test else "train", options, self._cache, refusing=False)
                self._decoded[key] = data, is_test
        return self._decoded[key]

    def _sources(self, training: bool) -> Iterator[Images]:
        yield self._at_hand
        for options in self._earlier:
            if found := self.read(options):
                yield whole(found[0])
            if training and (not found or found[1]) and (found := self.read(options, training=True)):
                yield whole(found[0])


def _source(options: Dataset) -> str:
    """Data sets that agree in this are read as the same images."""
    own = [options.domains, options.options]
    return digest([options.root, options.format, options.classes, options.image_column, options.tables, *own])
