"""A table of labels gives the clean data set, or is refused with the cause. The folders never take its place."""

import csv
import io
import random
from pathlib import Path

import pytest

from cil_lightning import UserError
from tests.data.layouts import NAMES, assert_clean, assert_unsplit, lay_out, load, save
from tests.support import command, refusal, results
from tests.upkeep.deliveries import evaluated

STORED = "batch{odd}/p{file}"  # The folders say nothing of the classes.


def table(root, line, header="file,label", name="labels.csv", pattern=STORED, footer="", encoding="utf-8"):
    lines = [
        line.format(path=path, file=Path(path).name, stem=Path(path).stem, name=NAMES[label], split=split, n=label)
        for split, label, path in lay_out(root, pattern)
    ]
    (root / name).write_text("\n".join(filter(None, [header, *lines, footer])), encoding)
    return root / name


@pytest.mark.parametrize(
    "line",
    [
        "{stem},{name}",
        "{file},{name}",
        "{stem}.PNG,{name}",
        "/srv/upload/1/{file},{name}",
        "C:\\Users\\me\\birds\\{path},{name}",
        "https://example.org/birds/{path},{name}",
        "birds/{path},{name}",
    ],
)
def test_a_row_names_its_picture_by_the_end_of_its_path(tmp_path, line):
    table(tmp_path, line)
    assert_unsplit(load(tmp_path))


@pytest.mark.parametrize(
    ("line", "header", "name", "footer"),
    [
        ("{path},{name}", "photo,label", "labels.csv", ""),
        ("{path},{name}", "", "labels.csv", ""),
        ("{stem},{name}", "", "labels.csv", ""),
        ("{stem} {name}", "", "labels.txt", ""),
        ("{path};{name}", "Vehicles, 2026;\n\nfile;label", "labels.csv", "Total;15"),
        ("{path},{name}", "Image,labels of a survey\nfile,label", "labels.csv", ",15\nExported today"),
        ("{path}|{name}", "# file|label", "labels.csv", ""),
        ("{path} {name}", "Image labels of a survey", "labels.txt", "15 rows"),
        ("{name} {path}", "label file", "labels.txt", ""),
        ("{name}\t{path}", "label\tfile", "labels.txt", ""),
        ('"{n}" "{path}" "{name}"', '"file" "label"', "labels.txt", ""),
    ],
)
def test_titles_totals_and_missing_headers(tmp_path, line, header, name, footer):
    table(tmp_path, line, header, name, footer=footer)
    assert_unsplit(data := load(tmp_path))
    assert ("with no picture" in "\n".join(data.overview)) == bool(footer)


@pytest.mark.parametrize("seed", range(25))
def test_a_table_saved_in_any_way_gives_the_clean_data(tmp_path, seed):
    choose, stream = random.Random(seed).choice, io.StringIO()
    order, folder = choose([[0, 1, 2, 3], [3, 2, 0, 1], [1, 0, 3, 2]]), choose(["", "./", "D:\\old\\", "/srv/"])
    header = [choose(["file_name", "Photo", "Image Path"]), choose(["label", "Class"]), "split", "notes"]
    rows = [
        [
            folder + choose([path, path.upper(), path[:-4]]),
            choose(["{}", " {} "]).format(NAMES[label]),
            split,
            "a, b; c",
        ]
        for split, label, path in lay_out(tmp_path, STORED)
    ]
    random.Random(seed).shuffle(rows)
    rows[5:5] = choose([[], [header], [[""] * 4]])
    options = {"quoting": choose([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]), "lineterminator": choose(["\n", "\r\n", "\r"])}
    writer = csv.writer(stream, delimiter=choose(",;\t"), **options)
    writer.writerows(
        choose([[], [["Vehicles; all, of 2026"], []]]) + [[row[n] for n in order] for row in (header, *rows)]
    )
    (tmp_path / "metadata.csv").write_bytes(stream.getvalue().encode(choose(["utf-8", "utf-8-sig", "utf-16"])))
    assert_clean(load(tmp_path))


