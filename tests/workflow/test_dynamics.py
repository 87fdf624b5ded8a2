"""The integrators, against ASE's and against the physics."""

import ase.io
import numpy as np
import pytest
from ase import Atoms, units
from ase.calculators.lj import LennardJones
from ase.constraints import FixAtoms
from ase.md.nose_hoover_chain import NoseHooverChainNVT
from ase.md.verlet import VelocityVerlet
from ase.optimize import FIRE

from tests.support.atoms import argon
from tests.support.protocol import pb
from tests.support.waiting import wait_until
from tests.support.workflows import ARGON, FAILED, simulation

MD = {"task": "md", "velocity_seed": 7}


def with_ase(atoms):
    atoms = atoms.copy()
    atoms.calc = LennardJones(**ARGON["params"])
    return atoms


def thermo(project, worker=0):
    return np.genfromtxt(project.candidate(worker) / "thermo.out", names=True)


@pytest.mark.parametrize("pbc", [True, False, (True, True, False), (False, True, False)])
def test_frames_hold_what_ase_computes(project, pbc):
    atoms = argon()
    atoms.set_cell(atoms.cell + [[0, 0, 0], [1, 0, 0], [0.5, -1, 0]], scale_atoms=True)
    atoms.pbc = pbc
    frames = project.simulate(atoms, MD | {"steps": 25, "dump_period": 10})
    assert [frame.info["step"] for frame in frames] == [0, 10, 20, 25]
    np.testing.assert_allclose(frames[0].positions, atoms.positions, atol=1e-8)
    last, expected = frames[-1], with_ase(frames[-1])
    assert list(last.pbc) == list(atoms.pbc) and np.array_equal(last.cell, atoms.cell)
    assert last.get_potential_energy() == pytest.approx(expected.get_potential_energy(), abs=1e-9)
    np.testing.assert_allclose(last.get_forces(), expected.get_forces(), atol=1e-9)
    if all(atoms.pbc):
        np.testing.assert_allclose(last.get_stress(), expected.get_stress(), atol=1e-10)


def test_elements_mix_by_lorentz_and_berthelot(project):
    params = {"epsilon": {"Ar": 0.01, "Kr": 0.04}, "sigma": {"Kr": 3.6, "Ar": 3.4}, "rc": 9}
    pair = Atoms("KrAr", [[0, 0, 0], [0, 0, 4]])
    [frame] = project.simulate(pair, {}, {"name": "lj", "params": params})
    pair.calc = LennardJones(epsilon=0.02, sigma=3.5, rc=9)
    assert frame.get_potential_energy() == pytest.approx(pair.get_potential_energy(), abs=1e-11)


@pytest.mark.parametrize("atoms", [argon(), Atoms("ArKr", [[0, 0, 0], [1, 2, 3]])])
def test_initial_velocities(project, atoms):
    [frame] = project.simulate(atoms, MD | {"temp": 123})
    assert frame.get_temperature() == pytest.approx(123, abs=1e-7)
    np.testing.assert_allclose(frame.get_momenta().sum(0), 0, atol=1e-9)
    np.testing.assert_allclose(frame.get_angular_momentum(), 0, atol=1e-9)


def test_velocities_without_a_seed_differ(project):
    project.simulate([argon(), argon()], {"task": "md"})
    first, second = (project.frames(0, i)[0].get_momenta() for i in (0, 1))
    assert not np.allclose(first, second)


def test_verlet_keeps_input_momenta_and_masses_and_follows_ase(project):
    atoms = argon()
    atoms.set_masses(np.linspace(20, 60, len(atoms)))
    atoms.set_momenta(np.random.default_rng(0).normal(0, 0.5, (len(atoms), 3)))
    frames = project.simulate(atoms, MD | {"timestep": 4, "steps": 20, "dump_period": 20})
    expected = with_ase(ase.io.read(project / "in.xyz"))
    VelocityVerlet(expected, 4 * units.fs).run(20)
    np.testing.assert_allclose(frames[-1].positions, expected.positions, atol=1e-10)
    np.testing.assert_allclose(frames[-1].get_momenta(), expected.get_momenta(), atol=1e-10)


