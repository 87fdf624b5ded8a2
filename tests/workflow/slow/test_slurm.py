"""The scheduler `slurm`, against a real Slurm."""

import re
from pathlib import Path

import pytest

from tests.support.atoms import argon
from tests.support.slurm import running_slurm
from tests.support.waiting import wait_until
from tests.support.workflows import FAILED, PENDING, Project, simulation

MD = {"task": "md", "ensemble": "nvt", "velocity_seed": 1, "steps": 50, "dump_period": 10}
SLURM = {"backend": "slurm", "partition": "debug", "time": "0:10:00", "cpus-per-task": 1}


@pytest.fixture(scope="module")
def slurm():
    with running_slurm() as slurm:
        yield slurm


@pytest.fixture
def project(tmp_path, slurm):
    project = Project(tmp_path / "it's $(a) folder")
    project.environment |= slurm.environment
    yield project
    slurm.cancel_all()


def trajectory(project, *where):
    return (project.candidate(*where) / "traj.xyz").read_bytes()


def test_slurm_listens_on_loopback_only(slurm):
    tables = Path("/proc/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    listening = {row[1] for row in rows if row[3] == "0A" and int(row[1][-4:], 16) in slurm.ports}
    assert listening == {f"0100007F:{port:04X}" for port in slurm.ports}


def test_batches_are_submitted_once_and_give_the_local_results(project, slurm, tmp_path):
    driver, structures = MD | {"temp": [20, 40]}, [argon(1, seed=seed) for seed in range(3)]
    project.write(simulation(driver, scheduler=SLURM | {"hold": True}, batchsize=2), structures)
    assert project.run(status=PENDING).count("submitted job") == 4
    assert "submitted" not in project.run(status=PENDING)
    names = [re.fullmatch(r"[0-9a-f-]{36}-group-(\d)", name)[1] for name in slurm.jobs()]
    assert sorted(names) == ["0", "0", "1", "1"]

    slurm("scontrol", "release", ",".join(slurm.jobs("%i")))
    assert "submitted" not in project.run("--timewait", "0.5")
    local = Project(tmp_path / "local").write(simulation(driver), structures)
    local.run()
    for where in [(worker, structure) for worker in range(2) for structure in range(3)]:
        assert trajectory(project, *where) == trajectory(local, *where)


def test_a_cancelled_job_is_submitted_again_and_resumes(project, slurm, tmp_path):
    driver = MD | {"steps": 30_000, "dump_period": 500}
    project.write(simulation(driver, scheduler=SLURM), argon()).run(status=PENDING)
    table = project.candidate() / "thermo.out"
    wait_until(lambda: table.exists() and table.read_text().count("\n") > 3)
    slurm.cancel_all()
    assert "left unfinished" in project.run("--timewait", "0.5")
    logs = "".join(path.read_text() for path in project.candidate().parent.glob("*.log"))
    assert re.search(r"resumes from step [1-9]", logs)
    local = Project(tmp_path / "local")
    local.simulate(argon(), driver)
    assert trajectory(project) == trajectory(local)


def test_values_stay_text_and_environs_is_shell(project, slurm):
    comment = """a "b" 'c' \\ $(touch x) `touch y`; # --hold"""
    options = {
        "comment": comment,
        "hold": True,
        "environs": r"cd ../../..; echo \${SLURM_JOB_ID} >id",
    }
    project.write(simulation(MD, scheduler=SLURM | options), argon(1)).run(status=PENDING)
    assert slurm.jobs("%k") == [comment]
    [job] = slurm.jobs("%i")
    slurm("scontrol", "release", job)
    project.run("--timewait", "0.5")
    assert (project / "id").read_text().strip() == job
    assert not list(project.folder.rglob("[xy]"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"comment": "a\ntouch x"}, "'comment' must be one line"),
        ({"a b": 1}, "'a b' cannot be an option of sbatch"),
        ({"wrap": "true"}, "cannot run a job with --wrap"),
        ({"partition": "none"}, "sbatch failed: sbatch: error: invalid partition"),
        ({"environs": "exit 3"}, "3 jobs in a row got no further"),
    ],
)
def test_failures(project, options, message):
    project.write(simulation(MD, scheduler=SLURM | options), argon(1))
    assert message in project.run("--timewait", "0.5", status=FAILED)


def test_a_blow_up_in_a_job_is_a_failure(project):
    project.write(simulation(MD | {"timestep": 5000}, scheduler=SLURM), argon(1))
    output = project.run("--timewait", "0.5", status=FAILED)
    assert "blew up at step 1" in output and output.count("submitted") == 1
