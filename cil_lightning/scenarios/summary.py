"""What a run tells its user of the data before it trains."""

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import LAYOUT_VERSION, TARGET, Dataset, Settings
from cil_lightning.data.readers.discovery import discover
from cil_lightning.data.splits import Splits
from cil_lightning.scenarios.delivery import Delivery
from cil_lightning.scenarios.ledger import Role, places_in
from cil_lightning.scenarios.scenario import Scenario

# CIFAR and its like have a few duplicates, which every published figure includes.
BENCHMARK_DUPLICATES = 0.005


def split_lines(
    scenario: Scenario, settings: Settings, found: Splits, on_offer: list[int], test_images: int
) -> list[str]:
    """What was read from where. `on_offer` counts all training and scored images, of which the tasks may take fewer."""
    used = [sum(map(len, images[settings.inherited_tasks :])) for images in (scenario.train, scenario.test)]
    trained, scored = (
        f"{count:,}" + f" {'of' if count < most else 'uses of'} {most:,}" * (count != most)
        for count, most in zip(used, on_offer, strict=True)
    )
    options, layout = settings.dataset, found.layout
    skipped, each = list(layout.skipped), "each new class" if settings.inherited else "each class"
    source = layout.test.source if layout.test else f"{layout.train.source}, as {options.test_fraction:.0%} of {each}"
    if settings.split.validation:
        skipped.append(f"the {test_images:,} test images, as split.validation is set")
        source = f"the training images, as {settings.split.validation:.0%} of each class"
    skipped += [
        f"unreadable: {line}" for line in found.train.unreadable + (found.test.unreadable if found.test else [])
    ]
    lines = [
        f"Data: {options.options.get(TARGET) or options.root or options.name}",
        f"  Trained on {trained} images from {layout.train.source}",
        f"  Scored on {scored} images from {source}",
    ]
    if not (len(found.train.names) or found.test):
        lines = ["Data: only the names of classes"]
    lines += [*(f"  Skipped {line}" for line in skipped), *(f"  {note}" for note in layout.manifests.notes)]
    if isinstance(found.grey_range, tuple):
        lines.append("  Deep grey images are scaled from black at {:g} to white at {:g}".format(*found.grey_range))
    if scenario.held_out is not None:
        lines.append(f"  Held out {len(scenario.held_out):,} images, to calibrate the confidence")
    return lines


def note_faults(scenario: Scenario, settings: Settings, found: Splits, delivery: Delivery, names: list[str]) -> None:
    """Warn of scored images that are training images too, which only a data set that is not vetted can have."""
    train, test = (delivery.of_classes(names, role) for role in (Role.TRAINED, Role.SCORED))
    places = places_in(*(delivery.entries["checksum"][rows] for rows in (train, test)))
    pairs = zip(test[places >= 0], train[places[places >= 0]], strict=True)
    if duplicates := [f"{delivery.paths[one]} = {delivery.paths[other]}" for one, other in pairs]:
        if settings.dataset.benchmark and len(duplicates) < BENCHMARK_DUPLICATES * len(test):
            scenario.notices.append(
                f"Of the scored images, {len(duplicates)} are also training images: {shortlist(duplicates, 2)}."
            )
        else:
            scenario.warnings["duplicate_images"] = (
                f"{len(duplicates):,} of the {len(test):,} scored images are also training images, which flatters the "
                f"accuracy: {shortlist(duplicates)}."
            )
    if message := misreading(settings.dataset, found):
        scenario.warnings["misread_data"] = message


def misreading(options: Dataset, found: Splits) -> str | None:
    """For a run that began under earlier rules, whether today's would give it other classes or splits."""
    if options.layout_version == LAYOUT_VERSION or options.format in ("official", "custom"):
        return None
    try:
        layout = discover(options.model_copy(update={"layout_version": LAYOUT_VERSION, "skip_unplaced": True}))
    except UserError as error:
        return f"This run reads its data as it did when it began, but a new run would be refused: {error}"
    then, now = (
        [
            part and part.listing and (part.listing.names, len(set(part.listing.classes)))
            for part in (one.train, one.test)
        ]
        for one in (found.layout, layout)
    )
    if then == now:
        return None
    return "This run reads its data as it did when it began. A new run finds other classes or splits: see dry_run=true."
