"""Runs tests/client/mishaps_test.cc."""

import pytest


def test_cuts(mishaps):
    mishaps.befall_cpp("cuts")
    assert mishaps.proxy.cuts > 10


@pytest.mark.parametrize("test", ["a run goes on*", "restarts", "crashes", "the wait for*"])
def test_mishap(mishaps, test):
    mishaps.befall_cpp(test)
