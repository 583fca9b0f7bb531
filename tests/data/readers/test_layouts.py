"""Each layout is written from one clean data set, and must give its very images, classes and splits, or be refused."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cil_lightning.common.errors import UserError
from cil_lightning.scenarios.building import build_scenario
from tests.data.layouts import IMAGES, NAMES, assert_clean, assert_unsplit, contents, lay_out, load, save
from tests.support import picture, settings_of


@pytest.mark.parametrize(
    ("pattern", "splits"),
    [
        ("{split}/{name}/{file}", ("training_set", "test_set")),
        ("{split}/{name}/{file}", ("train", "eval")),
        ("{split}/{name}/{file}", ("TrainData", "Val2017")),
        ("{split}/{split}/{name}/{file}", ("seg_train", "seg_test")),
        ("archive/{split}/{name}/{odd}/{file}", ("train", "test")),
        ("{name}/{split}/{file}", ("train", "test")),
    ],
)
def test_split_folders(tmp_path, pattern, splits):
    lay_out(tmp_path, pattern, splits)
    assert_clean(load(tmp_path))


@pytest.mark.parametrize(
    "pattern", ["{name}/{file}", "{name}/{odd}/{file}", "{name}/images/{file}", "images/{name}/{file}"]
)
def test_a_class_may_be_called_train(tmp_path, pattern):
    lay_out(tmp_path, pattern)
    assert_unsplit(load(tmp_path))


def test_unlabelled_and_spare_splits_are_skipped_and_named(tmp_path):
    lay_out(tmp_path, "{split}/{name}/{file}", ("train", "val"))
    save(tmp_path / "test/0001.png")
    save(tmp_path / "holdout/bus/1.png")
    (tmp_path / "train/bus/notes.txt").touch()
    assert_clean(data := load(tmp_path))
    told = "\n".join(data.overview)
    assert all(text in told for text in ("6 images from val/", "test/, as it has no labels", "holdout/, as", "1 .txt"))


@pytest.mark.parametrize(
    "stray", ["cover.png", "train/loose.png", "test/loose.png", "more/bus/1.png", "train_2/bus/1.png"]
)
def test_an_image_in_no_class_or_split_is_named_or_skipped(tmp_path, stray):
    lay_out(tmp_path, "{split}/{name}/{file}")
    save(tmp_path / stray)
    with pytest.raises(UserError, match=f"(?s){stray}.*skip_unplaced"):
        load(tmp_path)
    assert_clean(data := load(tmp_path, "dataset.skip_unplaced=true"))
    assert stray in "\n".join(data.overview)


@pytest.mark.parametrize(
    ("pattern", "splits", "message"),
    [
        ("{split}/{name}/{file}", ("entrenamiento", "prueba"), "may be splits or classes"),
        ("{split}/{name}/{file}", ("train", "other"), "other/bus"),
        ("{split}/{name}/{file}", ("other", "test"), "test/ but no train/"),
        ("{split}/{file}", ("train", "test"), "train/00.png"),
    ],
)
def test_an_ambiguous_layout_is_refused_unless_the_user_decides(tmp_path, pattern, splits, message):
    lay_out(tmp_path, pattern, splits)
    with pytest.raises(UserError, match=message):
        load(tmp_path)
    assert load(tmp_path, "dataset.layout=classes").class_names == sorted(splits)


@pytest.mark.parametrize("link", ["train/van", "train/bus/more", "val"])
def test_a_dangling_link_is_named(tmp_path, link):
    lay_out(tmp_path, "{split}/{name}/{file}")
    (tmp_path / link).symlink_to(tmp_path / "unmounted")
    with pytest.raises(UserError, match=f"lead nowhere: .*{link}"):
        load(tmp_path)


def write_lists(root, rows, line, name="{split}.txt", header="", **options):
    for split in ("train", "test"):
        own = [(label, path) for where, label, path in rows if where == split]
        lines = [
            line.format(
                path=path,
                file=path.split("/")[-1],
                stem=path[7:-4],
                label=label,
                name=NAMES[label],
                root=root,
                split=split,
            )
            for label, path in own
        ]
        file = root / name.format(split=split)
        file.parent.mkdir(exist_ok=True)
        first = not file.exists()
        with file.open("a", **options) as stream:
            stream.write(header * first + "\n".join(lines) + "\n\n")


@pytest.mark.parametrize(
    ("pattern", "line", "name", "header", "names"),
    [
        ("images/{file}", "{path} {label}", "{split}.txt", "", "012"),
        ("images/a b {file}", "{root}/{path}\t{label}.0 ", "{split}_list.txt", "", "012"),
        ("images/{file}", "{file} {name}", "lists/{split}.txt", "", NAMES),
        ("images/{file}", ".\\images\\{file},{name}", "{split}.txt", "", NAMES),
        ("images/{name}/{file}", "{stem}", "meta/{split}.txt", "", NAMES),
        ("{split}/{file}", "{file},{name}", "{split}/metadata.csv", "file_name,label\n", NAMES),
        ("{split}/{file}", '{{"file_name": "{file}", "label": {label}}}', "{split}/metadata.jsonl", "", "012"),
        ("data/{split}/{file}", "{path},{name}", "metadata.csv", "file_name,label\n", NAMES),
        ("{file}", '{split}; "{name}";{file};', "labels.csv", "Split; Class;File Name;\n", NAMES),
        ("{split}/{file}", "{file},{label}", "{split}.csv", "image,category\n", "012"),
        ("{split}/{file}", "{file};{label}", "{split}.csv", "sep=;\nimage_id;label\n", "012"),
        ("{split}/{name}/{file}", "{path},{name}", "metadata.csv", "photo,species\n", NAMES),
        ("{split}/{name}/{file}", "{path},a caption", "metadata.csv", "file_name,text\n", NAMES),
        ("{split}/{name}/{file}", "{path},bus", "test_predictions.csv", "path,class\n", NAMES),
        ("{split}/{name}/{file}", "Some notes", "data.txt", "", NAMES),
    ],
)
def test_lists_and_tables_of_labels(tmp_path, pattern, line, name, header, names):
    write_lists(tmp_path, lay_out(tmp_path, pattern), line, name, header, encoding="utf-8-sig", newline="\r\n")
    assert_clean(load(tmp_path), names)


def test_a_table_without_splits_gets_one_held_out(tmp_path):
    write_lists(tmp_path, lay_out(tmp_path, "{name}/{file}"), "{path},{name}", "metadata.csv", "file_name,label\n")
    assert_unsplit(load(tmp_path))


@pytest.mark.parametrize(
    ("added", "message"),
    [
        (None, "images/extra.png"),
        ("images/extra.png 0\nimages/gone.png 0", "line 12 names 'images/gone.png', which matches no picture"),
        ("images/extra.png 0\nimages/03.png 0", "in both train.txt and test.txt: .*03.png"),
        ("images/extra.png 0\nimages/00.png 1", "line 12 labels .*00.png '1', but it is already '0'"),
        *(
            (f"images/extra.png {label}", f"line 11 has no valid label .'?{label}")
            for label in ("0.5", "nan", "0 1", "-1", "")
        ),
    ],
)
def test_a_faulty_list_is_refused_by_path_or_line(tmp_path, added, message):
    write_lists(tmp_path, lay_out(tmp_path, "images/{file}"), "{path} {label}")
    save(tmp_path / "images/extra.png")
    (tmp_path / "train.txt").write_text((tmp_path / "train.txt").read_text() + (added or ""))
    with pytest.raises(UserError, match=message):
        load(tmp_path)


@pytest.mark.parametrize("below", [".", "CUB_200_2011"])
def test_cub_as_published(tmp_path, below):
    root = tmp_path / below
    rows = list(enumerate(reversed(lay_out(root, "images/{name}/{file}")), 1))
    for name, lines in {
        "images": [f"{image} {path[7:]}" for image, (_, _, path) in rows],
        "image_class_labels": [f"{image} {label + 1}" for image, (_, label, _) in rows],
        "train_test_split": [f"{image} {int(split == 'train')}" for image, (split, _, _) in reversed(rows)],
        "classes": [f"{label} {name}" for label, name in enumerate(NAMES, 1)],
    }.items():
        (root / f"{name}.txt").write_text("\n".join(lines))
    assert_clean(load(tmp_path))


@pytest.mark.parametrize("annotated", [True, False])
@pytest.mark.parametrize("regrouped", ["{name}", "{name}/images", "images/{name}"])
def test_tiny_imagenet_with_its_val_folder_regrouped(tmp_path, regrouped, annotated):
    root = tmp_path / "tiny-imagenet-200"
    rows = [row for row in lay_out(root, "{split}/{name}/images/{file}") if row[0] == "test"]
    for _, label, path in rows:
        (folder := root / "val" / regrouped.format(name=NAMES[label])).mkdir(parents=True, exist_ok=True)
        shutil.copy(root / path, folder)
    if annotated:
        (root / "val/val_annotations.txt").write_text(
            "".join(f"{path[-6:]}\t{NAMES[label]}\t0\n" for _, label, path in rows)
        )
    options = (
        "dataset=tinyimagenet",
        "dataset.download=false",
        "dataset.image_size=8",
        "split.base=3",
        "split.order=null",
    )
    assert_clean(build_scenario(settings_of(*options, f"dataset.root={tmp_path}")))


def write_parquet(root, files, label=lambda label: label, names=NAMES, paths=False):
    """`files` gives the split that each file holds."""
    rows = lay_out(root / ".pictures", "{file}")
    for name, split in files.items():
        own = [(number, root / ".pictures" / path) for where, number, path in rows if where == split]
        cells = [
            {"bytes": None, "path": str(file)} if paths else {"bytes": file.read_bytes(), "path": None}
            for _, file in own
        ]
        cells = [cell["path"] for cell in cells] if paths == "bare" else cells
        table = pa.table({"image": cells, "label": [label(number) for number, _ in own]})
        described = {"huggingface": json.dumps({"info": {"features": {"label": {"names": names}}}})}
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table.replace_schema_metadata(described if names else None), root / f"{name}.parquet")


BOTH = {"train": "train", "test": "test"}


@pytest.mark.parametrize(
    "pattern", ["train_test_split/{}", "my_test_run/data/{}-00000-of-00001", "{}/0000", "train_val/{}_set/{}"]
)
def test_no_parquet_file_is_in_two_splits(tmp_path, pattern):
    write_parquet(tmp_path, {pattern.format(split, split): split for split in BOTH})
    assert_clean(load(tmp_path, "dataset.format=parquet"))


def test_unsplit_parquet_below_a_folder_that_names_two_splits(tmp_path):
    write_parquet(tmp_path, {"train_test_split/0": "train", "train_test_split/1": "test"})
    assert_unsplit(load(tmp_path, "dataset.format=parquet"))


@pytest.mark.parametrize("name", ["extra", "train_test", "test/train"])
def test_a_parquet_file_of_no_clear_split_is_named(tmp_path, name):
    write_parquet(tmp_path, BOTH | {name: "test"})
    with pytest.raises(UserError, match=f"{name}.parquet"):
        load(tmp_path, "dataset.format=parquet")


@pytest.mark.parametrize("hidden", [-1, None])
def test_a_test_split_without_labels_gives_way_to_validation(tmp_path, hidden):
    write_parquet(tmp_path, {"train": "train", "validation": "test"})
    write_parquet(tmp_path, {"test": "train"}, lambda _: hidden)
    assert_clean(data := load(tmp_path, "dataset.format=parquet"))
    assert "Scored on 6 images from validation.parquet" in data.overview[2]


def test_two_indices_with_one_name_are_two_classes(tmp_path):
    write_parquet(tmp_path, BOTH, names=["crane", "crane", "owl"])
    assert_clean(load(tmp_path, "dataset.format=parquet"), ["crane (0)", "crane (1)", "owl"])


def test_whole_numbers_are_sorted_by_value_and_3_point_0_is_3(tmp_path):
    write_parquet(tmp_path, BOTH, [3.0, 20.0, 100.0].__getitem__, names=None)
    assert_clean(load(tmp_path, "dataset.format=parquet"), ["3", "20", "100"])
    chosen = load(tmp_path, "dataset.format=parquet", "split.order=[1,0]")
    assert chosen.class_names == ["20", "3"] and "places among the sorted classes" in chosen.notices[-1]


@pytest.mark.parametrize(
    ("labels", "shown"),
    [
        ([0, float("nan"), 2], "nan"),
        ([0, 1.5, 2], "1.5"),
        ([None, [1], [2]], "None"),
        ([[0], [1], [2]], r"\[0\]"),
        (["a", " ", "b"], "' '"),
        (["a", "a\0", "b"], r"'a\\x00'"),
    ],
)
def test_a_label_that_names_no_class_is_refused_with_row_and_value(tmp_path, labels, shown):
    write_parquet(tmp_path, BOTH, labels.__getitem__, names=None)
    with pytest.raises(UserError, match=rf"test.parquet, row [02] has no valid label \({shown}\)"):
        load(tmp_path, "dataset.format=parquet")


@pytest.mark.parametrize("paths", [True, "bare"])
def test_pictures_that_parquet_cells_point_at_are_read_again_when_they_change(tmp_path, paths):
    write_parquet(tmp_path, BOTH, paths=paths)
    assert_clean(load(tmp_path, "dataset.format=parquet"))
    save(tmp_path / ".pictures/00.png", 7, 7)
    assert (0, picture(7, 7).tobytes()) in contents(load(tmp_path, "dataset.format=parquet").train)


@pytest.mark.parametrize("header", ["file_name,species\n", "photo,kind\n", "file_name,label,label\n"])
def test_a_table_that_is_not_understood_never_gives_way_to_the_folders(tmp_path, header):
    write_lists(tmp_path, lay_out(tmp_path, "batch{odd}/{file}"), "{path},{name}", "metadata.csv", header)
    with pytest.raises(UserError, match=r"metadata\.csv .*column"):
        load(tmp_path)


def test_fastais_flag_gives_the_split(tmp_path):
    lines = [f"{path},{NAMES[label]},{split == 'test'}" for split, label, path in lay_out(tmp_path, "{file}")]
    (tmp_path / "labels.csv").write_text("\n".join(["path,label,is_valid", *lines]))
    assert_clean(load(tmp_path))


def test_lists_that_number_the_folders_differently_are_refused(tmp_path):
    rows = [
        (split, 2 - label if split == "test" else label, path)
        for split, label, path in lay_out(tmp_path, "{name}/{file}")
    ]
    write_lists(tmp_path, rows, "{path} {label}")
    with pytest.raises(UserError, match="different labels to the folders bus, train"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (["fold1/{split}/{name}/{file}", "fold2/{split}/{name}/{file}"], "folds or tasks"),
        (["{split}/images/{file}", "{split}/masks/{file}"], "look like no classes"),
        (["{name}/images/{file}", "{name}/masks/{file}"], "masks may hold no pictures of the classes"),
    ],
)
def test_folders_of_other_kinds_do_not_become_classes(tmp_path, patterns, message):
    for pattern in patterns:
        lay_out(tmp_path, pattern)
    with pytest.raises(UserError, match=message):
        load(tmp_path)


def test_a_missing_shard_is_announced(tmp_path):
    write_parquet(tmp_path, {"train-00000-of-00003": "train", "test": "test"})
    assert "2 of the 3 train shards" in load(tmp_path, "dataset.format=parquet").overview[-1]


def test_an_emptied_table_is_refused(tmp_path):
    lay_out(tmp_path, "batch{odd}/{file}")
    (tmp_path / "metadata.csv").touch()
    with pytest.raises(UserError, match="has no rows"):
        load(tmp_path)


@pytest.mark.parametrize("litter", ["System Volume Information/IndexerVolumeGuid", "$Recycle.Bin/1/gone.png"])
def test_a_drives_own_folders_are_no_classes(tmp_path, litter):
    lay_out(tmp_path, "{name}/{file}")
    (tmp_path / litter).parent.mkdir(parents=True)
    (tmp_path / litter).touch()
    assert_unsplit(load(tmp_path))


def test_the_user_chooses_between_two_levels_of_names(tmp_path):
    names = ("b/bus", "b/bygones", "t/train")
    for split, label, number in IMAGES:
        save(tmp_path / split / names[label] / f"{number}.png", label, number)
    with pytest.raises(UserError, match=r"folders b, t, or .* bus, bygones, train.*layout=folders.*layout=subfolders"):
        load(tmp_path)
    assert_clean(load(tmp_path, "dataset.layout=subfolders"), names)
    assert load(tmp_path, "dataset.layout=folders").class_names == ["b", "t"]


@pytest.mark.parametrize(("archive", "root"), [("a.tar", "."), ("a.zip", "a.zip"), ("train/van/a.tar.gz", ".")])
def test_an_archive_is_to_be_unpacked(tmp_path, archive, root):
    if "/" in archive:
        lay_out(tmp_path, "{split}/{name}/{file}")
    (tmp_path / archive).parent.mkdir(exist_ok=True)
    (tmp_path / archive).touch()
    with pytest.raises(UserError, match=f"unpack each .*{archive}"):
        load(tmp_path / root)


def test_unpacked_webdataset_shards(tmp_path):
    for _, label, path in lay_out(tmp_path, "birds-{split}-000{odd}/{file}"):
        (tmp_path / path).with_suffix(".cls").write_text(str(label))
    assert_clean(load(tmp_path), "012")


def test_lists_give_the_splits_of_such_shards(tmp_path):
    rows = lay_out(tmp_path, "000{odd}/{file}")
    for _, label, path in rows:
        (tmp_path / path).with_suffix(".cls").write_text(str(label))
    write_lists(tmp_path, rows, "{path}")
    assert_clean(load(tmp_path), "012")
