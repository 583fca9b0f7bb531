"""`make test` leaves out the tests that are marked thorough, and `make test-thorough` runs those alone."""

import pytest

# Between them they have later stages, a reservoir, a growing network, a wrapped backbone, drift and extra outputs.
BY_MECHANISM = ("eeil", "derpp", "der", "l2p", "ldc", "fcs", "frozen")


def thorough(*values):
    return pytest.param(*values, marks=pytest.mark.thorough)


def tiered(methods, usual=BY_MECHANISM):
    return [method if method in usual else thorough(method) for method in methods]
