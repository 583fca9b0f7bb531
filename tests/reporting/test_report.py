import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cil_lightning.cli.commands import report
from cil_lightning.reporting.comparison import compare
from cil_lightning.reporting.figures.curves import draw
from cil_lightning.reporting.grids import latex_file, markdown_file
from cil_lightning.reporting.tables import grid
from tests.reporting.made_up_runs import write_run
from tests.support import refusal


def markdown_text(comparison):
    return markdown_file(map(grid, comparison.tables))


def latex_text(comparison):
    return latex_file(map(grid, comparison.tables))


def labels():
    return [row.label for row in compare([Path("runs")]).tables[0].rows]


def test_means_and_deviations_worked_out_by_hand():
    for seed, last in enumerate([40, 50, 60]):
        write_run(f"wa{seed}", last, seed=seed, config={"origin": {"published": {"last": 52.3}}})
    write_run("bic", 70, "bic")
    report.main(["runs", "runs/bic", "--out", "out"])
    bic, wa = csv.DictReader(Path("out/table.csv").read_text().splitlines())
    expected = {"n": 3, "last_accuracy_mean": 50, "last_accuracy_std": 10, "average_accuracy_mean": 70}
    expected |= {"average_accuracy_std": 5, "forgetting_mean": 40, "minutes_mean": 1.5, "published_last_accuracy": 52.3}
    assert {key: float(wa[key]) for key in expected} == expected
    assert (bic["n"], bic["last_accuracy_std"]) == ("1", "")
    assert r"bic & 1 & \textbf{70.00} & \textbf{80.00} & \textbf{20.00}" in Path("out/table.tex").read_text()
    assert "| wa | 3 | 50.00 ± 10.00 |" in Path("out/table.md").read_text()
    assert all(f"<td>{last}.00</td>" in Path("out/index.html").read_text() for last in (40, 50, 60))


def test_further_metrics_worked_out_by_hand():
    """These runs are as the first release stored them, but for one."""
    sizes = {"parameters": 250_000, "stored": {"bytes": 500_000}}
    write_run("joint0", 80, "joint", config={"method": {"plugins": {"joint": {}}}}, **sizes)
    write_run("joint1", 70, "joint", seed=1, config={"method": {"plugins": {"joint": {}}}}, **sizes)
    write_run("paired", 60, "paired", seed=1, **sizes)
    write_run("unpaired", 50, "unpaired", seed=2)
    write_run("reordered", 40, "reordered", class_order=[1, 0], class_names=["b", "a"])
    write_run("larger", 35, "larger", config={"backbone": {"kind": "resnet18"}})
    file = write_run("recent", 30, "recent", trainable_parameters=[9, 7]) / "results.json"
    content = json.loads(file.read_text())
    content["classifiers"]["head"] |= {"task_aware_accuracy": [90, 85], "calibration_error": [1, 12]}
    file.write_text(json.dumps(content))
    report.main(["runs", "--out", "out"])
    rows = list(csv.DictReader(Path("out/table.csv").read_text().splitlines()))
    assert [row["intransigence_mean"] for row in rows] == ["0.0", "10.0", "25.0", "", "", "50.0"]
    assert [row["total_bytes_mean"] for row in rows[:3]] == ["", "1500000.0", ""]
    markdown = Path("out/metrics.md").read_text("utf-8")
    assert "| paired | 1 | **-30.00** | – | – | **10.00** | – | 1.5 MB |" in markdown
    assert "| recent | 1 | -60.00 | **85.00** | **12.00** | 50.00 | 7 | – |" in markdown
    assert "Intransigence" in Path("out/index.html").read_text("utf-8") and Path("out/memory.pdf").exists()


def test_a_row_with_warnings_is_marked_in_every_form():
    warning = {"kind": "chance_accuracy", "task": 2, "message": "At chance on <b>."}
    write_run("a", 50, warnings=[warning])
    write_run("b", 60, seed=1, warnings=[])
    write_run("c", 70, "bic")
    report.main(["runs", "--out", "out"])
    note = "wa: warnings in 1 of 2 runs (chance accuracy)."
    markdown, latex, page = (Path("out", name).read_text("utf-8") for name in ("table.md", "table.tex", "index.html"))
    assert "| wa † | 2 |" in markdown and "| bic | 1 |" in markdown and f"† {note}" in markdown
    assert r"wa \dag{} & 2" in latex and rf"\dag{{}} {note}" in latex
    assert note in page and "Task 2: At chance on &lt;b&gt;." in page
    rows = csv.DictReader(Path("out/table.csv").read_text().splitlines())
    assert [(row["method"], row["warnings"]) for row in rows] == [("bic", ""), ("wa", "chance_accuracy")]


