from unittest import mock

import torch

from cil_lightning.engine.step.loss_scale import LossScale
from cil_lightning.ops.process_group import ProcessGroup


def test_an_overflow_halves_the_scale_and_loses_no_gradient():
    weight, idle, scale = torch.nn.Parameter(torch.ones(2)), torch.nn.Parameter(torch.ones(1)), LossScale()
    for factor in (1.0, 300.0):
        loss = (weight.half() * factor).float().sum()
        scale.backward(loss, [weight, idle], torch.Tensor.backward, ProcessGroup())
    # Float16 ends at 65,504, which is between 300 · 2⁷ and 300 · 2⁸.
    assert (weight.grad.tolist(), idle.grad, scale.scale) == ([301, 301], None, 2**7)


def test_a_gradient_that_no_scale_mends_is_passed_on():
    weight = torch.nn.Parameter(torch.zeros(1))
    LossScale().backward(weight.sqrt().sum(), [weight], torch.Tensor.backward, ProcessGroup())
    assert weight.grad.isinf().all()


def test_a_short_task_in_float16_makes_every_update(run):
    step, finite = torch.optim.Adam.step, []

    def watched(optimiser):
        gradients = [one.grad for group in optimiser.param_groups for one in group["params"] if one.grad is not None]
        finite.append(all(one.isfinite().all() for one in gradients))
        step(optimiser)

    with mock.patch.object(torch.optim.Adam, "step", watched):
        run("method=pass", "backbone=resnet8", "trainer.precision=16-mixed", "train.epochs=1", "head.temperature=0.1")
    assert finite == [True] * (3 + 2 + 1)