@pytest.mark.parametrize(
    ("line", "header", "footer", "message"),
    [
        ("x{stem},{name}", "id,label", "", "line 2 names 'xp00', which matches no picture.*No row"),
        ("x{stem},{name}", "key,species", "", "no column .key, species. is known to name the pictures"),
        ("{stem}.jpg,{name}", "file,label", "", r"line 2 names 'p00.jpg'.*although there is .*batch0/p00\.png"),
        ("{name},{path}", "", "", "line 1 names 'bus,batch0/p00.png'.*header"),
        ("{path},{name},{split}", "", "", "line 1 has more than a path and a label"),
        ("{stem},{name}", "id,label", "Total,", "line 17 names 'Total', which matches no picture"),
        ("{path},{name}", "file,label", "batch0/gone.png,bus", "line 17 names 'batch0/gone.png'"),
        ("{path},", "file,label", "", "column 'label' of .* is empty"),
        ("{path},#REF!", "file,label", "", "p00.png is labelled '#REF!'"),
        ("{path},{name},b{n}", "file,species,kind", "", "add dataset.label_column=species, or .*kind"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_with_the_cause(tmp_path, line, header, footer, message):
    table(tmp_path, line, header, footer=footer)
    with pytest.raises(UserError, match=message):
        load(tmp_path)
    assert load(tmp_path, "dataset.layout=folders").class_names == ["batch0", "batch1"]


def test_some_rows_may_be_skipped_but_never_all(tmp_path):
    table(tmp_path, "{path},{name}", footer="batch0/gone.png,bus")
    assert_unsplit(data := load(tmp_path, "dataset.skip_unreadable=true"))
    assert "gone.png" in "\n".join(data.overview)
    table(tmp_path, "x{file},{name}")
    with pytest.raises(UserError, match="No row"):
        load(tmp_path, "dataset.skip_unreadable=true", "dataset.skip_unplaced=true")


def test_a_name_that_two_pictures_have_is_refused(tmp_path):
    table(tmp_path, "{stem},{name}")
    save(tmp_path / "batch1/p00.png")
    with pytest.raises(UserError, match=r"line 2 names 'p00', which matches several pictures: .*batch0.*batch1"):
        load(tmp_path)


@pytest.mark.parametrize("names", [("Training_set.csv", "Testing_set.csv"), ("labels.csv", "labels.csv")])
def test_the_same_names_in_two_splits(tmp_path, names):
    counts = dict.fromkeys(("train", "test"), 0)
    for split, label, path in lay_out(tmp_path, "{split}/{file}"):
        counts[split] += 1
        (tmp_path / path).rename(tmp_path / split / f"Image_{counts[split]}.png")
        with (tmp_path / names[split == "test"]).open("a") as stream:
            stream.write(f"filename,label,split\nImage_{counts[split]}.png,{NAMES[label]},{split}\n")
    assert_clean(load(tmp_path))


def test_a_missing_training_picture_is_not_taken_from_the_test_folder(tmp_path):
    table(tmp_path, "{file},{name}", name="train.csv", pattern="{split}/{file}")
    with pytest.raises(UserError, match=r"line 11 names '03\.png', which matches no picture"):
        load(tmp_path)


def test_a_table_of_any_name_is_read_once_the_user_names_its_column(tmp_path):
    file = table(tmp_path, "{path},{name}", "photo,species", "vehicles.csv")
    with pytest.raises(UserError, match=r"vehicles\.csv may give the pictures. labels.*dataset\.label_column=species"):
        load(tmp_path)
    assert_unsplit(load(tmp_path, "dataset.label_column=species"))
    assert_unsplit(load(tmp_path, "dataset.label_column=species", "dataset.image_column=photo"))
    for key, slip, meant in (("label", "specie", "species"), ("image", "foto", "photo")):
        with pytest.raises(UserError, match=f"Did you mean '{meant}'"):
            load(tmp_path, f"dataset.{key}_column={slip}")
    (tmp_path / "submission.csv").write_text(file.read_text())
    with pytest.raises(UserError, match="each have those columns"):
        load(tmp_path, "dataset.label_column=species")


def test_a_named_column_that_no_table_has_is_refused(tmp_path):
    lay_out(tmp_path, STORED)
    with pytest.raises(UserError, match=r"No CSV.*'species'"):
        load(tmp_path, "dataset.label_column=species")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.txt", "Bus\nCar\nFreight train\nPassenger train"),
        ("labels.csv", "id,label\n0,bus\n1,car\n2,train"),
        ("scores.csv", "run,seed\na,1\nb,1\nc,2\nd,2"),
        ("bus/train_00.txt", "A caption"),
        ("guesses.csv", "file,class\ntrain_00.png,car\ntrain_01.png,car\ntrain_10.png,bus"),
    ],
)
def test_notes_and_lists_of_the_classes_are_no_tables_of_labels(tmp_path, name, content):
    lay_out(tmp_path, "{name}/train_{file}")
    (tmp_path / name).write_text(content)
    assert_unsplit(load(tmp_path))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("train.txt", b"\n", "has no rows"),
        ("test.txt", b"Some notes", "line 1 names 'Some'"),
        ("labels.csv.gz", b"", "save them as CSV"),
        ("some.csv", b"file,label\np00.png,bus\np02.png,car\np10.png,car", "may give the pictures' labels"),
        ("labels.xlsx", b"PK", "save them as CSV"),
        ("labels.csv", "file;label\nbatch0/p00.png;crème".encode("cp1252"), "line 2 is not UTF-8"),
    ],
)
def test_a_file_that_we_would_read_is_never_passed_over(tmp_path, name, content, message):
    lay_out(tmp_path, STORED)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        load(tmp_path)


