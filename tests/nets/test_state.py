"""Where a part's plain tensors go when a checkpoint is loaded on a GPU."""

import pytest
import torch

from cil_lightning import Plugin
from cil_lightning.classifiers.analytic import Analytic
from cil_lightning.nets.state import Attributes
from cil_lightning.plugins.penalties.sensitivity import FisherPenalty
from tests.pretend_gpu import CARD, HOST, on_card, pretend_gpu


class Users(Plugin):
    host_tensors = ("declared",)

    def __init__(self):
        super().__init__()
        self.begun_on_host = torch.zeros(0)


def moved(part, state):
    with pretend_gpu():
        Attributes(part).load(state, CARD)
    return {name for name in state["values"] if on_card(getattr(part, name)[0])}


def saved(device, **places):
    attributes = Attributes(part := Users())
    with pretend_gpu():
        vars(part).update({name: [torch.ones(2, device=place)] for name, place in places.items()})
        return attributes.state(device)


def test_from_a_cpu_all_moves_but_what_the_part_keeps_on_the_host():
    assert moved(Users(), saved(HOST, declared=HOST, begun_on_host=HOST, anchors=HOST)) == {"anchors"}


@pytest.mark.parametrize("place", [CARD, HOST])
def test_from_a_gpu_each_tensor_returns_to_its_place_without_a_declaration(place):
    state = saved(CARD, undeclared=HOST, begun_on_host=place)
    assert moved(Users(), state) == ({"begun_on_host"} if place == CARD else set())


def test_from_a_cpu_the_built_in_parts_keep_only_their_largest_sums_on_the_host():
    def state(name):
        return {"values": {name: [torch.ones(2)]}, "on_device": [], "from_cpu": True}

    assert moved(FisherPenalty(), state("importance")) == {"importance"} and not moved(Analytic(), state("sums"))
