"""The ops on atoms, against a search of every image, finite differences and ASE."""

import numpy as np
import pytest
from ase import Atoms
from ase.calculators.lj import LennardJones

import graphd
from tests.support.tiny_deepmd import CUTOFF, SMOOTH_FROM, environment

CELLS = {
    "several bins": (np.diag([13.0, 9.0, 17.0]), 40),
    "triclinic": (np.array([[9.0, 0, 0], [7.5, 5, 0], [-3, 4, 8.5]]), 25),
    "left-handed": (np.array([[0, 6.0, 1], [7, 0, 0], [1, 1, 9]]), 15),
    "smaller than the cutoff": (np.array([[2.1, 0.3, 0], [0, 1.7, 0.2], [0.4, 0, 2.9]]), 2),
    "one atom": (np.eye(3) * 2.5, 1),
    "open": (None, 40),
    "crowded": (np.array([[7.0, 0, 0], [1, 6.5, 0], [0, -2, 7.5]]), 36),
}


def scattered(cell, count):
    """Also outside the cell."""
    random = np.random.default_rng(count)
    positions = random.uniform(-0.7, 1.4, (count, 3)) @ (np.eye(3) * 5 if cell is None else cell)
    return positions, random.integers(0, 2, count, np.int32)


def describe(s, positions, types, cell, slots, average=0.0, deviation=1.0, natoms=None):
    """ProdEnvMatA's outputs, and its natoms. `positions` has an axis of frames."""
    frames = len(positions)
    natoms = s.constant(np.int32(natoms or [len(types), len(types), 0, 0]))
    inputs = [
        positions.reshape(frames, -1),
        np.tile(types, (frames, 1)),
        natoms,
        np.tile(np.zeros(9) if cell is None else cell.ravel(), (frames, 1)),
        np.zeros(0 if cell is None else 6, np.int32),
        *(np.zeros((2, 4 * sum(slots))) + x for x in (average, deviation)),
    ]
    attrs = {"rcut_r": CUTOFF, "rcut_r_smth": SMOOTH_FROM, "sel_a": list(slots)}
    return s.op("ProdEnvMatA", *inputs, **attrs), natoms


@pytest.mark.parametrize("slots", [(30, 40), (3, 2), (0, 5)])
@pytest.mark.parametrize("name", CELLS)
def test_environment(s, name, slots):
    cell, count = CELLS[name]
    positions, types = scattered(cell, count)
    average, deviation = np.random.default_rng(1).uniform(0.5, 2, (2, 2, 4 * sum(slots)))
    outputs, _ = describe(s, positions[None], types, cell, slots, average, deviation)
    matrix, listed = s.run([outputs[0], outputs[3]])
    expected, expected_list = environment(positions, types, cell, slots)
    expected = (expected.reshape(count, -1) - average[types]) / deviation[types]
    np.testing.assert_array_equal(listed.reshape(count, -1), expected_list)
    np.testing.assert_allclose(matrix.reshape(count, -1), expected, atol=1e-10)


