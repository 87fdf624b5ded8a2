import pytest

from tests.restarts.conftest import folder  # noqa: F401
from tests.support.cluster import Cluster
from tests.support.raw_client import Session


@pytest.fixture(scope="session")
def cluster():
    with Cluster(2) as cluster:
        yield cluster


@pytest.fixture
def session(cluster):
    with Session(cluster.stub) as session:
        yield session


@pytest.fixture
def target(cluster):
    return f"grpc://{cluster.address}"
