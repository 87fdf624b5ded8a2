"""The package as it is distributed."""

import subprocess
import sys
import tarfile
import zipfile

from tests.support.python_package import PROJECT


def build(project, target, folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "-d", folder]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    (archive,) = folder.iterdir()
    return archive


def test_a_wheel_from_the_sdist_works(tmp_path, python, monkeypatch):
    with tarfile.open(build(PROJECT, "sdist", tmp_path / "sdist")) as sdist:
        assert not any(name.endswith(".binpb") for name in sdist.getnames())
        sdist.extraction_filter = getattr(tarfile, "data_filter", None)
        sdist.extractall(tmp_path / "source")
    (project,) = (tmp_path / "source").iterdir()
    wheel = build(project, "wheel", tmp_path / "wheel")
    assert wheel.name.endswith("py3-none-any.whl")
    with zipfile.ZipFile(wheel) as files:
        assert {"graphd/py.typed", "graphd/v1/master_pb2.pyi"} <= set(files.namelist())
    monkeypatch.setenv("PYTHONPATH", str(wheel))
    program = """
        import graphd
        with graphd.Session() as s:
            print(graphd.__file__, s.run(s.constant(6) * 7))
    """
    assert python(program) == [str(wheel / "graphd/__init__.py"), "42"]
