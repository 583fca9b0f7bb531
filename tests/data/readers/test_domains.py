"""Every way to give domains gives the same tasks; and the published data sets that have some, or are IDX files."""

import gzip
import io
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from cil_lightning import UserError
from cil_lightning.scenarios.building import build_scenario
from tests.support import picture, settings_of

IMAGES = [
    (domain, split, f"class{label}", picture(label, 100 * place + 10 * side + index))
    for place, domain in enumerate(["day", "night"])
    for side, split in enumerate(["train", "test"])
    for label in range(2)
    for index in range(2)
]
OWN = ("dataset=custom", "method=replay", "dataset.image_size=8", "dataset.near_copies=false", "dataset.root=data")


def save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, "PNG")


def in_folders(pattern):
    for number, (domain, split, name, pixels) in enumerate(IMAGES):
        save(f"data/{pattern.format(domain=domain, split=split)}/{name}/{number}.png", pixels)


def in_a_table():
    for number, image in enumerate(IMAGES):
        save(f"data/{number}.png", image[3])
    rows = [f"{number}.png,{name},{split},{domain}" for number, (domain, split, name, _) in enumerate(IMAGES)]
    Path("data/labels.csv").write_text("\n".join(["file,label,split,Site", *rows]))


def in_parquet():
    Path("data").mkdir()
    for split in ("train", "test"):
        rows = []
        for domain, _, name, pixels in (one for one in IMAGES if one[1] == split):
            Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
            rows.append({"image": file.getvalue(), "label": name, "Site": domain})
        pq.write_table(pa.Table.from_pylist(rows), f"data/{split}.parquet")


def tasks_of(*overrides):
    return build_scenario(settings_of("scenario=domain", "split.order=null", *overrides))


@pytest.mark.parametrize(
    ("write", "overrides"),
    [
        (lambda: in_folders("{domain}/{split}"), ["dataset.domains=folders"]),
        (lambda: in_folders("{split}/{domain}"), ["dataset.domains=folders"]),
        (lambda: in_folders("{domain}/{split}"), ["dataset.domains=[day,{name:night,root:night}]"]),
        (in_a_table, ["dataset.domain_column=Site"]),
        (in_parquet, ["dataset.domain_column=Site", "dataset.format=parquet"]),
    ],
)
def test_each_image_is_in_its_domains_task(write, overrides):
    write()
    scenario = tasks_of(*OWN, *overrides)
    found = {
        (domain, split, scenario.class_names[label], pixels.numpy().tobytes())
        for split in ("train", "test")
        for domain, images in zip(scenario.task_names, getattr(scenario, split), strict=True)
        for label, pixels in zip(images.labels, images.pixels(), strict=True)
    }
    assert scenario.task_names == ["day", "night"] and found == {(*one[:3], one[3].tobytes()) for one in IMAGES}


def test_a_missing_column_an_empty_cell_and_a_domain_without_a_test_split_are_refused():
    in_a_table()
    with pytest.raises(UserError, match="has a column 'place'"):
        tasks_of(*OWN, "dataset.domain_column=place")
    Path("data/labels.csv").write_text(Path("data/labels.csv").read_text().removesuffix("night"))
    with pytest.raises(UserError, match="line 17 has no valid domain"):
        tasks_of(*OWN, "dataset.domain_column=Site")
    in_folders("nested/{domain}/{split}")
    save("data/nested/dusk/class0/0.png", picture(0, 999))
    with pytest.raises(UserError, match="no test split, though others do: dusk"):
        tasks_of(*OWN[:-1], "dataset.root=data/nested", "dataset.domains=folders")


def test_core50_learns_eight_sessions_and_is_tested_on_the_other_three():
    for session, thing in np.ndindex(11, 2):
        name = f"s{session + 1}/o{thing + 1}/C_{session + 1:02}_{thing + 1:02}_000.png"
        save(f"data/core50/core50_128x128/{name}", np.full((8, 8, 3), 20 * (session + 1) + thing, "u1"))
    scenario = tasks_of("dataset=core50", "dataset.image_size=8")
    train, test = (
        [sorted({*(one.pixels()[:, 0, 0, 0] // 20).tolist()}) for one in side]
        for side in (scenario.train, scenario.test)
    )
    assert train == [[one] for one in (1, 2, 4, 5, 6, 8, 9, 11)] and test == [[3, 7, 10]] + [[]] * 7
    assert scenario.class_names == ["o1", "o2"]


def test_domainnet_follows_its_lists():
    styles = ["clipart", "infograph", "painting", "quickdraw", "real", "sketch"]
    for place, style in enumerate(styles):
        for side, split in enumerate(["train", "test"]):
            paths = [f"{style}/{name}/{style}_{split}.jpg" for name in ("The_Eiffel_Tower", "axe")]
            for label, path in enumerate(paths):
                save(f"data/domainnet/{path}", np.full((8, 8, 3), 10 * place + 2 * side + label, "u1"))
            Path(f"data/domainnet/{style}_{split}.txt").write_text(f"{paths[0]} 308\n{paths[1]} 8\n")
    scenario = tasks_of("dataset=domainnet", "dataset.image_size=8")
    assert scenario.task_names == styles
    for side, tasks in enumerate((scenario.train, scenario.test)):
        assert [(one.pixels()[:, 0, 0, 0] - one.labels).tolist() for one in tasks] == [
            [10 * n + 2 * side] * 2 for n in range(6)
        ]
    Path("data/domainnet/real_test.txt").unlink()
    with pytest.raises(UserError, match=r"lacks real_test\.txt"):
        tasks_of("dataset=domainnet")


def write_idx(folder, labels, suffix=""):
    pixels = np.random.default_rng(0).integers(0, 256, (len(labels), 28, 28), "u1")
    Path(folder).mkdir(parents=True)
    for stem in ("train", "t10k"):
        for kind, array in (("images-idx3", pixels), ("labels-idx1", np.array(labels, "u1"))):
            content = np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes() + array.tobytes()
            Path(folder, f"{stem}-{kind}-ubyte{suffix}").write_bytes(gzip.compress(content) if suffix else content)
    return pixels


@pytest.mark.parametrize(
    ("name", "folder", "suffix", "last"),
    [("mnist", "data", ".gz", "9"), ("fashion_mnist", "data/FashionMNIST/raw", "", "Trouser")],
)
def test_idx_files_are_read_gzipped_or_not(name, folder, suffix, last):
    pixels = write_idx(folder, range(10), suffix)
    scenario = build_scenario(settings_of(f"dataset={name}", "dataset.download=false"))
    assert (scenario.task_sizes, scenario.class_names[-1]) == ([2] * 5, last)
    assert (scenario.train[-1][-1:].pixels().numpy() == pixels[9 if name == "mnist" else 1, :, :, None]).all()


def test_idx_files_that_are_cut_short_or_of_the_other_data_set_are_refused():
    write_idx("data", [5, 0, 4, 1, 9, 2, 1, 3], ".gz")
    with pytest.raises(UserError, match="holds mnist, not fashion_mnist"):
        build_scenario(settings_of("dataset=fashion_mnist"))
    (file := Path("data/t10k-images-idx3-ubyte.gz")).write_bytes(file.read_bytes()[:-20])
    with pytest.raises(UserError, match="not a whole IDX file"):
        build_scenario(settings_of("dataset=mnist"))
