"""Runs tests/client/mishaps_test.cc."""

import pytest


def test_cuts(mishaps):
    mishaps.befall_cpp("cuts")
    assert mishaps.proxy.cuts > 10


def test_a_stop(mishaps):
    mishaps.befall_cpp("a run goes on*")
    assert mishaps.proxy.saw_cancel_requests


@pytest.mark.parametrize("test", ["restarts", "crashes", "the wait for*"])
def test_mishap(mishaps, test):
    mishaps.befall_cpp(test)
