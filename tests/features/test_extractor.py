import pytest
import torch

from cil_lightning.data import images
from cil_lightning.features import extractor
from cil_lightning.learner.build import build_learner
from cil_lightning.ops.process_group import ProcessGroup
from tests.support import settings_of


@pytest.mark.parametrize("count", [0, 3, 12, 29])
@pytest.mark.parametrize("batches_at_once", [1, 3])
def test_batches_and_their_order_do_not_depend_on_how_many_are_read_at_once(monkeypatch, count, batches_at_once):
    monkeypatch.setattr(extractor, "inference_batch_size", lambda *_: 4)
    monkeypatch.setattr(images, "BYTES_AT_ONCE", batches_at_once * 4 * 8 * 8 * 3)
    learner, sizes = build_learner(settings_of("method=finetune", "backbone=mlp"), ProcessGroup()), []
    pixels = torch.arange(count, dtype=torch.uint8).view(-1, 1, 1, 1).expand(-1, 8, 8, 3)

    def embed(batch):
        sizes.append(len(batch))
        return batch[:, 0, 0, :1]

    features = learner.extractor.map(learner.network, images.Images.of(pixels, torch.zeros(count)), embed)
    assert features[:, 0].tolist() == list(range(count))
    assert sizes == [min(4, count - start) for start in range(0, count, 4)]
