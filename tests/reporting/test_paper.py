"""The paper's table, the paired comparison, and the figures of each class."""

import csv
import re
from pathlib import Path

import pytest
from scipy.stats import ttest_rel

from cil_lightning.cli.commands import report
from cil_lightning.reporting.comparison import compare
from cil_lightning.reporting.figures.curves import draw
from cil_lightning.reporting.grids import Grid
from tests.reporting.made_up_runs import write_run
from tests.support import refusal


def write(*arguments):
    report.main(["runs", "--figures=0", *arguments])


def rows(name):
    return list(csv.DictReader(Path("report", name).read_text().splitlines()))


@pytest.fixture
def two_protocols():
    published = {"origin": {"published": {"source": "Zhao & al.", "last": 52.3}, "departures": ["train.epochs"]}}
    for seed in (0, 1):
        write_run(f"wa{seed}", 40 + 2 * seed, seed=seed, config=published | {"train": {"lr": 1}})
        write_run(f"fast{seed}", 60 + 2 * seed, seed=seed, config={"train": {"lr": 2}})
        write_run(f"bic{seed}", 50, "bic", seed)
        write_run(f"other{seed}", 30 + seed, "bic", seed, dataset="other")


def test_protocols_stand_side_by_side_with_the_chosen_rows_and_columns(two_protocols):
    chosen = [
        "--row=wa train.lr=1=W_A",
        "--row=bic=BiC",
        "--protocol=oth=Other",
        "--protocol=toy, 1 + 1 classes=Toy 5%",
    ]
    write(*chosen, "--column=forgetting=F", "--column=last_accuracy")
    lines = Path("report/paper.tex").read_text().splitlines()
    assert lines[6:15] == [
        r"\begin{tabular}{lrrrr}",
        r"\toprule",
        r" & \multicolumn{2}{c}{Other} & \multicolumn{2}{c}{Toy 5\%} \\",
        r"\cmidrule(lr){2-3}\cmidrule(lr){4-5}",
        r"Method & F & Last accuracy & F & Last accuracy \\",
        r"\midrule",
        r"W\_A & -- & -- & 49.00 $\pm$ 1.41 & 41.00 $\pm$ 1.41 \\",
        r"W\_A (published) \ddag{} & -- & -- & -- & 52.30 \\",
        r"BiC & \textbf{59.50 $\pm$ 0.71} & \textbf{30.50 $\pm$ 0.71} & \textbf{40.00 $\pm$ 0.00} & "
        r"\textbf{50.00 $\pm$ 0.00} \\",
    ]
    notes = "\n".join(lines[15:])
    assert r"Quoted, not run here: Zhao \& al." in notes and r"runs of W\_A changed the published protocol" in notes
    assert '<th colspan="2">Toy 5%</th>' in Path("report/index.html").read_text()


def test_an_unknown_or_clashing_name_is_refused(two_protocols):
    assert "Did you mean 'bic'" in refusal(write, "--row=bicc")
    assert "Did you mean 'forgetting'" in refusal(write, "--column=forgeting")
    assert "no row 'wa'" in refusal(write, "--baseline=wa")
    assert "Name them apart" in refusal(write, "--row=bic=A", "--row=wa train.lr=2=A")
    assert "fits 2 protocols" in refusal(write, "--protocol=1=First")
    assert "fits no protocols" in refusal(write, "--protocol=cifar")
    assert not Path("report").exists()


def test_a_row_whose_settings_differ_between_protocols_is_marked():
    for dataset, strength, epochs, lr in (("a", 1, 10, 0.1), ("b", 0, 20, 0.2)):
        train = {"train": {"epochs": epochs, "lr": lr}}
        own = {"method": {"plugins": {"pull": {"strength": strength}}}, "origin": {"overridden": ["train.lr"]}}
        write_run(f"ours_{dataset}", 50, "ours", config=train | own, dataset=dataset)
        write_run(f"wa_{dataset}", 40, config=train, dataset=dataset)
    write()
    text = Path("report/paper.md").read_text("utf-8")
    assert "| ours train.lr=0.1" not in text and "| ours § |" in text and "| wa |" in text
    assert "§ ours, from left to right: pull.strength is 1 / 0; train.lr is 0.1 / 0.2." in text


def test_a_renamed_protocol_still_says_that_it_is_not_the_test_set(capsys):
    config = {"split": {"validation": 0.1}, "origin": {"choices": {"experiment": "cold"}}}
    write_run("held", 50, config=config, scored_on="validation")
    write_run("tested", 40, "bic")
    write("--protocol=cold=Cold", "--protocol=toy, 1 + 1 classes=Toy", "--baseline=wa")
    for name in ("paper.tex", "table.tex"):
        assert "Cold, scored on validation images (0.1 held out)" in Path("report", name).read_text()
    assert "No paired comparison for Toy: it has no row 'wa'" in capsys.readouterr().err


def test_joint_training_is_neither_the_best_nor_the_baseline_and_other_orders_are_noted():
    write_run("joint", 80, "joint")
    write_run("wa", 50)
    write()
    assert "| joint | 1 | 80.00 |" in (text := Path("report/table.md").read_text("utf-8")) and "**50.00**" in text
    assert rows("paired.csv")[0]["baseline"] == "wa" and "class orders" not in text
    write_run("bic", 60, "bic", class_order=[1, 0], class_names=["b", "a"])
    write()
    assert all("same class orders" in Path("report", name).read_text("utf-8") for name in ("table.md", "paper.tex"))