@pytest.mark.parametrize(
    ("name", "line", "encoding", "message"),
    [
        ("survey.csv", "{path},crème", "cp1252", "not UTF-8"),
        ("survey.csv", "{stem},crème", "cp1252", "not UTF-8"),
        ("export.csv", "/upload/0a1b-{file}?x=1,{name}", "utf-8", "has no header|matches"),
        ("export.csv", "{split},gs://bucket/{file},{name}", "utf-8", "matches no picture"),
        ("survey.csv", "id,species\n{n},{name}", "utf-8", "matches no picture"),
        ("export.json", '{{"image": "{file}", "choice": "{name}"}}', "utf-16", "as CSV"),
    ],
)
def test_a_file_that_lists_the_pictures_and_cannot_be_read_is_asked_about(tmp_path, name, line, encoding, message):
    table(tmp_path, line, "", name, encoding=encoding)
    with pytest.raises(UserError, match=f"{name} lists the pictures, and may hold their labels.*({message})"):
        load(tmp_path)


def test_a_licence_that_lists_the_pictures_is_not(tmp_path):
    table(tmp_path, "{path} CC-BY by {split}", "", "LICENSE.txt", "{name}/{file}")
    assert_unsplit(load(tmp_path))


def test_shards_whose_labels_we_cannot_read_are_no_classes(tmp_path):
    for _, _, path in lay_out(tmp_path, "000{odd}/{file}"):
        (tmp_path / path).with_suffix(".json").write_text("{}")
    with pytest.raises(UserError, match="may hold the labels"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("column", "training", "test"), [("data set", "Training", "PublicTest"), ("is_test", 0, 1), ("train", True, False)]
)
def test_a_column_of_splits_may_have_any_name(tmp_path, column, training, test):
    file = table(tmp_path, "{path},{name},<{split}>", f"file,label,{column}")
    file.write_text(file.read_text().replace("<train>", str(training)).replace("<test>", str(test)))
    assert_clean(load(tmp_path))


def test_lists_of_other_names_are_asked_about_and_read_once_named(tmp_path):
    for split, _, path in lay_out(tmp_path, "{name}/p{file}"):
        with (tmp_path / f"euro-{split}.txt").open("a") as stream:
            print(Path(path).name, file=stream)
    with pytest.raises(UserError, match="may give the pictures' splits") as error:
        load(tmp_path)
    assert_clean(load(tmp_path, str(error.value).split("as with '")[1].split("'")[0]))
    assert_clean(load(tmp_path, "dataset.tables=**-t*.txt"))
    with pytest.raises(UserError, match=r"has no file asia\.txt"):
        load(tmp_path, "dataset.tables=[euro-train.txt,asia.txt]")


