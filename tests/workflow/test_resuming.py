"""The cache, checkpoints, and runs that meet in one folder."""

import json
import shutil
import signal

import pytest

from tests.support import tiny_deepmd
from tests.support.atoms import argon, water_box
from tests.support.daemon import Daemon
from tests.support.waiting import wait_until
from tests.support.workflows import FAILED, INTERRUPTED, PENDING, Project, deepmd, simulation

SHORT = {"task": "md", "ensemble": "nvt", "temp": "${placeholders.t}", "steps": 4}
ENDLESS = {"task": "md", "steps": 10**12, "dump_period": 10**11}


def results(project, worker=0):
    folder = project.candidate(worker)
    return {path.name: path.read_bytes() for path in [*folder.glob("*.out"), folder / "traj.xyz"]}


def dumps(project):
    table = project.candidate() / "thermo.out"
    return table.read_text().count("\n") - 1 if table.exists() else 0


def stop_after(project, count, how, *arguments):
    with project.start(*arguments) as process:
        try:
            wait_until(lambda: dumps(project) >= count)
            process.send_signal(how)
            output = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    assert process.returncode == (-how if how == signal.SIGKILL else INTERRUPTED), output


@pytest.mark.parametrize(
    "style", [{"ensemble": "nvt"}, {"md_style": "nvt"}, {"task": "min", "fmax": 0}]
)
def test_a_broken_run_ends_as_an_unbroken_one(project, tmp_path, style):
    """The unbroken one has one thread and runs alone."""
    models = [tiny_deepmd.save(tmp_path / f"{x}.pb", x) for x in (0.1, 0.2)]
    driver = {"task": "md", "velocity_seed": 3, "timestep": 0.2, "temp": "${placeholders.t}"}
    driver |= style | {"steps": 600, "dump_period": 7, "ckpt_period": 50}
    workflow = simulation(driver, deepmd(*models, estimate_uncertainty=True))
    with Daemon("--threads=1") as daemon:
        unbroken = Project(tmp_path / "unbroken", daemon.address)
        unbroken.write(workflow, water_box((3, 3, 2))).run("--feed", "t=50")

    project.write(workflow, water_box((3, 3, 2)))
    stop_after(project, 10, signal.SIGKILL, "--feed", "t=50,90")
    stop_after(project, 25, signal.SIGINT, "--feed", "t=50,90")
    assert "to resume" in project.run("--feed", "t=50", "--dry-run")
    assert "w0/cand0: resumes from step" in project.run("--feed", "t=50")
    assert results(project) == results(unbroken)


@pytest.mark.parametrize("damaged", ["checkpoint.bin", "traj.xyz"])
def test_a_damaged_checkpoint_starts_again(project, damaged):
    project.write(simulation(ENDLESS), argon(1))
    stop_after(project, 1, signal.SIGTERM)
    path = project.candidate() / damaged
    path.write_bytes(path.read_bytes()[:-9])
    with project.start() as process:
        line = next(line for line in process.stdout if "cand0" in line)
        process.terminate()
    assert "damaged, so it starts again" in line


def test_a_change_reruns_what_it_affects_and_loses_nothing(project):
    project.write(simulation(SHORT), argon(1)).run("--feed", "t=10,20")
    cold, warm = results(project, 0), results(project, 1)
    assert "scan: cached" in project.run("--feed", "t=10,20")

    before = sorted(project.folder.rglob("*"))
    assert "2 cached, 1 to start" in project.run("--feed", "t=10,15,20", "--dry-run")
    assert sorted(project.folder.rglob("*")) == before
    assert "3 simulations, 2 cached" in project.run("--feed", "t=10,15,20")
    assert (results(project, 0), results(project, 2)) == (cold, warm)

    assert "kept in _scan/superseded/0002.scan-w0-cand0" in project.run("--feed", "t=30")
    assert [path.name for path in (project / "_scan/0002.scan").iterdir()] == ["w0"]
    assert "scan: cached" in project.run("--feed", "t=20,10")
    assert (results(project, 0), results(project, 1)) == (warm, cold)

    project.write(simulation(SHORT | {"ckpt_period": 2}, batchsize=1), [argon(1), argon(1, seed=1)])
    assert "4 simulations, 2 cached" in project.run("--feed", "t=20,10")