@pytest.mark.parametrize("name", CELLS)
def test_forces_and_virial_are_derivatives(s, name):
    cell, count = CELLS[name]
    positions, types = scattered(cell, count)
    slots, step = (60, 60), 1e-6
    deviation = np.tile(np.random.default_rng(2).uniform(0.5, 2, (2, 4)), sum(slots))

    def energies(frames, cell):
        outputs, _ = describe(s, frames, types, cell, slots, deviation=deviation)
        return s.run(s.op("Sum", outputs[0] * outputs[0], 1)) / 2

    (matrix, slopes, offsets, listed), natoms = describe(
        s, np.stack([positions + 0.3, positions]), types, cell, slots, deviation=deviation
    )
    forces = s.op("ProdForceSeA", matrix, slopes, listed, natoms, n_a_sel=120)
    virials = s.op("ProdVirialSeA", matrix, slopes, offsets, listed, natoms, n_a_sel=120)
    forces, virial, by_atom = (x[1] for x in s.run([forces, *virials]))

    nudges = step * np.eye(3 * count).reshape(-1, count, 3)
    fall = energies(positions - nudges, cell) - energies(positions + nudges, cell)
    np.testing.assert_allclose(forces, fall / (2 * step), rtol=1e-5, atol=1e-6)

    def strained(strain):
        return energies((positions @ strain)[None], None if cell is None else cell @ strain)[0]

    strains = step * np.eye(9).reshape(9, 3, 3)
    fall = np.array([strained(np.eye(3) - e.T) - strained(np.eye(3) + e.T) for e in strains])
    np.testing.assert_allclose(virial, fall / (2 * step), rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(by_atom.reshape(count, 9).sum(0), virial, atol=1e-9)


def lennard_jones(s, positions, cell, **attrs):
    box = np.zeros((3, 3)) if cell is None else cell
    inputs = positions, np.zeros(len(positions), np.int32), box, [[0.3]], [[1.1]]
    inputs = [np.asarray(x) for x in inputs]
    return s.run(list(s.op("LennardJones", *inputs, periodic=cell is not None, **attrs)))


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("name", CELLS)
def test_lennard_jones(s, name, smooth):
    cell, count = CELLS[name]
    atoms = Atoms(f"Ar{count}", scattered(cell, count)[0], cell=cell, pbc=cell is not None)
    atoms.calc = LennardJones(epsilon=0.3, sigma=1.1, rc=4.2, ro=3.0, smooth=smooth)
    attrs = {"cutoff": 4.2} | ({"smooth_from": 3.0} if smooth else {})
    energy, forces, virial = lennard_jones(s, atoms.positions, cell, **attrs)
    assert energy == pytest.approx(atoms.get_potential_energy(), rel=1e-10)
    np.testing.assert_allclose(forces, atoms.get_forces(), rtol=1e-9, atol=1e-10)
    if cell is not None:
        stress = atoms.get_stress(voigt=False)
        np.testing.assert_allclose(-virial / atoms.get_volume(), stress, rtol=1e-9, atol=1e-10)


def test_a_crowded_cluster(s):
    atoms = Atoms("Ar512", 1.2 * np.mgrid[-4:4, -4:4, -4:4].reshape(3, -1).T)
    atoms.rattle(0.05)
    atoms.calc = LennardJones(epsilon=0.3, sigma=1.1, rc=4.2)
    forces = lennard_jones(s, atoms.positions, None, cutoff=4.2)[1]
    np.testing.assert_allclose(forces, atoms.get_forces(), atol=1e-10)


@pytest.mark.parametrize("cell", [None, np.eye(3) * 1e8])
def test_many_atoms_in_a_vast_space(s, cell):
    """Neither a bin for all of the space nor a look at all the pairs would fit a test."""
    centres = np.random.default_rng(0).uniform(0, 1e7, (100_000, 3))
    pair = lennard_jones(s, np.array([[0, 0, 0], [1.5, 0, 0]]), None, cutoff=3.0)[0]
    positions = np.concatenate([centres, centres + [1.5, 0, 0]])
    assert lennard_jones(s, positions, cell, cutoff=3.0)[0] == pytest.approx(100_000 * pair)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"positions": np.full((1, 2, 3), np.nan)}, "atom 0 has the coordinate nan"),
        ({"cell": np.ones((3, 3))}, "needs a volume"),
        ({"cell": np.diag([1e-7, 5, 5])}, "too little for a cutoff"),
        ({"types": np.int32([0, 2])}, "type 2 is not in"),
        ({"types": np.int32([0, 1, 1])}, "'coord' must have shape"),
        ({"natoms": [1, 2]}, "natoms must start with"),
        ({"slots": (0, 0)}, "slots for neighbours"),
    ],
)
def test_bad_atoms(s, change, message):
    good = {"positions": np.eye(3)[None, :2], "types": np.int32([0, 1])}
    good |= {"cell": np.eye(3) * 5, "slots": (2, 2)}
    with pytest.raises(graphd.Error, match=message):
        s.run(describe(s, **good | change)[0][0])


def test_a_neighbour_that_is_no_atom(s):
    inputs = np.zeros((1, 4)), np.zeros((1, 12)), np.int32([[1]]), np.int32([1, 1])
    with pytest.raises(graphd.Error, match="neighbour 1 is not among 1 atoms"):
        s.run(s.op("ProdForceSeA", *inputs, n_a_sel=1))
