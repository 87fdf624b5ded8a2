"""The Debian packages, unpacked but not installed."""

import pytest

from tests.support.commands import output_of
from tests.support.daemon import BIN


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    output_of("cpack", "--config", BIN.parent / "CPackConfig.cmake", "-B", folder)
    return {path.name.partition("_")[0]: path for path in folder.glob("*.deb")}


@pytest.fixture(scope="module")
def usr(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    for package in packages.values():
        output_of("dpkg-deb", "--extract", package, folder)
    return folder / "usr"


def test_apt_could_install_them(packages):
    assert packages.keys() == {"graphd", "graphctl", "libgraphd-dev"}
    output_of("apt-get", "install", "--simulate", *packages.values())
    for name in "graphd", "graphctl":
        assert "libgrpc++" in output_of("dpkg-deb", "--field", packages[name], "Depends")


def test_the_programs_tell_of_themselves(packages, usr):
    for name in "graphd", "graphctl":
        version = output_of("dpkg-deb", "--field", packages[name], "Version")
        assert output_of(usr / "bin" / name, "--version") == f"{name} {version}"
        assert "Example" in output_of(usr / "bin" / name, "--help")


def test_a_program_builds_on_them_and_runs(usr, build_consumer):
    program = build_consumer(f"-DCMAKE_PREFIX_PATH={usr}")
    assert output_of(program, PATH=usr / "bin").startswith("500 ")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("graphctl d", {"describe", "devices", "draw"}),
        ("graphctl draw --s", {"--session", "--session-file", "--signature"}),
        ("graphctl session --d", {"--directory", "--dry-run"}),
        ("graphctl run m", set()),
        ("graphd --insecure --no", {"--no-tensorflow"}),
    ],
)
def test_completion(usr, line, offered):
    script = """
        source "$0"/share/bash-completion/completions/"$1"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _graphd_complete "$0/bin/$1" "${!#}"
        echo "${COMPREPLY[@]}"
    """
    assert set(output_of("bash", "-c", script, usr, *line.split()).split()) == offered


def test_systemd_takes_the_unit_and_finds_it_confined(usr, tmp_path):
    unit = tmp_path / "graphd.service"
    text = (usr / "lib/systemd/system/graphd.service").read_text()
    unit.write_text(text.replace("ExecStart=", f"ExecStart={usr}/bin/"))
    output_of("systemd-analyze", "verify", "--recursive-errors=no", unit)
    output_of("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)
