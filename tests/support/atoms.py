"""Structures for the tests of molecular dynamics."""

import itertools

import numpy as np
from ase import Atoms
from ase.build import bulk, molecule


def water_box(sides=(4, 4, 4), seed=0):
    """Molecules on a grid at the density of water, each turned and nudged at random."""
    spacing = 3.111
    random = np.random.default_rng(seed)
    box = Atoms(cell=np.multiply(sides, spacing), pbc=True)
    for site in itertools.product(*map(range, sides)):
        water = molecule("H2O")
        water.euler_rotate(*random.uniform(0, 360, 3))
        water.translate((np.add(site, 0.5) + random.uniform(-0.05, 0.05, 3)) * spacing)
        box += water
    return box


def argon(cells=2, rattle=0.05, seed=0):
    crystal = bulk("Ar", "fcc", a=5.26, cubic=True).repeat(cells)
    crystal.rattle(rattle, seed=seed)
    return crystal
