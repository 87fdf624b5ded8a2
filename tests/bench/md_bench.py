"""Molecular dynamics of water under a DeePMD model, against LAMMPS with DeePMD-kit.

Both compute in float64 on all the cores. LAMMPS has the fastest of its ways to use them. On either
side a time is that of a step, without starting and loading.

Usage: python -m tests.bench.md_bench [lammps] [scaling]
"""

import os
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.bench.turns import compare, readable
from tests.support import deepmd_kit
from tests.support.atoms import water_box
from tests.support.daemon import Daemon
from tests.support.workflows import Project, deepmd, simulation

CORES = len(os.sched_getaffinity(0))
STEPS = 30
# MPI ranks, and TensorFlow's threads within an op and across ops.
LAMMPS_WAYS = [(1, CORES, 1), (1, 1, CORES), (1, CORES, CORES), (CORES, 1, 1)]


class Graphd:
    def __init__(self, folder, daemon, atoms, steps):
        driver = {"task": "md", "md_style": "nvt", "timestep": 0.5, "velocity_seed": 1}
        driver |= {"steps": 2 * steps, "dump_period": steps}
        self.steps = steps
        self.project = Project(folder, daemon.address)
        self.project.write(simulation(driver, deepmd(deepmd_kit.model())), atoms)

    def step_seconds(self):
        """From the second dump to the third."""
        shutil.rmtree(self.project / "_scan", ignore_errors=True)
        table = self.project.candidate() / "thermo.out"
        with self.project.start() as process:
            while not table.exists() or table.read_text().count("\n") < 3:
                assert process.poll() is None, process.stdout.read()
                time.sleep(0.02)
            second_dump = table.stat().st_mtime
            output = process.communicate()[0]
        assert process.returncode == 0, output
        return (table.stat().st_mtime - second_dump) / self.steps


def run_lammps(folder, start, way, steps):
    """The seconds of a step, and the energy after the last."""
    ranks, within, across = way
    commands = f"""timestep 0.0005
        fix thermostat all nvt temp 300 300 0.1
        compute_modify thermostat_temp extra/dof 0
        run 5
        run {steps - 5}
        print "energy $(pe:%.10f)" """
    threads = {"OMP_NUM_THREADS": within, "DP_INTRA_OP_PARALLELISM_THREADS": within}
    threads["DP_INTER_OP_PARALLELISM_THREADS"] = across
    environment = {name: str(count) for name, count in threads.items()}
    log = deepmd_kit.lammps(folder, start, [deepmd_kit.model()], commands, ranks, **environment)
    seconds = float(re.findall(r"Loop time of (\S+)", log)[-1]) / (steps - 5)
    return seconds, float(re.search(r"^energy (\S+)", log, re.MULTILINE)[1])


def against_lammps(folder):
    with Daemon() as daemon:
        ours = Graphd(folder / "ours", daemon, water_box(), STEPS)
        ours.step_seconds()
        start, after, _ = ours.project.frames()
        times = {way: run_lammps(folder, start, way, STEPS // 2)[0] for way in LAMMPS_WAYS}
        for way, seconds in times.items():
            print("   LAMMPS with {} ranks, {} x {} threads:".format(*way), readable(seconds, "s"))

        def theirs():
            """The two best ways are close, so each turn tries both."""
            best = sorted(times, key=times.get)[:2]
            seconds, energies = np.transpose([run_lammps(folder, start, x, STEPS) for x in best])
            np.testing.assert_allclose(energies, after.get_potential_energy(), rtol=0, atol=1e-5)
            return min(seconds)

        title = "DeePMD, a step of 192 atoms / LAMMPS"
        return compare(title, ours.step_seconds, theirs, turns=3, at_least=2, row=20)


def peak_bytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def at_ten_times_the_atoms(folder):
    with Daemon() as first, Daemon() as second:
        large = Graphd(folder / "large", first, water_box((8, 8, 10)), STEPS // 10)
        small = Graphd(folder / "small", second, water_box(), STEPS)
        title = "DeePMD, {} at 1,920 atoms; at 192"
        times = large.step_seconds, small.step_seconds
        peaks = (lambda: peak_bytes(first)), (lambda: peak_bytes(second))
        fast = compare(title.format("a step"), *times, turns=3, within=12)
        lean = compare(title.format("peak memory"), *peaks, turns=2, within=12, unit="B")
        return fast and lean


def main():
    parts = {"lammps": against_lammps, "scaling": at_ten_times_the_atoms}
    with tempfile.TemporaryDirectory() as folder:
        met = [parts[name](Path(folder)) for name in sys.argv[1:] or parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
