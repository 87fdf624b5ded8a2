"""XYZ files as programs and editors write them."""

import ase.io
import numpy as np
import pytest
from ase import Atoms

from tests.support.workflows import FAILED

CELL = 'Lattice="5 0 0 0.5 6 0 0 0 7"'
CLEAN = f'2\n{CELL} Properties=species:S:1:pos:R:3 pbc="T T T"\nO 0 0 0.25\nCl 1.5 -1 2\n'
OVITO = f'2\n{CELL} Origin="0 0 0" Properties=id:I:1:species:S:1:pos:R:3:velo:R:3 Time=0.0\n'
EXPECTED = Atoms(
    "OCl", [[0, 0, 0.25], [1.5, -1, 2]], cell=[[5, 0, 0], [0.5, 6, 0], [0, 0, 7]], pbc=1
)


def read(project, contents, status=0, **keys):
    (project / "in.xyz").write_bytes(contents.encode() if isinstance(contents, str) else contents)
    node = {"type": "read_stru", "fname": "in.xyz"} | keys
    output = project.write({"sessions": {"s": "r"}, "operations": {"r": node}}).run(status=status)
    return output if status else ase.io.read(project / "s/0000.r/structures.xyz", ":")


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t").rstrip(),
        "\n  " + CLEAN.replace("\n", "  \n") + "\n\n",
        CLEAN.replace("Cl 1.5", "CL +15D-1").replace("Lattice=", "lattice = "),
        CLEAN.replace('"T T T"', '[True, True, True] note="it\'s \\"x\\"" flag'),
        CLEAN.replace(CELL, "Lattice=[[5, 0, 0], [0.5, 6, 0], [0, 0, 7]]"),
        CLEAN.replace("species:S", "Z:I").replace("O 0", "8 0").replace("Cl", "17"),
        f"2\n{CELL}\nO 0 0 0.25 -0.8\nCl 1.5 -1 2 0.8\n",
        OVITO + "1 O 0 0 0.25 1 1 1\n2 Cl 1.5 -1 2 1 1 1\n",
    ],
)
def test_forms_of_one_structure(project, contents):
    assert read(project, contents) == [EXPECTED]


def test_numbered_species_need_their_elements(project):
    numbered = OVITO + "1 2 0 0 0.25 1 1 1\n2 1 1.5 -1 2 1 1 1\n"
    assert "in.xyz:3: the species is the number 2" in read(project, numbered, FAILED)
    assert read(project, numbered, type_list=["Cl", "O"]) == [EXPECTED]


def test_empty_text_does_not_swallow_the_next_key(project):
    [atoms] = read(project, CLEAN.replace('pbc="T T T"', 'note= pbc="T T F"'))
    assert list(atoms.pbc) == [True, True, False]


@pytest.mark.parametrize("comment", ["", "Bob's water, E = -1.5 \"raw", "0.5"])
def test_plain_xyz_is_not_periodic(project, comment):
    assert read(project, f"1\n{comment}\nH 1 2 3") == [Atoms("H", [[1, 2, 3]])]


@pytest.mark.parametrize("index", [":", -1, 2, "1:4", "::2", "-2:", "::-1", "9:1:-2"])
def test_indices_are_pythons(project, index):
    frames = "".join(f"1\n\nH {x} 0 0\n" for x in range(6))
    found = [frame.positions[0, 0] for frame in read(project, frames, index=index)]
    assert found == list(np.atleast_1d(np.arange(6)[ase.io.string2index(str(index))]))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "1: the file has no structure"),
        ("3" + CLEAN[1:], "4: the file ends after 2 of the frame's 3 atoms"),
        ("1" + CLEAN[1:], "4: a frame starts with its number of atoms, got 'Cl 1.5 -1 2'"),
        (
            CLEAN.replace("1.5", "1,5"),
            "4: '1,5' is not a finite number; write decimals with a point",
        ),
        (CLEAN.replace("1.5", "nan"), "4: 'nan' is not a finite number"),
        (CLEAN.replace("1.5 ", ""), "4: atom 2 of 2 must have 4 columns, got 3"),
        (CLEAN.replace("Cl", "Xy"), "4: 'Xy' is not an element"),
        (CLEAN.replace(" 7", ""), "2: Lattice must have 9 values, got 8"),
        (CLEAN.replace(CELL, ""), "2: the periodic axes need a Lattice"),
        (CLEAN.replace(CELL, 'a="b ' + CELL), "2: an open quote or bracket hides the Lattice"),
        (CLEAN.replace("pos:R:3", "pos:R:2"), "2: the property 'pos' must have 3 columns"),
    ],
)
def test_a_bad_file_names_its_line(project, contents, message):
    assert f"in.xyz:{message}" in read(project, contents, FAILED)