def test_results_follow_a_node_whose_number_changes(project):
    workflow = simulation(SHORT)
    project.write(workflow, argon(1)).run("--feed", "t=10")
    workflow["operations"]["one"] = {"type": "constant", "value": 1}
    workflow["operations"]["all"] = {"type": "seqrun", "nodes": ["${op:one}", "${op:scan}"]}
    workflow["sessions"]["_scan"] = "all"
    assert "0003.scan: cached" in project.write(workflow).run("--feed", "t=10")


def test_results_follow_a_node_from_entry_to_entry(project):
    workflow = simulation(SHORT)
    project.write(workflow, argon(1)).run("--feed", "t=10")
    before = results(project)
    for entries in (["a", "_scan"], ["_scan", "a"], ["a"], ["_scan"], ["a", "_scan"]):
        project.write(workflow | {"sessions": dict.fromkeys(entries, "scan")})
        assert "would run" not in project.run("--feed", "t=10", "--dry-run")
        assert "scan: cached" in project.run("--feed", "t=10")
        assert results(project) == before
    assert not list(project.folder.rglob("superseded"))

    shutil.rmtree(project / "a")
    assert "scan: done" in project.write(workflow).run("--feed", "t=10")


def test_a_dry_run_knows_that_a_blow_up_stays_failed(project):
    project.write(simulation({"task": "md", "timestep": 1e6, "steps": 1}), argon(1))
    project.run(status=FAILED)
    assert "(compute): failed" in project.run("--dry-run", status=FAILED)


@pytest.mark.parametrize("lost", ["traj.xyz", "result.json"])
def test_a_result_that_lost_a_file_runs_again(project, lost):
    project.write(simulation(SHORT), argon(1)).run("--feed", "t=10")
    (project.candidate() / lost).write_text("{")
    assert "cannot be used; they are kept in" in project.run("--feed", "t=10")
    assert len(project.frames()) == 5


def test_results_of_another_format_are_left_alone(project):
    project.write(simulation(SHORT), argon(1)).run("--feed", "t=10")
    record, before = project.candidate() / "result.json", results(project)
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 99}))
    assert "is of format 99" in project.run("--feed", "t=10", status=FAILED)
    assert results(project) == before


def test_a_second_run_in_the_folder_changes_nothing(project):
    project.write(simulation(ENDLESS | {"temp": "${placeholders.t}"}), argon(1))
    with project.start("--feed", "t=10") as first:
        try:
            wait_until(lambda: dumps(project) == 1)
            assert "another graphctl is running" in project.run("--feed", "t=20", status=PENDING)
        finally:
            first.send_signal(signal.SIGINT)
    assert first.returncode == INTERRUPTED
    assert project.frames()[0].get_temperature() == pytest.approx(10)


def test_the_users_own_files_are_left_alone(project):
    project.write(simulation(SHORT), argon(1))
    project.run("--feed", "t=10")
    node, folder = project / "_scan/0002.scan", project.candidate()
    shutil.copytree(node / "w0", node / "w0_old")
    shutil.copytree(folder, node / "w0/cand0_old")
    (node / "work").mkdir()
    before = sorted(node.rglob("*"))
    assert "scan: cached" in project.run("--feed", "t=10")
    assert sorted(node.rglob("*")) == before

    node.symlink_to(node.rename(project / "elsewhere"))
    assert "scan: cached" in project.run("--feed", "t=10")


def test_a_file_that_appears_during_a_simulation_is_none_of_its_results(project):
    project.write(simulation(SHORT), argon(1))
    project.run("--feed", "t=10", "--target", f"unix:{project / 'none'}", status=FAILED)
    (project.candidate() / "peek.xyz").touch()
    project.run("--feed", "t=10")
    (project.candidate() / "peek.xyz").unlink()
    assert "scan: cached" in project.run("--feed", "t=10")
