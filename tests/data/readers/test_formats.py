import hashlib
import io
import json
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from PIL import Image

from cil_lightning.common.errors import UserError
from cil_lightning.data import cache
from cil_lightning.data.images import Images
from cil_lightning.data.readers.parquet import read_parquet
from cil_lightning.scenarios.building import build_scenario
from cil_lightning.scenarios.old_images import OldImages
from tests.support import make_dataset, picture, settings_of

CUSTOM = ("dataset=custom", "method=finetune", "dataset.image_size=8")


def load(root, *overrides):
    return build_scenario(settings_of(*overrides, f"dataset.root='{root}'", "split.order=null", "split.base=2"))


def write_cifar(root, name):
    folder, label, meta, batches = {
        "cifar10": (
            "cifar-10-batches-py",
            "label",
            "batches.meta",
            ["test_batch", *(f"data_batch_{n}" for n in "12345")],
        ),
        "cifar100": ("cifar-100-python", "fine_label", "meta", ["test", "train"]),
    }[name]
    (root / folder).mkdir(parents=True)
    (root / folder / meta).write_bytes(pickle.dumps({f"{label}_names": ["apple", "bear"]}, 2))
    data = np.stack([picture(label, 0, 32).transpose(2, 0, 1).ravel() for label in (1, 0)])
    for batch in batches:
        (root / folder / batch).write_bytes(pickle.dumps({"data": data, f"{label}s": [1, 0]}, 2))
    return root / folder


@pytest.mark.parametrize(("name", "images"), [("cifar10", 10), ("cifar100", 2)])
def test_official_cifar(tmp_path, name, images):
    write_cifar(tmp_path, name)
    data = load(tmp_path, f"dataset={name}", "dataset.download=false")
    assert (data.class_names, len(data.train[0])) == (["apple", "bear"], images)
    np.testing.assert_array_equal(data.test[0].pixels(), [picture(0, 0, 32), picture(1, 0, 32)])


def test_a_cifar_pickle_cannot_call_anything(tmp_path):
    (write_cifar(tmp_path, "cifar100") / "meta").write_bytes(pickle.dumps(print))
    with pytest.raises(UserError, match="not a CIFAR batch"):
        load(tmp_path, "dataset=cifar100", "dataset.download=false")


@pytest.fixture
def served(tmp_path):
    folder = write_cifar(tmp_path / "publisher", "cifar100")
    archive = shutil.make_archive(str(folder), "gztar", folder.parent, folder.name)
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder.parent)) as server,
        open(archive, "rb") as file,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield (
            f"http://127.0.0.1:{server.server_port}/{folder.name}.tar.gz",
            hashlib.md5(file.read()).hexdigest(),
            requests,
        )
        server.shutdown()


def test_a_download_happens_once_for_all_ranks(tmp_path, served):
    url, md5, requests = served
    settings = settings_of("dataset=cifar100", f"dataset.url={url}", f"dataset.md5='{md5}'", "split.base=2")
    with ThreadPoolExecutor(3) as ranks:
        assert [len(data.train[0]) for data in ranks.map(build_scenario, [settings] * 3)] == [2, 2, 2]
    assert len(requests) == 1


@pytest.mark.parametrize(("suffix", "message"), [("", "checksum"), (".gone", "could not be downloaded")])
def test_a_bad_download_leaves_nothing(tmp_path, served, suffix, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path / "data", "dataset=cifar100", f"dataset.url={served[0]}{suffix}")
    assert not [path for path in (tmp_path / "data").iterdir() if path.is_dir()]


@pytest.mark.parametrize("below", ["", "tiny-imagenet-200"])
def test_tiny_imagenet_from_its_folder_or_the_parent(tmp_path, below):
    root = tmp_path / "tiny-imagenet-200"
    for name in ("train/n01/images/a", "train/n02/images/b", "val/images/val_0", "val/images/val_1", "test/images/x"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (64, 64), 200 * name.endswith("val_0")).save(root / f"{name}.JPEG")
    (root / "val/val_annotations.txt").write_text("\ufeffval_0.JPEG\tn02\t0\t1\r\nval_1.JPEG\tn01\t0\t1\r\n\r\n")
    data = load(tmp_path / below, "dataset=tinyimagenet", "dataset.download=false")
    assert (data.class_names, data.test[0].pixels()[:, 0, 0, 0].tolist()) == (["n01", "n02"], [0, 200])


@pytest.mark.parametrize(("name", "size"), [("imagenet_subset", 256), ("group_imagenet", 64)])
def test_imagenet_reads_only_its_classes_from_the_users_copy(tmp_path, name, size):
    with pytest.raises(UserError, match="train/<wnid>"):
        load(tmp_path, f"dataset={name}")
    wnids = settings_of(f"dataset={name}").dataset.classes
    for folder in (tmp_path / split / wnid for split in ("train", "val") for wnid in [*wnids, "n0"]):
        folder.mkdir(parents=True)
        Image.new("RGB", (12, 9)).save(folder / "a.JPEG")
    data = load(tmp_path, f"dataset={name}")
    assert (len(data.class_names), data.class_names, data.train[0].shape) == (100, sorted(wnids), (2, size, size, 3))


