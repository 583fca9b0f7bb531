"""Sets a delivery against the run's past, and splits it."""

from dataclasses import dataclass, field

import numpy as np

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Settings
from cil_lightning.data.images import Images
from cil_lightning.data.readers.discovery import Layout
from cil_lightning.scenarios import class_names, former_names, sides
from cil_lightning.scenarios.delivery import Delivery
from cil_lightning.scenarios.grouping import find_copies, groups_of_several_classes, sketched
from cil_lightning.scenarios.ledger import Ledger, Past, Role, having
from cil_lightning.scenarios.old_images import OldImages


@dataclass
class Sorting:
    """It changes the delivery's roles in place."""

    settings: Settings
    delivery: Delivery
    known: list[str]
    past: Past
    ledger: Ledger  # of the earlier tasks, as far as it still holds
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.withdrawn = self.ledger["checksum"][:0]  # of images that were kept under another label
        self._retired = self.withdrawn  # of images that come in dropped classes
        self.relabelled = np.zeros(len(self.delivery.entries), bool)
        self.free = ~self.relabelled  # to be held out

    def name_classes(self, layout: Layout) -> None:
        delivery, options, history = self.delivery, self.settings.dataset, self.settings.inherited
        names = former_names.translations(delivery.rows, self.known, history)
        self.notices += [
            f"The images of {old} count as {new}, as that class is now called." for old, new in names.items()
        ]
        delivery.rename(names)
        if options.is_vetted:
            present_names = former_names.present_names(history)
            class_names.refuse_missing_table(layout, self.settings)
            class_names.refuse_undecodable(delivery)
            if layout.train.is_typed:
                class_names.refuse_placeholders(delivery, self.known, options)
                names = class_names.respellings(delivery.rows, [*self.known, *present_names], options)
                self.notices += [f"The label {old} is taken for {new}." for old, new in names.items()]
                delivery.respell(names)
            new = [name for name in delivery.rows if name not in self.known]
            if dropped := [
                name for name in new if name in present_names and not class_names.is_meant_as_new(name, options)
            ]:
                self._retired = delivery.leave_out(dropped)
                self.notices.append(
                    f"Skipped the dropped classes {shortlist(dropped)}. To learn one anew, name it in "
                    "dataset.new_classes."
                )
            if history:
                class_names.refuse_class_as_split(layout, options, self.known, delivery.rows)
            class_names.refuse_lookalikes(delivery.rows, [*self.known, *present_names], options)
        delivery.number_classes(self.known)
        untrained = [name for name in delivery.rows if name not in delivery.trainable and len(delivery.rows[name])]
        if stray := [name for name in untrained if name not in self.known]:
            raise UserError(
                f"These classes have test images but no training images: {shortlist(stray)}. Add or remove them."
            )
        if options.is_vetted:
            class_names.refuse_conflicts(delivery)

    def split(self, old: OldImages) -> None:
        delivery, settings = self.delivery, self.settings
        if settings.confidence.calibration != "held_out":
            self.ledger = self.ledger[self.ledger["role"] != Role.HELD_OUT]
        if settings.dataset.is_vetted:
            self._recognise()
            self._group(old)
        else:
            delivery.entries["group"] = np.arange(len(delivery.entries))
            sides.skip_known(delivery, self.ledger[self.ledger["role"] == Role.SCORED])
        self._skip_idle_test_images()
        if not delivery.has_test_split:
            by_name = self._known_by_name()
            new = [name for name in delivery.rows if name not in self.known or name in by_name]
            sides.hold_out(delivery, new, settings.dataset.test_fraction, "test", self.free)

    def _known_by_name(self) -> set[str]:
        """The earlier classes whose first images these are."""
        labels = set(self.ledger["label"].tolist())
        return {name for label, name in enumerate(self.known) if self.settings.text.use is True and label not in labels}

    def _recognise(self) -> None:
        self.relabelled, notices = sides.recognise(self.delivery, self.ledger)
        outdated = np.isin(self.ledger["checksum"], self.delivery.entries["checksum"][self.relabelled])
        retired = np.isin(self.ledger["checksum"], self._retired) & (self.ledger["label"] >= 0)
        before = self.ledger[having(self.ledger, Role.TRAINED)]
        self.ledger["label"][retired] = -1
        self.withdrawn, self.ledger = self.ledger["checksum"][outdated | retired], self.ledger[~outdated]
        self.notices += notices + [f"{retired.sum():,} known images are now in a dropped class."] * bool(retired.any())
        labels = [rows["label"][having(rows, Role.TRAINED)] for rows in (self.ledger, self.delivery.entries)]
        if emptied := [self.known[label] for label in np.setdiff1d(before["label"], np.concatenate(labels))]:
            raise UserError(
                f"Every image of {shortlist(emptied)} now has another label. To rename, merge or drop a class, first "
                "use python -m cil_lightning.classes."
            )

    def _group(self, old: OldImages) -> None:
        delivery, new, ledger = self.delivery, self.delivery.entries, self.ledger
        used = np.flatnonzero(delivery.roles != Role.UNUSED)
        if not self.settings.dataset.near_copies:
            self.past = self.past.with_copies(np.empty((0, 2), np.uint64))
        if self.past.copies is None:
            earlier, images = old.sketch(ledger), delivery.labelled(used)
            new["sketch"][used] = sketched(images)
            sketches = np.vstack([new["sketch"][used], sketched(earlier)])
            self.past = self.past.with_copies(find_copies(Images.joined([images, earlier]), sketches, ledger))
        for rows in (new, ledger):
            rows["group"] = self.past.groups_of(rows["checksum"])
        groups = new["group"][used]
        if repeats := len(groups) - len(np.setdiff1d(groups, ledger["group"])):
            self.notices.append(
                f"{repeats:,} of {len(groups):,} images are copies or near copies of others. Each picture stays on "
                "one side of the split."
            )
        mixed = groups_of_several_classes(np.append(new[used], ledger))
        if len(rows := used[np.isin(groups, mixed)]):
            self.notices.append(
                f"{len(rows):,} images have a near copy in another class, so check their labels: "
                f"{shortlist(delivery.paths[row] for row in rows[new['group'][rows].argsort(kind='stable')])}."
            )
        leaked, notices = sides.separate_copies(delivery, ledger)
        self.ledger, self.notices = ledger[~leaked], self.notices + notices
        self.free &= ~np.isin(new["group"], np.concatenate([ledger["group"], new["group"][self.relabelled], mixed]))

    def _skip_idle_test_images(self) -> None:
        delivery, idle = self.delivery, {}
        for name in delivery.rows.keys() - delivery.trainable:
            rows = delivery.of(name, Role.SCORED)
            if len(rows := rows[~self.relabelled[rows]]):
                delivery.roles[rows], idle[name] = Role.UNUSED, len(rows)
        if idle:
            self.notices.append(
                f"Not scored: {sum(idle.values()):,} new test images of classes with no new training images: "
                f"{shortlist(sorted(idle))}."
            )
