import shutil

import pytest

from tests.support.commands import output_of
from tests.support.daemon import BIN, ROOT


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The URL of a repository with the working tree's files."""
    folder = tmp_path_factory.mktemp("repository")
    for name in output_of("git", "ls-files", "-coz", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]:
        output_of(*git, *command)
    return folder.as_uri()


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Installed in one place and moved to another."""
    folder = tmp_path_factory.mktemp("installed")
    output_of("cmake", "--install", BIN.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "second")


@pytest.fixture(scope="session")
def build_consumer(tmp_path_factory):
    def build(*flags):
        folder = tmp_path_factory.mktemp("consumer")
        shutil.copytree(ROOT / "tests/shipping/consumer", folder, dirs_exist_ok=True)
        output_of("cmake", "-GNinja", "-Bbuild", *flags, cwd=folder)
        output_of("cmake", "--build", "build", "-j2", cwd=folder)
        return folder / "build/handle"

    return build


@pytest.fixture(scope="session")
def consumer(build_consumer, prefix):
    return build_consumer(f"-DCMAKE_PREFIX_PATH={prefix}")
