"""A model with DeePMD's interface and ops, but a quadratic for a network, and its NumPy twin."""

import itertools

import numpy as np

CUTOFF, SMOOTH_FROM = 4.0, 0.5


def neighbours(positions, cell, atom, cutoff):
    """(index, offset) of each, by trying every image that could be near."""
    images = [np.zeros(3)]
    if cell is not None:
        inverse = np.linalg.inv(cell)
        spread = np.ptp(positions @ inverse, axis=0)
        reach = np.ceil(cutoff * np.linalg.norm(inverse, axis=0) + spread).astype(int)
        images = np.array(list(itertools.product(*(range(-n, n + 1) for n in reach)))) @ cell
    offsets = positions[:, None] + images - positions[atom]
    distances = np.linalg.norm(offsets, axis=-1)
    return [(j, offsets[j, k]) for j, k in np.argwhere((distances > 0) & (distances <= cutoff))]


def environment(positions, types, cell, slots):
    """The matrix [atom, slot, 4] before it is normalised, and the neighbour in each slot."""
    matrix = np.zeros((len(positions), sum(slots), 4))
    listed = np.full(matrix.shape[:2], -1)
    for atom in range(len(positions)):
        near = neighbours(positions, cell, atom, CUTOFF)
        near.sort(key=lambda pair: (np.float32(pair[1] @ pair[1]), pair[0], *pair[1]))
        for kind, count in enumerate(slots):
            chosen = [pair for pair in near if types[pair[0]] == kind][:count]
            for slot, (other, d) in enumerate(chosen, sum(slots[:kind])):
                r = np.linalg.norm(d)
                u = np.clip((r - SMOOTH_FROM) / (CUTOFF - SMOOTH_FROM), 0, 1)
                switch = 1 - 10 * u**3 + 15 * u**4 - 6 * u**5
                matrix[atom, slot] = switch * np.array([1 / r, *d / r**2])
                listed[atom, slot] = other
    return matrix, listed


def energy(atoms, strength, slots=(40, 80)):
    types = [("O", "H").index(symbol) for symbol in atoms.symbols]
    matrix, _ = environment(
        atoms.positions, types, atoms.cell[:] if all(atoms.pbc) else None, slots
    )
    return strength * np.sum(matrix**2) / 2


def save(path, strength, type_map="O H", environment_op="ProdEnvMatA", **texts):
    """In the text form. The slots are those that `energy` takes by default."""
    slots = (40, 80) if type_map == "O H" else (80, 40)
    lines = []

    def node(name, op, *inputs, **attrs):
        fields = [f'input: "{x}"' for x in inputs]
        fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
        lines.append(f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}')
        return name

    def constant(name, dtype, values, *dims):
        shape = " ".join(f"dim {{ size: {dim} }}" for dim in dims)
        tensor = f"tensor {{ dtype: DT_{dtype} tensor_shape {{ {shape} }} {values} }}"
        return node(name, "Const", dtype=f"type: DT_{dtype}", value=tensor)

    texts = {"model_attr/tmap": type_map, "model_attr/model_type": "ener"} | texts
    for name, text in texts.items():
        constant(name, "STRING", f"string_val: {text!r}")
    for name in ("coord", "box", "type", "natoms", "mesh"):
        dtype = "DOUBLE" if name in ("coord", "box") else "INT32"
        node(f"t_{name}", "Placeholder", dtype=f"type: DT_{dtype}")
    row = constant("row", "INT32", "int_val: 1 int_val: -1", 2)
    coord, types, box = (node(x, "Reshape", f"t_{x}", row) for x in ("coord", "type", "box"))
    zeros, ones = (constant(f"all{x}", "DOUBLE", f"double_val: {x}", 2, 480) for x in (0, 1))
    node(
        *("env", environment_op, coord, types, "t_natoms", box, "t_mesh", zeros, ones),
        rcut_r=f"f: {CUTOFF}",
        rcut_r_smth=f"f: {SMOOTH_FROM}",
        sel_a=f"list {{ i: {slots[0]} i: {slots[1]} }}",
    )
    node("slope", "Mul", "env", constant("strength", "DOUBLE", f"double_val: {strength}"))
    node("half", "Mul", "env", constant("0.5", "DOUBLE", "double_val: 0.5"))
    node("terms", "Mul", "slope", "half")
    node("o_energy", "Sum", "terms", constant("axis", "INT32", "int_val: 1"))
    node("o_force", "ProdForceSeA", "slope", "env:1", "env:3", "t_natoms", n_a_sel="i: 120")
    node(
        *("o_virial", "ProdVirialSeA", "slope", "env:1", "env:2", "env:3", "t_natoms"),
        n_a_sel="i: 120",
    )
    path.write_text("\n".join(lines))
    return path
