"""The onnx package's own cases for single ops: each is answered rightly or refused."""

import pytest

from tests.support.daemon import ROOT
from tests.support.onnx_node_cases import is_plain, load_cases, run_cases, support_table

LEAST_SHARE = 0.9


@pytest.fixture(scope="module")
def outcomes(stub):
    return run_cases(stub, load_cases())


def test_no_answer_is_wrong(outcomes):
    assert outcomes.wrong == {}


def test_most_plain_cases_pass(outcomes):
    passed, refused = (sum(map(is_plain, cases)) for cases in (outcomes.passed, outcomes.refused))
    assert passed >= LEAST_SHARE * (passed + refused + len(outcomes.wrong))


def test_the_support_table_is_current(stub, outcomes):
    assert support_table(stub, outcomes) == (ROOT / "docs/onnx-ops.md").read_text()
