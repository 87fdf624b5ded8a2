"""Seeds for the fuzzers of files, from those that the tests have written."""

import io
import itertools

import numpy as np

from tests.fuzz.messages import Bundle, Conversation

LARGEST_FILE = 4 << 10


def arrays():
    shapes = [(), (0, 3), (2, 3, 2)]
    for code, shape, order, version in itertools.product(
        ["?", "i1", ">u2", "<f4", ">f8"], shapes, "CF", [(1, 0), (3, 0)]
    ):
        file = io.BytesIO()
        np.lib.format.write_array(file, np.ones(shape, code, order), version)
        yield file.getvalue()


def bundle(dtype, shape, shard):
    shape = {"dim": [{"size": size} for size in shape]}
    entry = {"dtype": dtype, "shape": shape, "size": len(shard)}
    return Bundle(header={"num_shards": 1}, rows=[{"key": b"x", "entry": entry}], shard=shard)


def bundles():
    # The fuzzer takes every checksum of data for zero.
    for dtype, size in ("DT_FLOAT", 24), ("DT_BOOL", 6), ("DT_INT64", 48), ("DT_STRING", 0):
        shard = bytes(range(size)) or bytes([1] * 6) + bytes(4) + b"abcdef"
        whole = bundle(dtype, [2, 3], shard)
        whole.slice_specs.extend(["2 3 0,1:-", "2 3 -:1,2"])
        whole.damage.add(position=3)
        yield whole
        sliced = bundle(dtype, [4, 3], b"")
        sliced.shard = shard
        sliced.slice_specs.append("4 3 1,2:-")
        for start in 0, 2:
            sliced.rows[0].entry.slices.add(extent=[{"start": start, "length": 2}, {}])
            key = b"\0x\0\1\1\2" + bytes([0x80 + start, 0x82, 0x80, 0x7F])
            sliced.rows.add(key=key, entry=whole.rows[0].entry)
        yield sliced


def seeds_in(folder):
    yield from (("npy", data) for data in arrays())
    for message in bundles():
        yield "checkpoint", Conversation(calls=[{"read_bundle": message}]).SerializeToString()
    for fuzzer, pattern in ("npy", "*.npy"), ("xyz", "*.xyz"), ("workflow", "*.yaml"):
        for path in folder.rglob(pattern):
            if path.is_file() and path.stat().st_size <= LARGEST_FILE:
                yield fuzzer, path.read_bytes()