def test_a_count_of_the_rows_is_not_taken_for_the_pictures_numbers(tmp_path):
    rows = [
        (label, (tmp_path / path).rename(tmp_path / f"{n}.png"))
        for n, (_, label, path) in enumerate(lay_out(tmp_path, "p{file}"))
    ]
    lines = [f"{count},{file.stem},{file.name},{NAMES[label]}" for count, (label, file) in enumerate(reversed(rows))]
    (tmp_path / "labels.csv").write_text("\n".join(["id,number,photo,label", *lines]))
    assert_unsplit(load(tmp_path))
    (tmp_path / "labels.csv").write_text((tmp_path / "labels.csv").read_text().replace(".png", "x"))
    with pytest.raises(UserError, match=r"columns id, number .* Set dataset\.image_column"):
        load(tmp_path)
    assert_unsplit(load(tmp_path, "dataset.image_column=number"))


def test_a_column_for_each_class(tmp_path):
    for split, label, path in lay_out(tmp_path, "{split}/{file}"):
        file = tmp_path / split / "_classes.csv"
        flags = ", ".join(str(int(label == other)) for other in (2, 0, 1))
        before = file.read_text() if file.exists() else "filename, train, bus, car\n"
        file.write_text(f"{before}{Path(path).name}, {flags}\n")
    assert_clean(load(tmp_path))
    file.write_text(file.read_text().replace("03.png, 0, 1", "03.png, 1, 1"))
    with pytest.raises(UserError, match="line 2 marks train, bus"):
        load(tmp_path)


def test_one_file_gives_the_labels_and_others_the_splits(tmp_path):
    table(tmp_path, "{stem},{name}")
    for split, _, path in lay_out(tmp_path, STORED):
        with (tmp_path / f"{split}.txt").open("a") as stream:
            print(path, file=stream)
    assert_clean(load(tmp_path))
    (tmp_path / "test.csv").write_text("file,label\np03.png,car")
    with pytest.raises(UserError, match=r"p03\.png 'car', but it is already 'bus'"):
        load(tmp_path)


def test_a_word_typed_in_two_cases_is_one_class_but_a_letter_is_not(tmp_path):
    file = table(tmp_path, "{path},{name}")
    clean, text = load(tmp_path), file.read_text()
    file.write_text(text.replace("1.png,bus", "1.png,Bus").replace("3.png,bus", "3.png,BUS"))
    data = load(tmp_path)
    assert data.class_names == clean.class_names
    for ours, theirs in zip(data.train + data.test, clean.train + clean.test, strict=True):
        assert ours.pixels().equal(theirs.pixels())
    assert "The label Bus is taken for bus." in data.notices
    assert len(load(tmp_path, "dataset.new_classes=[Bus]").class_names) == 4
    file.write_text(text.replace("bus", "a").replace("car", "A"))
    with pytest.raises(UserError, match="differ only in case"):
        load(tmp_path)


def test_later_tables_may_spell_a_class_in_another_case_or_be_class_folders(run, undrawn):
    table(run_data := Path("first"), "{path},{name}", "file,species")
    run.data = run_data.absolute()
    folder = run("method=frozen", "dataset.label_column=species")
    for number in range(4):
        save(Path(f"check/{number}.png"), 0, 50 + number)
        save(Path(f"later/van/{number}.png"), 3, number)
    Path("check/labels.csv").write_text("0.png,Bus\n1.png,bus\n2.png,BUS\n3.png,Bus")
    assert evaluated(folder, "check")["images"] == 4
    assert "No table" in refusal(evaluated, folder, "later", "dataset.label_column=species")
    command(f"extend={folder}", "dataset.root=later", "output_dir=extended")
    assert results("extended")["class_names"] == [*NAMES, "van"]


@pytest.mark.parametrize(
    ("line", "header", "name"),
    [
        ("{stem},{name}", "image_id,species", "metadata.csv"),
        ("{path},{name}", "image_id,species", "vehicles.csv"),
        ("{path}|{name}", "file|species", "metadata.csv"),
        ("{name} {path}", "species file", "labels.txt"),
    ],
)
def test_a_stored_run_that_went_by_the_folders_goes_on_and_warns(tmp_path, line, header, name):
    table(tmp_path, line, header, name)
    data = load(tmp_path, "dataset.label_column=species", "+dataset.layout_version=2")
    assert data.class_names == ["batch0", "batch1"] and "misread_data" in data.warnings


def test_a_stored_run_that_read_its_table_goes_on_with_it(tmp_path):
    table(tmp_path, "{path},{name},{split}", "file,label,split")
    (tmp_path / "classes.txt").touch()
    assert_clean(load(tmp_path, "+dataset.layout_version=2"))
