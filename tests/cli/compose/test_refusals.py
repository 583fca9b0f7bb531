import pytest

from tests.support import command, refusal, results


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["method=icrl"], "Did you mean 'icarl'"),
        (["train.epoch=3"], "Did you mean 'train.epochs'"),
        (["methd=wa"], "Did you mean 'method'"),
        (["trainer.max_epochs=3"], "train.epochs"),
        (["+trainer.devcies=2"], "Did you mean 'devices'"),
        (["+method.plugins.contrast.wieght=2"], "Did you mean 'weight'"),
        (["method=drift_gaussian", "classifiers.gaussian.follow=false"], "+classifiers.gaussian.follow="),
        (["+method.plugins.replya={}"], "Did you mean 'replay'"),
        (["method.plugins.contrast.weight=-1"], "method.plugins.contrast.weight=-1"),
        (["method.without=[contrst]"], "Did you mean 'contrast'"),
        (["train.epochs=many"], "train.epochs='many'"),
        (["train.lr=nan"], "train.lr"),
        (["train.lr=(1"], "not a valid key=value"),
        (["seed=0,1"], "Add -m"),
        (["dataset.root=nowhere"], "does not exist"),
        (["dataset.root=."], "no class folders"),
        (["dataset.root=null"], "needs dataset.root"),
        (["dataset=tinyimagenet", "dataset.download=false"], "official layout"),
        (["dataset.format=parquet"], "no training files"),
        (["dataset.image_size=2"], "4 to 128 pixels"),
        (["split.base=7"], "only 6 classes"),
        (["split.increment=0"], "split.increment"),
        (["method=derpp", "memory.size=1000000000000"], "lower memory.size"),
        (["method=podnet", "++head.proxies=100000000"], "lower head.proxies"),
        (["train.epochs=1000000000"], "limit of 100,000 epochs"),
        (["dataset.image_size=6000"], "The limit is 2,048"),
        (["seed=true"], "seed takes a number"),
        (["split.shots=true"], "split.shots takes a number"),
        (["method.plugins.contrast.weight=true"], "contrast.weight takes a number"),
        (["split.order=[0,0,1]"], "more than once"),
        (["split.order=[clas1]"], "Did you mean 'class1'"),
        (["trainer.accelerator=gpu", "trainer.devices=4"], "this machine has 0"),
        (["trainer.devices=5"], "train.batch_size=10"),
        (["trainer.num_nodes=2"], "torchrun"),
        (["trainer.precision=16-true"], "bf16-mixed"),
        (["method=wa", "memory.size=5"], "leaves no exemplar"),
        (["method=wa", "memory.per_class=2"], "both set"),
        (["method=bic", "memory.size=6"], "memory.size=10"),
        (["method=icarl", "memory.size=0"], "memory.size above 0"),
        (["method=smote", "memory.size=0"], "memory is empty"),
        (["+method.plugins.post_scaling={}"], "Add the plugin joint or replay"),
        (["+method.plugins.expansion={}"], "cannot work with"),
        (["method=ewc", "+method.plugins.learned_drift={}"], "learned_drift would change nothing"),
        (["method=icarl", "+method.plugins.weighted_drift={}"], "weighted_drift would change nothing"),
        (["method=ewc", "head.keep_old_rows=false"], "fixed_old_rows would hold them there"),
        (["method=replay", "+method.plugins.margin_ranking={}"], "Set head.kind to cosine"),
        (["method=DER++"], "Did you mean 'derpp'"),
        (["train.epochs=0"], "untrained"),
        (["train.first_epochs=0", "split.max_tasks=1"], "train.first_epochs=0 leaves the head untrained"),
        (
            ["method=fecam", "classifiers.head={}", "headline=head"],
            "train_head=false leaves the head untrained",
        ),
        (["method=der", "train.epochs=0", "headline=nearest_mean"], "expansion changes the backbone"),
        (["method=gdumb", "train.epochs=0", "headline=nearest_mean"], "reset changes the backbone"),
        (["split.order=[2]", "split.base=1"], "one class, 'class2'"),
        (["split.base=1", "split.max_tasks=1"], "one class"),
        (["split.increment=[2,2]"], "needs 7 classes"),
        (["split.increment=[2,0]"], "split.increment"),
        (["dataset.grey_range=[9,1]"], "dataset.grey_range"),
        (["method=der", "+classifiers.fecam={}"], "classifier fecam cannot work with the plugin expansion"),
        (["headline=gausian"], "Did you mean 'gaussian'"),
        (["headline=head", "classifiers.head=null", "+classifiers.gaussian={}"], "not among the classifiers"),
        (["backbone=timm", "backbone.name=resnet18.a1_in1"], "Did you mean 'resnet18.a1_in1k'"),
        (["extend=nowhere"], "not a run folder"),
        (["resume=elsewhere"], "own folder"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(run, capsys, overrides, message):
    assert message in refusal(run, *overrides)
    assert "Error executing job" not in capsys.readouterr().err
    assert not run.last.exists()


def test_a_selection_rule_that_a_reservoir_ignores_is_announced(run, capsys):
    run("method=derpp", "memory.selection=herding", "dry_run=true")
    assert capsys.readouterr().err.count("memory.selection does not apply") == 1


def test_a_folder_that_holds_a_run_is_never_overwritten(run):
    folder = run("method=replay", "memory.size=0")
    before = results(folder)
    assert "already holds a run" in refusal(command, *run.arguments(), f"output_dir={folder}")
    assert results(folder) == before


@pytest.mark.parametrize("content", [b"method:\n\tname: mine\n", "method: {name: é}".encode("latin-1")])
def test_a_method_file_that_is_not_yaml_gets_one_line(run, tmp_path, content):
    (tmp_path / "mine/method").mkdir(parents=True)
    (tmp_path / "mine/method/mine.yaml").write_bytes(b"# @package _global_\n" + content)
    message = refusal(run, "--config-dir", "mine", "method=mine")
    assert "mine.yaml is not YAML in UTF-8, indented with spaces" in message and "\n" not in message
