"""A water box and models of the usual size, made and run with DeePMD-kit's own tools.

They have a Python of their own, from tests/deepmd-requirements.txt.
"""

import json
import os
import subprocess

import ase.io
import numpy as np

from tests.support.atoms import water_box
from tests.support.daemon import BIN

TOOLS = BIN.parent / "deepmd-venv" / "bin"
MODELS = BIN.parent / "models" / "deepmd"
ELEMENTS = ["O", "H"]
USUAL = {"type": "se_e2_a", "sel": [46, 92], "neuron": [25, 50, 100], "axis_neuron": 16}


def tool(name, *arguments, cwd, **environment):
    result = subprocess.run(
        [TOOLS / name, *arguments],
        cwd=cwd,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def types_of(atoms):
    return [ELEMENTS.index(symbol) for symbol in atoms.symbols]


def write_training_data(folder):
    """A few frames at rest. The models need their statistics, and learn next to nothing."""
    frames = [water_box(seed=seed) for seed in range(3)]
    (folder / "set.000").mkdir(parents=True, exist_ok=True)
    np.savetxt(folder / "type.raw", types_of(frames[0]), fmt="%d")
    for name, values in {
        "coord": [frame.positions.ravel() for frame in frames],
        "box": [frame.cell[:].ravel() for frame in frames],
        "energy": [-30000.0 for _ in frames],
        "force": [np.zeros(frame.positions.size) for frame in frames],
    }.items():
        np.save(folder / "set.000" / name, values)


def model(name="usual", seed=1, fitting=(240, 240, 240), **descriptor):
    """The frozen graph, which is made once."""
    folder = MODELS / f"{name}-{seed}"
    if not (folder / "graph.pb").exists():
        write_training_data(folder / "data")
        script = {
            "model": {
                "type_map": ELEMENTS,
                "descriptor": {"rcut": 6.0, "rcut_smth": 0.5, "seed": seed} | (descriptor or USUAL),
                "fitting_net": {"neuron": fitting, "resnet_dt": True, "seed": seed},
            },
            "learning_rate": {"type": "exp", "start_lr": 1e-4, "stop_lr": 1e-5, "decay_steps": 1},
            "loss": {"type": "ener"},
            "training": {"training_data": {"systems": ["data"]}, "numb_steps": 2, "seed": seed},
        }
        (folder / "input.json").write_text(json.dumps(script))
        tool("dp", "--tf", "train", "input.json", "--skip-neighbor-stat", cwd=folder)
        tool("dp", "--tf", "freeze", "-o", "graph.pb", cwd=folder)
    return folder / "graph.pb"


EVALUATE = """
import sys, numpy
from deepmd.infer import DeepPot
given = numpy.load("given.npz")
cell = given["cell"][None] if given["periodic"] else None
results = DeepPot(sys.argv[1]).eval(given["positions"][None], cell, given["types"])
numpy.savez("results.npz", *results)
"""


def evaluate(folder, atoms, graph):
    """The energy, the forces and the virial."""
    given = {"positions": atoms.positions, "cell": atoms.cell[:], "periodic": all(atoms.pbc)}
    np.savez(folder / "given.npz", types=types_of(atoms), **given)
    tool("python", "-c", EVALUATE, graph, cwd=folder)
    energy, forces, virial = np.load(folder / "results.npz").values()
    return energy.item(), forces[0], virial.reshape(3, 3)


def lammps(folder, atoms, models, commands, ranks=1, **environment):
    """Runs `commands` on the atoms, with their velocities, and returns the log."""
    ase.io.write(
        folder / "in.data",
        atoms,
        format="lammps-data",
        specorder=ELEMENTS,
        masses=True,
        velocities=True,
    )
    committee = " out_freq 1 out_file model_devi.out" if len(models) > 1 else ""
    (folder / "in.lammps").write_text(
        "units metal\nboundary p p p\natom_style atomic\nneighbor 1.0 bin\nread_data in.data\n"
        f"pair_style deepmd {' '.join(map(str, models))}{committee}\npair_coeff * *\n{commands}\n"
    )
    launcher = ["mpiexec", "-launcher", "fork", "-hosts", "127.0.0.1", "-n", str(ranks)]
    command = [*launcher, TOOLS / "lmp"] if ranks > 1 else ["lmp"]
    return tool(*command, "-in", "in.lammps", cwd=folder, **environment)
