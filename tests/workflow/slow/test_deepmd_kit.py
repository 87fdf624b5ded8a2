"""Models that DeePMD-kit made, against DeePMD-kit and LAMMPS."""

import ase.io
import numpy as np
import pytest
from ase import units

from tests.support import deepmd_kit
from tests.support.atoms import water_box
from tests.support.daemon import Daemon
from tests.support.workflows import FAILED, Project, deepmd, simulation


def sheared():
    """With more neighbours than there are slots."""
    atoms = water_box((2, 3, 2))
    atoms.set_cell(0.8 * atoms.cell[:] + [[0, 0, 0], [2, 0, 0], [-1, 3, 0]], scale_atoms=True)
    return atoms


def droplet():
    atoms = water_box((3, 3, 3))
    atoms.pbc = False
    return atoms


@pytest.mark.parametrize("atoms", [water_box(seed=9), sheared(), water_box((1, 1, 1)), droplet()])
def test_energy_forces_and_virial(project, atoms):
    [frame] = project.simulate(atoms, {}, deepmd(deepmd_kit.model()))
    energy, forces, virial = deepmd_kit.evaluate(project.folder, frame, deepmd_kit.model())
    assert frame.get_potential_energy() == pytest.approx(energy, abs=1e-9)
    np.testing.assert_allclose(frame.get_forces(), forces, rtol=0, atol=1e-10)
    np.testing.assert_allclose(frame.info["virial"], virial, rtol=0, atol=1e-10)


def test_a_trajectory_and_its_deviations_are_those_of_lammps(project):
    models = [deepmd_kit.model(seed=seed) for seed in (1, 2)]
    driver = {"task": "md", "md_style": "nvt", "temp": 400, "Tdamp": 20, "timestep": 0.5}
    frames = project.simulate(water_box(), driver | {"steps": 20}, deepmd(*models))
    commands = """timestep 0.0005
        fix thermostat all nvt temp 400 400 0.02
        compute_modify thermostat_temp extra/dof 0
        run 20
        write_dump all custom end id type xu yu zu vx vy vz modify sort id format float %.12f"""
    deepmd_kit.lammps(project.folder, frames[0], models, commands)
    end = ase.io.read(project / "end", format="lammps-dump-text")
    np.testing.assert_allclose(frames[-1].positions, end.positions, rtol=0, atol=1e-5)
    speeds = [atoms.get_velocities() * units.fs for atoms in (frames[-1], end)]
    np.testing.assert_allclose(*speeds, rtol=0, atol=1e-6)
    tables = [folder / "model_devi.out" for folder in (project.candidate(), project.folder)]
    np.testing.assert_allclose(*map(np.loadtxt, tables), rtol=1e-3, atol=1e-8)


@pytest.mark.parametrize("sides", [(4, 4, 4), (2, 2, 1), (1, 1, 1)])
def test_the_bits_depend_on_neither_threads_nor_company(tmp_path, sides):
    driver = {"task": "md", "md_style": "nvt", "velocity_seed": 1, "steps": 10, "dump_period": 5}
    ends = []
    for threads, temperatures in [(1, 300), (2, [300, 200, 100]), (7, 300)]:
        with Daemon(f"--threads={threads}") as daemon:
            project = Project(tmp_path / str(threads), daemon.address)
            potter = deepmd(deepmd_kit.model())
            project.simulate(water_box(sides), driver | {"temp": temperatures}, potter)
        ends.append((project.candidate() / "traj.xyz").read_text())
    assert len(set(ends)) == 1


@pytest.mark.parametrize("name", ["se_e2_r", "se_e3"])
def test_other_descriptors_are_refused_by_name(project, name):
    model = deepmd_kit.model(name, fitting=[4], type=name, sel=[6, 8], neuron=[2, 4])
    project.write(simulation({}, deepmd(model)), water_box())
    assert f"has the descriptor {name}" in project.run(status=FAILED)