@pytest.mark.parametrize("labels_as", ["indices", "strings"])
def test_parquet_gives_what_folders_give(tmp_path, shapes, labels_as):
    names = [f"class{label}" for label in reversed(range(6))]
    for split, stem in (("train", "train-00000-of-00001"), ("test", "validation")):
        files = sorted((shapes / split).glob("*/*.png"))
        labels = [names.index(file.parent.name) if labels_as == "indices" else file.parent.name for file in files]
        table = pa.table({"image": [{"bytes": file.read_bytes(), "path": None} for file in files], "label": labels})
        if labels_as == "indices":
            table = table.replace_schema_metadata(
                {"huggingface": json.dumps({"info": {"features": {"label": {"names": names}}}})}
            )
        pq.write_table(table, tmp_path / f"{stem}.parquet")
    assert load(tmp_path, *CUSTOM, "dataset.format=parquet").fingerprint == load(shapes, *CUSTOM).fingerprint


def test_a_parquet_file_is_never_held_in_memory_whole(tmp_path):
    random, rows, size = np.random.default_rng(0), 8000, 4000
    table = pa.table({"img": [random.bytes(size) for _ in range(rows)], "label": ["a"] * rows})
    pq.write_table(table, tmp_path / "train.parquet", use_dictionary=False, write_batch_size=100)
    listing = read_parquet(tmp_path, [tmp_path / "train.parquet"], settings_of(*CUSTOM).dataset)[0].listing
    before = pa.total_allocated_bytes()
    assert max(pa.total_allocated_bytes() for _ in listing.pictures()) - before < rows * size / 3


def test_a_messy_copy_gives_what_the_clean_one_gives(tmp_path, shapes):
    messy = shutil.copytree(shapes, tmp_path / "mes données (1)")
    (messy / "test").rename(messy / "Val")
    for index, file in enumerate(sorted(messy.rglob("*.png"))):
        Image.open(io.BytesIO(file.read_bytes())).save(file.with_suffix([".PNG", ".bmp", ".Tiff"][index % 3]))
        file.unlink()
    for litter in (
        ".DS_Store",
        "train/class0/._000.png",
        "train/class0/notes.txt",
        "train/.hidden/a.png",
        "train/__MACOSX/a.png",
    ):
        (messy / litter).parent.mkdir(exist_ok=True)
        (messy / litter).write_bytes(b"litter")
    assert load(messy, *CUSTOM).fingerprint == load(shapes, *CUSTOM).fingerprint


def test_the_cache_is_reused_until_a_file_changes(tmp_path, monkeypatch):
    root = make_dataset(tmp_path / "data", [2, 2], [1, 1])
    options = (*CUSTOM, f"cache_dir={tmp_path / 'cache'}")
    before = load(root, *options).fingerprint
    with monkeypatch.context() as patch:
        patch.setattr(cache, "Decoder", None)
        assert load(root, *options).fingerprint == before
    Image.fromarray(picture(7, 7)).save(root / "train/class0/000.png")
    np.testing.assert_array_equal(load(root, *options).train[0].pixels()[0], picture(7, 7))
    assert len(list((tmp_path / "cache").glob("*.u8"))) == 2


def test_unreadable_images_are_all_named_or_skipped(tmp_path):
    root = make_dataset(tmp_path / "data", [2, 2], [1, 1])
    (root / "train/class0/empty.jpg").touch()
    (root / "test/class1/cut.png").write_bytes((root / "test/class1/000.png").read_bytes()[:80])
    with pytest.raises(UserError, match=r"(?s)empty\.jpg.*cut\.png.*skip_unreadable"):
        load(root, *CUSTOM)
    data = load(root, *CUSTOM, "dataset.skip_unreadable=true")
    assert (len(data.train[0]), len(data.test[0])) == (4, 2)


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [([2, 0, 2], [1, 1, 1], "no images: .*class1"), ([2, 2], [1, 1, 1], "no training images: class2")],
)
def test_a_class_without_training_images_is_named(tmp_path, train, test, message):
    with pytest.raises(UserError, match=message):
        load(make_dataset(tmp_path / "data", train, test), *CUSTOM)


def test_an_earlier_folder_with_a_damaged_picture_is_decoded_once(tmp_path, monkeypatch):
    root = make_dataset(tmp_path / "data", [2, 2], [2, 1])
    (root / "test/class0/000.png").write_bytes(b"damaged")
    options = settings_of("dataset=custom", "method=finetune", "dataset.image_size=8", f"dataset.root={root}").dataset
    for _ in range(2):
        old = OldImages(Images.of(np.zeros((0, 8, 8, 3), "u1"), torch.zeros(0)), None, [options], tmp_path / "cache")
        assert len(old.read(options)[0].unreadable) == 1
        monkeypatch.setattr(cache, "Decoder", None)
