"""Mishaps that take their time."""

import pytest

import graphd
from tests.support.graphctl import succeed
from tests.support.mishaps import Mishaps


def test_a_silent_connection_is_replaced(mishaps):
    with graphd.Session(mishaps.address) as s:
        count = s.variable(0)
        mishaps.proxy.go_silent()
        assert s.run(count.read(after=[count.assign_add(1)])) == 1


def test_a_silent_connection_is_replaced_in_cpp(mishaps):
    mishaps.befall_cpp("silence")
    assert mishaps.proxy.connections == 2


@pytest.mark.parametrize("seed", range(1, 6))
def test_cuts_under_tls(tmp_path, seed):
    succeed("credentials", tmp_path)
    with Mishaps(tmp_path, f"--credentials={tmp_path}/daemon", seed=seed) as mishaps:
        mishaps.proxy.allowance = 4000
        mishaps.befall_cpp("cuts", GRAPHD_CREDENTIALS=f"{tmp_path}/tenants/default")
        assert mishaps.proxy.cuts > 10
