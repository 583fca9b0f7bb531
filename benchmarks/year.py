"""A year of twelve deliveries, made of CIFAR-100's images: python -m benchmarks.year FOLDER [key=value ...]

It writes the deliveries as folders of pictures, keeps one classifier up through them, and prints a row a month.
"""

import json
import sys
import time
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

import torch
from PIL import Image
from tabulate import tabulate

import cil_lightning
from benchmarks.harness import settings_of
from cil_lightning import classes, evaluate
from cil_lightning.data.cache import Decoded, cache_folder
from cil_lightning.data.splits import load_splits

JANUARY = ["apple", "bicycle", "bus", "fox", "maple_tree", "rose", "shark", "tiger"]
NEW = {2: "orange", 3: "oak_tree", 5: "wolf", 6: "tulip", 8: "dolphin", 9: "streetcar", 11: "lion", 12: "pear"}
# Made before that month's delivery.
EDITS = {7: ["--drop", "bicycle"], 10: ["--rename", "maple_tree=tree", "--rename", "oak_tree=tree"]}
FIRST_IMAGES, TEST_IMAGES, FURTHER_IMAGES, TOPPED_UP = 70, 10, 20, 3
CHECKED_IMAGES, UNKNOWN_IMAGES = 50, 5


def write_year(folder: Path, data_keys: list[str]) -> None:
    """`all` holds every delivery's images under December's names, and `check` CIFAR's test images."""
    settings = settings_of("dataset=cifar100", *data_keys)
    found, used = load_splits(settings.dataset, cache_folder(settings.cache_dir)), Counter[str]()
    known = list(JANUARY)
    for month in range(1, 13):
        known = [name for name in known if name != "bicycle" or month < 7]
        fresh = JANUARY if month == 1 else [NEW[month]] if month in NEW else []
        again = [known[(TOPPED_UP * month + turn) % len(known)] for turn in range(TOPPED_UP)] if month > 1 else []
        known += fresh * (month > 1)
        wanted = [(name, "train", FURTHER_IMAGES) for name in again]
        wanted += [(name, *part) for name in fresh for part in (("train", FIRST_IMAGES), ("test", TEST_IMAGES))]
        for name, split, count in wanted:
            merged = "tree" if name.endswith("_tree") else name
            places = [folder / f"{month:02}" / split / (merged if month >= 10 else name)]
            places += [folder / "all" / split / merged] * (name != "bicycle")
            _save(found.train, name, range(used[name], used[name] + count), places)
            used[name] += count
    for name in found.test.rows:
        _save(found.test, name, range(CHECKED_IMAGES if used[name] else UNKNOWN_IMAGES), [folder / "check" / name])


def _save(data: Decoded, name: str, numbers: range, folders: list[Path]) -> None:
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        for row in data.rows[name][numbers]:
            Image.fromarray(data.pixels[row]).save(folder / f"{name}_{row}.png")


def walk(folder: Path, runs: Path, overrides: list[str]) -> list[list[object]]:
    rows, run = [], runs
    for month in range(1, 13):
        started = time.monotonic()
        if month in EDITS:
            classes.main([str(run), *EDITS[month], "--out", str(run := runs / f"{month:02}_edited")])
        source = [f"extend={run}"] if month > 1 else ["dataset=custom", "split.base=8", *overrides]
        run = cil_lightning.run(*source, f"dataset.root={folder}/{month:02}", f"output_dir={runs}/{month:02}").path
        seconds = time.monotonic() - started
        rows.append([month, *_figures(run, folder / "check"), seconds])
    return rows


def _figures(run: Path, check: Path) -> list[object]:
    evaluate.main([str(run), str(check), "--out", str(run / "evaluation")])
    found = json.loads((run / "evaluation/evaluation.json").read_text(encoding="utf-8"))
    change = (parent := found["parent"]) and parent["accuracy_now"] - parent["accuracy"]
    rates = next(([one["known"], one["unknown"]] for one in found["unknown"]["rejected"] if one["share"] == 0.05), [])
    figures = [found["accuracy"], change, found["mean_confidence"], found["unknown"]["auroc"]]
    return [len(found["classes"]), *figures, *(rates or [None, None])]


def largest_gap(folder: Path, runs: Path, overrides: list[str]) -> tuple[int, float]:
    """Between December's run and one over all the images: answers that differ, and the largest gap in confidence."""
    whole = cil_lightning.run("dataset=custom", *overrides, f"dataset.root={folder}/all", f"output_dir={runs}/all")
    pictures = sorted((folder / "check").glob("*/*.png"))[::5]
    pairs = list(zip(*(cil_lightning.load(run).predict(pictures) for run in (whole, runs / "12")), strict=True))
    return sum(a.label != b.label for a, b in pairs), max(abs(a.confidence - b.confidence) for a, b in pairs)


def main() -> None:
    folder, keys = Path(sys.argv[1]).absolute(), sys.argv[2:]
    data_keys = [key for key in keys if key.startswith(("dataset.root=", "dataset.format="))]
    overrides = [key for key in keys if key not in data_keys] or ["method=frozen"]
    runs = folder / "runs" / overrides[0].partition("=")[2]
    if not (folder / "check").exists():
        write_year(folder, data_keys)
    with redirect_stdout(sys.stderr):
        rows = walk(folder, runs, overrides)
        gap = largest_gap(folder, runs, overrides) if overrides[0] == "method=frozen" else None
    headers = ["Month", "Classes", "Accuracy", "Change", "Confidence", "AUROC", "Known", "Unknown", "Seconds"]
    print(tabulate(rows, headers, "pipe", floatfmt=("", "", ".1f", "+.1f", ".1f", ".3f", ".1f", ".1f", ".0f")))
    print(f"Known and Unknown are the percentages marked at --reject 0.05. Threads: {torch.get_num_threads()}.")
    if gap:
        print(f"Against one run over all images, {gap[0]} answers differ, and no confidence by more than {gap[1]:.1e}.")


if __name__ == "__main__":
    main()
