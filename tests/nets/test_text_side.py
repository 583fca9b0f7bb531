"""A model's text side gives the library's logits, and is stored with the run."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
import torch.nn.functional as F
from PIL import Image

import cil_lightning
from benchmarks.text_model import ANIMALS, text_model
from cil_lightning import Trait
from cil_lightning.cli.commands import classes
from tests.contract import check_exports
from tests.nets.saved_models import backbone_of
from tests.nets.text_models import TEXTS, text_inputs
from tests.plugins.tiny import numbers
from tests.support import command, make_dataset, picture, refusal, results

OWN_MODEL = ("method=zero_shot", "backbone=hf", "backbone.name=model", f"text.classes={TEXTS}")
ENLARGED = ("dataset.image_size=20", "dataset.enlarge=pillow")
IMAGES = torch.rand(5, 3, 8, 8, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("family", ["clip", "siglip"])
def test_predictions_are_the_librarys_and_need_neither_it_nor_the_model(run, monkeypatch, family):
    model, tokenizer = text_model(family, "model")
    folder = run(*OWN_MODEL, "dataset.mean=[0,0,0]", "dataset.std=[1,1,1]")
    tokens = text_inputs(tokenizer, [f"a photo of a {animal}." for animal in ANIMALS[:6]])
    expected = model(input_ids=tokens, pixel_values=IMAGES).logits_per_image.softmax(1)
    shutil.rmtree("model")
    monkeypatch.setitem(sys.modules, "transformers", None)
    torch.testing.assert_close(cil_lightning.load(folder)(IMAGES), expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("beside_timms", [False, True])
def test_a_model_that_open_clip_saved_gives_its_logits(run, beside_timms):
    saved = json.loads(Path(__file__).with_name("open_clip_model.json").read_text())
    text_model("clip", "other")[1].save_pretrained("model")
    weights = {
        key: numbers(key, shape or [1]).reshape(shape) + 2 * (not shape) for key, shape in saved["shapes"].items()
    }
    safetensors.torch.save_file(weights, "model/open_clip_model.safetensors")
    Path("model/open_clip_config.json").write_text(json.dumps(saved["config"]))
    if beside_timms:
        Path("model/config.json").write_text('{"architecture": "vit_base_patch16_clip_224"}')
        Path("model/model.safetensors").touch()
    scores = cil_lightning.load(run(*OWN_MODEL)).scores(numbers("images", (2, 3, 8, 8)) + 0.5)
    torch.testing.assert_close(scores, torch.tensor(saved["logits"]), rtol=1e-4, atol=1e-4)
    saved["config"]["model_cfg"]["text_cfg"]["pool_type"] = "last"
    Path("model/open_clip_config.json").write_text(json.dumps(saved["config"]))
    assert "as it sets pool_type" in refusal(run, *OWN_MODEL)


def test_modules_go_into_a_model_that_pools_by_attention_but_prompts_for_its_class_token_do_not(run):
    text_model("siglip", "model")
    backbone = backbone_of("backbone=hf", "backbone.name=model")
    torch.testing.assert_close(cil_lightning.Transformer(backbone)(IMAGES), backbone(IMAGES))
    assert not cil_lightning.Transformer(backbone)(IMAGES, {"mlp_1": torch.sin}).allclose(backbone(IMAGES), atol=1e-2)
    assert "with a class token" in refusal(run, "method=l2p", *OWN_MODEL[1:3])


def test_small_images_are_enlarged_as_pillow_does_also_in_the_exported_file(run):
    folder = run("method=simplecil", "dataset.fixed_size=true", "dataset.usual_size=8", *ENLARGED)
    network, seen, pixels = cil_lightning.load(folder).network, [], picture(0, 0)
    network.backbones[0].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    network.plain_features(torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255)
    expected = torch.from_numpy(np.array(Image.fromarray(pixels).resize((20, 20), Image.Resampling.BICUBIC)))
    assert (255 * (seen[0] * network.std + network.mean)[0].permute(1, 2, 0) - expected).abs().max() < 1e-3
    check_exports(folder)


def test_siglip_takes_another_size_as_the_library_does():
    model, _ = text_model("siglip", "model")
    images = F.interpolate(IMAGES, size=12)
    expected = model.vision_model(images, interpolate_pos_encoding=True).pooler_output
    found = backbone_of("backbone=hf", "backbone.name=model", "dataset.image_size=12")(images)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5)


def test_a_class_is_the_mean_of_its_templates_and_parts_see_only_the_classes_so_far(run, scripted):
    (model, tokenizer), seen = text_model("clip", "model"), []
    watch = scripted(
        needs=(Trait.CLASS_TEXTS,),
        plan=lambda self, task, plan: seen.append((task.class_names, task.network.texts.embeddings)),
    )
    run(*OWN_MODEL, "text.templates=['A {}.','a small {}']", watch)
    sentences = [form.format(animal) for animal in ANIMALS for form in ("a {}.", "a small {}")]
    each = F.normalize(model.get_text_features(text_inputs(tokenizer, sentences)).pooler_output)
    for (names, embeddings), count in zip(seen, (3, 5, 6), strict=True):
        assert names == [f"class{label}" for label in range(count)]
        torch.testing.assert_close(embeddings, F.normalize(each[::2] + each[1::2])[:count])


def test_renaming_and_extending_keep_the_stored_embeddings(run):
    whole = run("method=zero_shot")
    make_dataset(Path("first"), train=[2] * 4, test=[2] * 4)
    make_dataset(Path("later"), train=[2] * 2, test=[2] * 2, first=4)
    first = run("method=zero_shot", "dataset.root=first", "split.base=4")
    classes.main([str(first), "--rename", "class0=0815", "--out", "renamed"])
    command("extend=renamed", "dataset.root=later", "output_dir=extended")
    assert results("extended")["class_names"][0] == "0815"
    torch.testing.assert_close(cil_lightning.load("extended")(IMAGES), cil_lightning.load(whole)(IMAGES))
    classes.main([str(whole), "--drop", "class1", "--out", "dropped"])
    kept = cil_lightning.load(whole)(IMAGES)[:, [0, 2, 3, 4, 5]]
    torch.testing.assert_close(cil_lightning.load("dropped")(IMAGES), kept / kept.sum(1, keepdim=True))


def test_an_extension_refuses_another_model_in_the_same_folder(run):
    text_model("clip", "model")
    folder = run(*OWN_MODEL)
    text_model("clip", "model", seed=1)
    make_dataset(Path("later"), train=[2], test=[2], first=6)
    assert "not the one that the run began with" in refusal(command, f"extend={folder}", "dataset.root=later")


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("text.classes=null", "only numbers or codes: class0, class1"),
        ("text.templates=[nothing]", "has no {} for"),
        ("text.templates=['a zebra {}']", "cannot read all of 'a zebra ant'"),
        ("text.templates=['a a a a a a a a a {}']", "has 11 tokens"),
        ("text.classes=absent.yaml", "cannot be read as YAML or JSON"),
        ("backbone.pretrained=false", "needs a pretrained CLIP or SigLIP"),
        ("backbone=lenet", "needs a pretrained CLIP or SigLIP"),
    ],
)
def test_what_would_give_meaningless_embeddings_is_refused_before_a_run_begins(run, override, cause):
    named = [f"text.classes={TEXTS}"] * override.startswith("backbone=")
    assert cause in refusal(run, "method=zero_shot", override, *named)
    assert not (run.last / "results.json").exists()


def test_a_model_that_lacks_a_part_of_its_text_side_is_refused(run):
    text_model("clip", "model")
    weights = safetensors.torch.load_file("model/model.safetensors")
    safetensors.torch.save_file(weights, "other.safetensors")
    assert "and not the text tower" in refusal(run, *OWN_MODEL, "backbone.weights=other.safetensors")
    safetensors.torch.save_file({k: v for k, v in weights.items() if "text" not in k}, "partial.safetensors")
    Path("partial.safetensors").replace("model/model.safetensors")
    assert "lacks its text tower's weights" in refusal(run, *OWN_MODEL)
    text_model("clip", "model")
    for file in Path("model").glob("tokenizer*"):
        file.unlink()
    assert "tokenizer" in refusal(run, *OWN_MODEL)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_words_is_stored_with_the_run(run, encoding):
    Path("words.yaml").write_text("".join(f"class{n}: {one}\r\n" for n, one in enumerate(ANIMALS)), encoding=encoding)
    folder = run("method=zero_shot", "text.classes=words.yaml")
    assert results(folder)["classifiers"]["class_names"]["accuracy"][-1] == 100
    assert "class5: fox" in (folder / "config.yaml").read_text()