def test_a_long_table_is_cut_into_floats_that_fit_a_page():
    floats = Grid.plain("Long", ["Class"], [[f"c{number}"] for number in range(100)]).latex().split(r"\end{table*}")
    found = [re.findall(r"^c(\d+) ", one, re.MULTILINE) for one in floats[:-1]]
    assert list(map(len, found)) == [34, 34, 32] and [int(one) for part in found for one in part] == list(range(100))


def test_the_paired_comparison_equals_scipys_on_the_shared_seeds_and_orders():
    ours, theirs = [51, 63, 44, 90], [50, 60, 45]
    for method, figures in (("ours", ours), ("theirs", theirs)):
        for seed, last in enumerate(figures):
            write_run(f"{method}{seed}", last, method, seed)
    write_run("reordered", 10, "theirs", 3, class_order=[1, 0], class_names=["b", "a"])
    write_run("alone", 20, "alone", 9)
    write("--baseline=theirs")
    found, alone, *_ = rows("paired.csv")
    truth = ttest_rel(ours[:3], theirs)
    assert (found["method"], found["pairs"], found["wins"], alone["pairs"], alone["p"]) == ("ours", "3", "2", "0", "")
    wanted = [1, *truth.confidence_interval(), truth.pvalue]
    assert [float(found[key]) for key in ("mean_difference", "low_95", "high_95", "p")] == pytest.approx(wanted)


def test_classes_are_matched_by_name_across_orders():
    for seed, (names, counts) in enumerate([(["a", "=b"], [[5, 0], [3, 2]]), (["=b", "a"], [[1, 4], [1, 4]])]):
        scores = {"accuracy_matrix": [[90], [50, 50]], "accuracy": [90, 50], "forgetting": [None, 40]}
        scores |= {"last_accuracy": 50, "average_accuracy": 70, "confusion_matrix": counts}
        write_run(f"run{seed}", 50, seed=seed, class_names=names, classifiers={"head": scores})
    write()
    assert [(row["class"], float(row["accuracy"])) for row in rows("classes.csv")] == [("a", 90), ("'=b", 30)]
    axes = dict(draw(compare([Path("runs")]).tables[0]))["confusion"].axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["a", "=b"]
    assert axes.images[0].get_array().tolist() == [[90, 10], [70, 30]]


def test_a_report_refreshes_its_own_files_and_loses_none_of_the_users(capsys):
    Path("report").mkdir()
    Path("report/paper.tex").write_text("My paper")
    Path("report/table.md").write_text("From a release that kept no register")
    Path("report/index.html").write_text("<title>Class-incremental results</title>")
    write_run("first", 41)
    write()
    assert "The new one is paper-2.tex" in capsys.readouterr().err and "41.00" in Path("report/table.md").read_text()
    Path("report/metrics.tex").write_text("Edited")
    write_run("second", 53, "bic")
    write()
    assert [Path("report", name).read_text() for name in ("paper.tex", "metrics.tex")] == ["My paper", "Edited"]
    assert all("53.00" in Path("report", name).read_text() for name in ("paper-2.tex", "paper.md"))
    assert sorted(file.name for file in Path("report").glob("*-*")) == ["metrics-2.tex", "paper-2.tex"]
    assert Path("report/table.md.bak").read_text() == "From a release that kept no register"


def test_an_edited_table_is_replaced_only_by_force_and_stale_figures_are_named(capsys):
    write_run("first", 41)
    write("--figures=1")
    Path("report/table.tex").write_text("Edited")
    write()
    assert Path("report/table.tex").read_text() == "Edited" and "not refreshed: accuracy.pdf" in capsys.readouterr().err
    write("--force")
    assert "41.00" in Path("report/table.tex").read_text()


def test_a_row_keeps_its_colour_from_one_protocol_to_the_next():
    for dataset, better, worse in (("first", "wa", "bic"), ("second", "bic", "wa")):
        write_run(f"{dataset}0", 60, better, dataset=dataset)
        write_run(f"{dataset}1", 40, worse, dataset=dataset)
    tables = compare([Path("runs")]).tables
    figures = [next(draw(table, tables[:index]))[1] for index, table in enumerate(tables)]
    first, second = ([line.get_color() for line in figure.axes[0].lines] for figure in figures)
    assert first == second[::-1] != second


def test_a_title_says_which_classes_have_few_images():
    write_run("later", 50, config={"split": {"shots": 5}})
    write_run("all", 50, config={"split": {"shots": 5, "first_shots": 5}})
    endings = {table.title.rpartition(", ")[2] for table in compare([Path("runs")]).tables}
    assert endings == {"5 images of each later class", "5 images of each class"}


def test_a_renamed_row_keeps_its_pretrained_mark_and_one_with_exemplars_is_marked():
    write_run("simplecil", 70, "simplecil", pretrained=True)
    write_run("wa", 60, stored={"bytes": 6_144_000, "exemplars": 2000})
    write("--row=simplecil=SimpleCIL", "--row=wa=WA")
    page = Path("report/paper.md").read_text()
    assert re.findall(r"^\| (Simple.*?|WA.*?) \|", page, re.M) == ["SimpleCIL (pretrained)", "WA ¶"]
    assert "Keeps old images: WA 2,000." in page
