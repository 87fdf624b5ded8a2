"""DeePMD's graphs in workflows. Those of DeePMD-kit itself are in slow/."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from ase import Atoms

from tests.support import tiny_deepmd
from tests.support.atoms import water_box
from tests.support.workflows import FAILED, deepmd, simulation

MD = {"task": "md", "velocity_seed": 1, "timestep": 0.5, "steps": 4, "dump_period": 2}
# A folder with deeppot.pbtxt, deeppot-1.pbtxt and their expected values, from DeePMD-kit's tests.
PUBLISHED = Path(os.environ.get("GRAPHD_DEEPMD_DATA", "/nonexistent"))
needs_published = pytest.mark.skipif(not PUBLISHED.exists(), reason="GRAPHD_DEEPMD_DATA is not set")


@pytest.mark.parametrize("type_map", ["O H", "H O"])
@pytest.mark.parametrize("pbc", [True, False])
def test_elements_follow_the_models_own_map(project, type_map, pbc):
    atoms = water_box((2, 1, 2))
    atoms.pbc = pbc
    model = tiny_deepmd.save(project / "a.pb", 0.7, type_map)
    [frame] = project.simulate(atoms, {}, deepmd(model, type_list=["H", "O"]))
    assert frame.get_potential_energy() == pytest.approx(tiny_deepmd.energy(frame, 0.7), abs=1e-9)
    nudge = np.random.default_rng(0).normal(0, 1e-6, frame.positions.shape)
    before, after = frame.copy(), frame.copy()
    before.positions -= nudge
    after.positions += nudge
    fall = tiny_deepmd.energy(before, 0.7) - tiny_deepmd.energy(after, 0.7)
    assert 2 * np.sum(frame.get_forces() * nudge) == pytest.approx(fall, rel=1e-6)


def test_the_first_of_a_committee_drives_and_the_rest_deviate(project):
    strengths = [0.1, 0.15, 0.3]
    models = [tiny_deepmd.save(project / f"{x}.pb", x) for x in strengths]
    alone = project.simulate(water_box((2, 2, 1)), MD, deepmd(models[0]))
    assert not (project.candidate() / "model_devi.out").exists()
    frames = project.simulate(None, MD | {"md_style": "nve"}, deepmd(*models))
    assert np.array_equal(frames[-1].positions, alone[-1].positions)

    spread = np.std(strengths) / strengths[0]
    for row, frame in zip(np.loadtxt(project.candidate() / "model_devi.out"), frames, strict=True):
        virial = spread * np.abs(frame.info["virial"]) / len(frame)
        force = spread * np.linalg.norm(frame.get_forces(), axis=1)
        expected = [frame.info["step"], virial.max(), virial.min(), np.sqrt(np.mean(virial**2))]
        expected += [force.max(), force.min(), force.mean()]
        np.testing.assert_allclose(row, expected, atol=1e-10)


def test_the_newer_style_must_ask_for_its_committee(project):
    models = [tiny_deepmd.save(project / f"{x}.pb", x) for x in (0.1, 0.2)]
    project.write(simulation(MD | {"ensemble": "nve"}, deepmd(*models)), water_box((1, 1, 1)))
    assert "only the first model is used" in project.run()
    assert not (project.candidate() / "model_devi.out").exists()
    project.simulate(None, MD | {"ensemble": "nve"}, deepmd(*models, estimate_uncertainty=True))
    assert len(np.loadtxt(project.candidate() / "model_devi.out")) == 3


def test_the_cache_follows_a_models_bytes_and_not_its_name(project):
    tiny_deepmd.save(project / "a.pb", 0.1)
    project.write(simulation(MD, deepmd("a.pb", command="lmp")), water_box((1, 1, 1)))
    assert project.run().count("'command' is not used") == 1
    shutil.move(project / "a.pb", project / "b.pb")
    assert "scan: cached" in project.write(simulation(MD, deepmd("b.pb"))).run()
    tiny_deepmd.save(project / "b.pb", 0.2)
    assert "scan: done" in project.run()


def test_a_model_that_is_replaced_during_a_run_is_not_taken_for_the_first(project):
    tiny_deepmd.save(project / "a.pb", 0.1)
    workflow = simulation(MD, deepmd("a.pb")) | {"sessions": {"first": "spoil", "_scan": "scan"}}
    workflow["operations"] |= {
        "one": {"type": "constant", "value": 1},
        "spoil": {"type": "write_npy", "input": "${op:one}", "fname": "a.pb"},
    }
    output = project.write(workflow, water_box((1, 1, 1))).run(status=FAILED)
    assert "a.pb has changed since this run began" in output


def script(descriptor):
    return {
        "train_attr/training_script": json.dumps({"model": {"descriptor": {"type": descriptor}}})
    }


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.pth", b"", "a PyTorch model"),
        ("a.pb", b"PK\x03\x04", "a PyTorch model"),
        ("a.dp", b"", "HDF5"),
        ("a.pb", b"\x0a\xff\x01cut", "cut short"),
        ("a.pb", b'node { name: "x" op: "NoOp" }', "not a DeePMD model"),
        ("a.pb", {"environment_op": "ProdEnvMatR"}, "se_e2_r"),
        ("a.pb", {"environment_op": "ProdEnvMatAMix"}, "se_atten"),
        ("a.pb", {"environment_op": "TabulateFusionSeA"}, "compressed"),
        ("a.pb", script("se_e3"), "descriptor se_e3"),
        ("a.pb", {"model_attr/model_type": "dipole"}, "'dipole'"),
        ("a.pb", {"type_map": "C O"}, "does not know the element H"),
    ],
)
def test_other_models_are_refused_by_name(project, name, contents, message):
    if isinstance(contents, bytes):
        (project / name).write_bytes(contents)
    else:
        tiny_deepmd.save(project / name, 1, **contents)
    project.write(simulation(MD, deepmd(name)), water_box((1, 1, 1)))
    assert message in project.run(status=FAILED)
    assert not project.candidate().exists()


def published_cases():
    """PyYAML takes a number such as 1e02 for text."""
    cases = yaml.safe_load((PUBLISHED / "deeppot-testcase.yaml").read_text())["results"]
    figures = ("atomic_energy", "force", "atomic_virial")
    return [case | {name: np.float64(case[name]) for name in figures} for case in cases]


def atoms_of(case):
    return Atoms(
        ["OH"[kind] for kind in case["atype"]],
        np.reshape(case["coord"], (-1, 3)),
        cell=case["box"] and np.reshape(case["box"], (3, 3)),
        pbc=bool(case["box"]),
    )


@needs_published
def test_published_values(project):
    cases = published_cases()
    project.simulate([atoms_of(case) for case in cases], {}, deepmd(PUBLISHED / "deeppot.pbtxt"))
    for index, case in enumerate(cases):
        [frame] = project.frames(0, index)
        virial = np.reshape(case["atomic_virial"], (-1, 3, 3)).sum(0)
        assert frame.get_potential_energy() == pytest.approx(sum(case["atomic_energy"]), abs=1e-10)
        np.testing.assert_allclose(frame.get_forces().ravel(), case["force"], rtol=0, atol=1e-10)
        np.testing.assert_allclose(frame.info["virial"], virial, rtol=0, atol=1e-10)

    case = json.loads((PUBLISHED / "deeppot-1-expected.json").read_text())
    [frame] = project.simulate(atoms_of(case), {}, deepmd(PUBLISHED / "deeppot-1.pbtxt"))
    np.testing.assert_allclose(frame.get_forces(), case["force"], rtol=0, atol=1e-8)


@needs_published
def test_published_values_by_atom(s):
    model = s.import_model(PUBLISHED / "deeppot.pbtxt", outputs=["o_atom_energy", "o_atom_virial"])
    for case in published_cases():
        order = np.argsort(case["atype"], kind="stable")
        feeds = {
            "t_coord": np.reshape(case["coord"], (-1, 3))[order].ravel(),
            "t_type": np.int32(case["atype"])[order],
            "t_natoms": np.int32([6, 6, 2, 4]),
            "t_box": np.float64(case["box"] or np.zeros(9)),
            "t_mesh": np.zeros(6 if case["box"] else 0, np.int32),
        }
        results = s.run(model.outputs, {model.inputs[name]: x for name, x in feeds.items()})
        for name in ("energy", "virial"):
            expected = np.reshape(case[f"atomic_{name}"], (6, -1))[order].ravel()
            np.testing.assert_allclose(results[f"o_atom_{name}"][0], expected, rtol=0, atol=1e-10)
