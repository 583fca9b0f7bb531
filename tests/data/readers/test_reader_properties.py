"""Any data set, saved in any layout, comes back with each picture in its class and split."""

import csv
import io
import json
import tempfile
import unicodedata
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.data.layouts import load, save
from tests.support import picture

# With what CSV must quote, and letters that a file system may store decomposed.
NAMES = st.from_regex(r"[a-zé猫][a-z0-9é猫,;'\"&( -]{0,5}[xyé]", fullmatch=True).filter(lambda name: "  " not in name)


@st.composite
def data_sets(draw):
    """Rows of split, class name and picture number, in any order."""
    names = draw(st.lists(NAMES, min_size=2, max_size=4, unique=True))
    rows = [(split, name) for name in names for split in ("train", "test") for _ in range(draw(st.integers(1, 2)))]
    return draw(st.permutations([(*row, number) for number, row in enumerate(rows)]))


def folders(root, rows, draw):
    pattern = draw(st.sampled_from(["{split}/{name}/{number}.png", "{name}/{split}/{number}.png"]))
    form = draw(st.sampled_from(["NFC", "NFD"]))
    for split, name, number in rows:
        save(root / pattern.format(split=split, name=unicodedata.normalize(form, name), number=number), number)


def records(root, rows, draw):
    named = draw(st.sampled_from(["images/p{}.png", "p{}.png", "p{}"]))
    for _, _, number in rows:
        save(root / f"images/p{number}.png", number)
    return [{"file": named.format(number), "label": name, "split": split} for split, name, number in rows]


def table(root, rows, draw):
    suffix, delimiter = draw(st.sampled_from([("csv", ","), ("csv", ";"), ("tsv", "\t")]))
    lines, encoding = records(root, rows, draw), draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    with (root / f"labels.{suffix}").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(
            file,
            draw(st.permutations(list(lines[0]))),
            delimiter=delimiter,
            lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
            quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        )
        writer.writeheader()
        writer.writerows(lines)


def json_lines(root, rows, draw):
    lines, escaped = records(root, rows, draw), draw(st.booleans())
    text = "\n".join(json.dumps(line, ensure_ascii=escaped) for line in lines)
    (root / "metadata.jsonl").write_text(text, encoding="utf-8")


def parquet(root, rows, draw):
    for wanted in ("train", "test"):
        lines = []
        for _, name, number in (row for row in rows if row[0] == wanted):
            Image.fromarray(picture(number, 99)).save(encoded := io.BytesIO(), "png")
            lines.append({"image": {"bytes": encoded.getvalue(), "path": None}, "label": name})
        cut = draw(st.integers(1, len(lines) - 1))
        for shard, part in enumerate((lines[:cut], lines[cut:])):
            pq.write_table(pa.Table.from_pylist(part), root / f"{wanted}-{shard}.parquet", row_group_size=2)
    return ["dataset.format=parquet"]


@pytest.mark.parametrize("write", [folders, table, json_lines, parquet])
@settings(max_examples=12)
@given(rows=data_sets(), data=st.data())
def test_what_is_written_is_read(write, rows, data):
    with tempfile.TemporaryDirectory(dir=".") as folder:
        root = Path(folder).absolute()
        scenario = load(root, "dataset.near_copies=false", *write(root, rows, data.draw) or ())
        found = [
            (split, scenario.class_names[label], pixels.numpy().tobytes())
            for split, tasks in (("train", scenario.train), ("test", scenario.test))
            for images in tasks
            for label, pixels in zip(images.labels, images.pixels(), strict=True)
        ]
    assert sorted(found) == sorted((split, name, picture(number, 99).tobytes()) for split, name, number in rows)
