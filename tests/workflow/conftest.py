import pytest

from tests.support.workflows import Project


@pytest.fixture
def project(tmp_path, daemon):
    return Project(tmp_path / "project", daemon.address)