def test_rows_are_named_by_what_really_differs():
    def config(contrast, root="x"):
        plugins = {"rotations": {}} | ({"contrast": {"weight": contrast}} if contrast else {})
        return {"method": {"plugins": plugins}, "dataset": {"root": root}, "train": {"lr": 1}}

    write_run("a", 60, "own", config=config(0.1))
    write_run("b", 60, "own", seed=1, config=config(0.1, root="elsewhere"))
    write_run("c", 50, "own", config=config(0.3))
    write_run("d", 40, "own", config=config(None))
    write_run("e", 30, "wa", config={"train": {"lr": 2}}, pretrained=True)
    assert labels() == ["own contrast.weight=0.1", "own contrast.weight=0.3", "own without contrast", "wa (pretrained)"]


def test_protocols_stay_apart_and_copies_count_once():
    shutil.copytree(write_run("a", 50), "runs/copy")
    write_run("b", 60, seed=1, task_sizes=[2, 1], class_order=[0, 1, 2], class_names=list("abc"))
    write_run("c", 70, seed=2, scored_on="validation")
    write_run("d", 80, seed=3, dataset="other")
    assert [[len(row.runs) for row in table.rows] for table in compare([Path("runs")]).tables] == [[1]] * 4


def test_bad_runs_are_named_and_left_out():
    write_run("failed", 1, status="failed", error="no luck")
    write_run("running", 1, status="running")
    write_run("newer", 1, format_version=9)
    write_run("short", 1, task_sizes=[1, 1, 1])
    write_run("typed", 1, seed="one")
    (write_run("cut", 1) / "results.json").write_text('{"format_version": 1, "sta')
    assert "no finished run" in refusal(report.main, ["runs"])
    write_run("good", 50)
    left_out = {path.name: reason for path, reason in compare([Path("runs")]).left_out}
    assert sorted(left_out) == ["cut", "failed", "newer", "running", "short", "typed"]
    assert left_out["failed"] == "failed: no luck" and labels() == ["wa"]


def test_names_stay_text_in_every_format():
    for last, name in enumerate(["a_b & <c>", "=1+1", "[x] $\\frac$ | 100%"]):
        write_run(str(last), last, name)
    report.main(["runs"])
    comparison = compare([Path("runs")])
    assert r"a\_b \& \textless{}c\textgreater{} &" in latex_text(comparison)
    assert r"{[}x] \$\textbackslash{}frac\$ \textbar{} 100\% &" in latex_text(comparison)
    assert r"| a\_b &amp; &lt;c&gt; |" in markdown_text(comparison) and r"\| 100% |" in markdown_text(comparison)
    assert [row["method"] for row in csv.DictReader(Path("report/table.csv").read_text().splitlines())][1:] == [
        "'=1+1",
        "a_b & <c>",
    ]
    page = Path("report/index.html").read_text()
    assert "a_b &amp; &lt;c&gt;" in page and "<c>" not in page


@pytest.mark.slow
def test_real_runs_give_every_figure_without_torch(run):
    sweep = run("-m", "method=wa,finetune", "seed=0,1")
    check = "import sys; from cil_lightning import report; report.main(sys.argv[1:]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", check, sweep], check=True)
    names = ["accuracy", "accuracy_matrix", "compute", "confusion", "correction", "forgetting", "inference", "memory"]
    for suffix in ("pdf", "png"):
        assert sorted(file.stem for file in Path("report").glob(f"*.{suffix}")) == names
    page = Path("report/index.html").read_text()
    assert page.count('src="data:image/png') == page.count("src=") == 8
    assert page.count("python -m cil_lightning") == 4
    assert sorted((row.label, len(row.runs)) for row in compare([sweep]).tables[0].rows) == [("finetune", 2), ("wa", 2)]
    provenance = json.loads((sweep / "0/provenance.json").read_text())
    assert "method=wa seed=0" in provenance["command"] and provenance["versions"]["torch"].startswith("2.")


def test_a_legend_of_long_labels_stays_within_its_figure():
    for row in range(12):
        write_run(str(row), 40 + row, method=f"method {row} " + "with a long name " * 5)
    _, figure = next(draw(compare([Path("runs")]).tables[0]))
    figure.draw_without_rendering()
    assert figure.legends[0].get_window_extent().y0 >= 0


def test_a_missing_folder_is_named():
    assert "nowhere is not a folder" in refusal(report.main, ["nowhere"])
