"""The client libraries, as a project outside the checkout gets them."""

import re
import sys

import pytest

from tests.support.commands import output_of
from tests.support.daemon import ROOT


def test_find_package(consumer, prefix):
    assert output_of(consumer, PATH=prefix / "bin").startswith("500 ")


def test_fetch_content_builds_no_runtime(build_consumer, repository, daemon):
    program = build_consumer(f"-DGRAPHD_URL={repository}")
    assert output_of(program, GRAPHD_TARGET=daemon.address).startswith("500 ")
    built = {path.stem.removeprefix("libgraphd_") for path in program.parent.rglob("*.a")}
    assert built == {"client", "wire", "proto", "core"}


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_pip(source, repository, daemon, tmp_path):
    requirement = f"git+{repository}#subdirectory=client/python"
    if source != "git":
        hatchling = [sys.executable, "-m", "hatchling", "build", "--target", source]
        output_of(*hatchling, "-d", tmp_path / "dist", cwd=ROOT / "client/python")
        (requirement,) = (tmp_path / "dist").iterdir()
    output_of(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    output_of(*pip, "install", "--no-compile", requirement, PYTHONPATH="")
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    program = example.replace("127.0.0.1:7470", daemon.address)
    assert output_of(python, "-I", "-c", program, cwd=tmp_path) == "500\n"