def test_energy_error_falls_as_the_square_of_the_timestep(project):
    errors = []
    for timestep in (8, 4, 2):
        driver = {"temp": 60, "timestep": timestep, "steps": 1600 // timestep}
        project.simulate(argon(), MD | driver | {"dump_period": 16 // timestep})
        errors.append(np.std(thermo(project)["total_eV"]))
    assert errors[0] < 1e-3 * np.mean(thermo(project)["kinetic_eV"])
    np.testing.assert_allclose(np.divide(errors[:-1], errors[1:]), 4, rtol=0.05)


def test_nose_hoover_follows_ase(project):
    """ASE splits the chain's step more finely, so the two agree to the square of the timestep."""
    driver = {"md_style": "nvt", "temp": 80, "Tdamp": 50, "steps": 60, "dump_period": 60}
    first, last = project.simulate(argon(), MD | driver | {"timestep": 2})
    expected = with_ase(first)
    NoseHooverChainNVT(expected, 2 * units.fs, 80, 50 * units.fs).run(60)
    np.testing.assert_allclose(last.get_momenta(), expected.get_momenta(), atol=1e-4)


@pytest.mark.parametrize(
    "style",
    [
        {"md_style": "nvt"},
        {"ensemble": "nvt"},
        {"ensemble": "nvt", "controller": {"name": "nose_hoover_chain", "params": {"Tdamp": 200}}},
    ],
)
def test_thermostats_give_the_canonical_temperature(project, style):
    driver = {"temp": [30, 90], "timestep": 10, "steps": 5000, "dump_period": 10}
    potter = ARGON | {"params": ARGON["params"] | {"rc": 5.0}}
    project.write(simulation(MD | style | driver | {"constraint": "1:4"}, potter), argon()).run()
    for worker, wanted in enumerate(driver["temp"]):
        temperatures = thermo(project, worker)["temperature_K"][50:]
        assert np.mean(temperatures) == pytest.approx(wanted, rel=0.03)
        assert np.std(temperatures) == pytest.approx(wanted * (2 / 84) ** 0.5, rel=0.15)


def test_a_temperature_ramp(project):
    driver = {"ensemble": "nvt", "temp": 20, "tend": 220, "friction": 0.1, "steps": 1000}
    project.simulate(argon(), MD | driver | {"dump_period": 5})
    rows = thermo(project)
    slope, start = np.polyfit(rows["step"], rows["temperature_K"], 1)
    assert (start + 500 * slope, 1000 * slope) == pytest.approx((120, 200), rel=0.12)


@pytest.mark.parametrize("constraint", ["1:3 7", "lowest 8", None])
def test_frozen_atoms(project, constraint):
    atoms = argon()
    frozen = np.argsort(atoms.positions[:, 2])[:8] if constraint == "lowest 8" else [0, 1, 2, 6]
    if constraint is None:
        atoms.set_constraint(FixAtoms(frozen))
    driver = {"ensemble": "nvt", "steps": 20, "dump_period": 20, "constraint": constraint}
    first, last = project.simulate(atoms, MD | driver)
    still = np.flatnonzero(np.all(first.positions == last.positions, axis=1))
    assert list(still) == sorted(frozen)
    assert not last.arrays["momenta"][frozen].any()
    assert first.get_temperature() == pytest.approx(300)


def test_fire_follows_ase_and_stops_when_converged(project):
    atoms = argon(rattle=0.3)
    frames = project.simulate(
        atoms, {"fmax": 0.002, "steps": 500, "dump_period": 25, "constraint": 1}
    )
    expected = with_ase(ase.io.read(project / "in.xyz"))
    expected.set_constraint(FixAtoms([0]))
    optimiser = FIRE(expected, logfile=None)
    assert optimiser.run(fmax=0.002, steps=500)
    assert frames[-1].info["step"] == optimiser.nsteps
    np.testing.assert_allclose(frames[-1].positions, expected.positions, atol=1e-9)


def test_a_blow_up_names_its_step_and_keeps_its_frames(project):
    calm = Atoms("Ar2", [[0, 0, 0], [3.8, 0, 0]], momenta=[[0.1, 0, 0], [0, 0, 0]])
    speed = 4.8 / units.fs  # Into the other atom at step 10, from beyond the cutoff.
    crash = Atoms("Ar2", [[0, 0, 0], [48.1, 0, 0]], velocities=[[speed, 0, 0], [0, 0, 0]])
    overlap = Atoms("Ar3", [[9, 9, 9], [0, 0, 0], [0, 0, 0]])
    project.write(simulation(MD | {"steps": 40, "dump_period": 4}), [crash, calm, overlap])
    output = project.run(status=FAILED)
    assert "cand0: blew up at step 11: an atom moved" in output
    assert "cand2: blew up at step 0: the force on atom 2 is not finite" in output
    assert [len(project.frames(0, i)) for i in (0, 1)] == [3, 11]
    assert "blew up at step 11" in project.run(status=FAILED)
    assert "blew up at step 11" in (project / "_scan/report.html").read_text()


def test_lists_and_ranges_fan_out_with_the_last_key_fastest(project):
    driver = {"init": {"timestep": [1, 2], "temp": "100:200:50"}, "run": {"steps": 1}}
    project.write(simulation(MD | driver), argon(1)).run()
    found = [
        (round(frames[0].get_temperature()), frames[1].info["time"])
        for frames in map(project.frames, range(6))
    ]
    assert found == [(temp, timestep) for temp in (100, 150, 200) for timestep in (1, 2)]


def test_steps_between_dumps_are_one_run(project, stub):

    project.write(simulation(MD | {"steps": 10**9, "dump_period": 500}), argon(1))
    table = project.candidate() / "thermo.out"
    before = {session.label for session in stub.ListSessions(pb.ListSessionsRequest()).sessions}
    with project.start() as process:
        wait_until(lambda: table.exists() and table.read_text().count("\n") > 10)
        sessions = stub.ListSessions(pb.ListSessionsRequest()).sessions
        process.terminate()
    [stats] = [session.stats for session in sessions if session.label not in before]
    assert stats.steps <= len(thermo(project)) + 1
    assert stats.handles < 100


def test_simulations_with_one_seed_do_not_share_their_noise(project):
    """Friction this strong leaves nothing in the momenta but the noise."""
    driver = MD | {"ensemble": "nvt", "friction": 100, "steps": 1}
    project.simulate([argon(2), argon(2, seed=1)], driver)
    first, second = (project.frames(0, i)[-1].get_momenta().ravel() for i in range(2))
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.5


@pytest.mark.parametrize(
    ("driver", "notice"),
    [
        ({"init": {"md_style": "nvt"}}, "'md_style' is not used: this is a minimisation"),
        (MD | {"tend": 500}, "'tend' is not used: nve has no thermostat"),
        (MD | {"ensemble": "nvt", "controller": {"params": {"Tdamp": 9}}}, "'Tdamp' is not used"),
        (MD | {"md_style": "nvt", "friction": 1}, "'friction' is not used"),
        ({"fmax": 0.01}, "no atom will move"),
        ({"constraint": [1, 2]}, "each item of 'constraint' is a worker"),
        ({"fmax": 0, "steps": 1}, "1 simulation, 1 not converged"),
        (MD | {"temp": [10, 20]}, "all start from the input's momenta"),
    ],
)
def test_a_driver_that_does_other_than_it_seems_says_so(project, driver, notice):
    atoms = argon(1)
    atoms.set_momenta(np.ones((len(atoms), 3)))
    assert notice in project.write(simulation(driver), atoms).run()
