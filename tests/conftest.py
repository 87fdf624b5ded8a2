import pytest

from tests.support.daemon import Daemon
from tests.support.protocol import Stub
from tests.support.python_package import use_source_tree
from tests.support.raw_client import Session

use_source_tree()


@pytest.fixture(scope="session")
def daemon():
    with Daemon("--devices=cpu:2", "--memory-limit=8GiB") as daemon:
        yield daemon


@pytest.fixture(scope="session")
def stub(daemon):
    return Stub(daemon.address)


@pytest.fixture
def session(stub):
    with Session(stub) as session:
        yield session


@pytest.fixture
def unoptimised(stub):
    with Session(stub, disabled_passes=["all"]) as session:
        yield session


@pytest.fixture
def s(daemon):
    """A session of the Python package."""
    import graphd

    with graphd.Session(daemon.address) as session:
        yield session
