"""tf.train.Saver and its ops under --data-dir, against TensorFlow in process."""

import os
import resource
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.support.daemon import BIN, Daemon

NUMBERS = "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64"
DATA = ".data-00000-of-00001"
errors = tf.errors


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def ours(data_dir):
    with Daemon(f"--data-dir={data_dir}") as daemon:
        yield f"grpc://{daemon.address}"


@pytest.fixture
def folder(data_dir, tmp_path):
    path = data_dir / tmp_path.name
    path.mkdir()
    return path


@contextmanager
def session_on(target):
    config = tf.ConfigProto(isolate_session_state=True, operation_timeout_in_ms=60_000)
    with tf.Graph().as_default(), tf.Session(target, config=config) as session:
        yield session


def save(target, prefix, tensors, slices=None):
    with session_on(target) as session:
        values = [tf.constant(value) for value in tensors.values()]
        slices = slices or [""] * len(values)
        session.run(
            tf.raw_ops.SaveV2(
                prefix=str(prefix),
                tensor_names=list(tensors),
                shape_and_slices=slices,
                tensors=values,
            )
        )


def restore(target, prefix, name="x", dtype=tf.int32, part=""):
    with session_on(target) as session:
        # Fed, so that the client's own shape rule does not judge it.
        parts = tf.placeholder(tf.string, [1])
        tensors = tf.raw_ops.RestoreV2(
            prefix=str(prefix), tensor_names=[name], shape_and_slices=parts, dtypes=[dtype]
        )
        return session.run(tensors[0], {parts: [part]})


def merge(target, sources, prefix, **attrs):
    with session_on(target) as session:
        session.run(
            tf.raw_ops.MergeV2Checkpoints(
                checkpoint_prefixes=[str(source) for source in sources],
                destination_prefix=str(prefix),
                **attrs,
            )
        )


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def samples():
    random = np.random.default_rng(1)
    values = {
        name: random.uniform(0, 100, (3, 5)).astype(tf.as_dtype(name).as_numpy_dtype)
        for name in NUMBERS.split()
    }
    return values | {
        "bool": random.random(7) < 0.5,
        "scalar": np.float32(2.5),
        "empty": np.zeros((0, 3), np.float32),
        "large": random.random(300_001, np.float32),
        "strings": np.array([[b"", b"a\0b"], [b"\xff" * 200, b"x" * 600_000]], object),
    }


def test_files_are_those_of_tensorflow(ours, folder):
    values = samples()
    save("", folder / "theirs", values)
    save(ours, folder / "ours", values)
    assert (folder / f"ours{DATA}").read_bytes() == (folder / f"theirs{DATA}").read_bytes()
    for name, value in values.items():
        dtype = tf.string if value.dtype == object else value.dtype
        for reader, prefix in (("", "ours"), (ours, "theirs")):
            actual = restore(reader, folder / prefix, name, dtype)
            np.testing.assert_array_equal(actual, value, strict=True)


def test_an_index_of_many_blocks(ours, folder):
    names = [f"{'layer/' * 60}{i}"[::-1] for i in range(1000)]
    for writer, reader in ((ours, ""), ("", ours)):
        save(writer, folder / "many", {name: i for i, name in enumerate(names)})
        assert [restore(reader, folder / "many", names[i]) for i in (0, 567, 999)] == [0, 567, 999]


def training(parts):
    partitioner = tf.fixed_size_partitioner(parts)
    start = tf.constant_initializer(0.5)
    table = tf.get_variable("table", [9, 4], initializer=start, partitioner=partitioner)
    tf.get_variable("words", initializer=["a", "bc"], trainable=False)
    loss = tf.reduce_sum(tf.squared_difference(table, np.arange(36, dtype="f").reshape(9, 4)))
    step = tf.train.get_or_create_global_step()
    return loss, tf.train.GradientDescentOptimizer(0.1).minimize(loss, step)


@pytest.mark.parametrize("sharded", [False, True])
def test_training_goes_on_in_the_other_runtime(ours, folder, behaviour, sharded):
    for writer, reader in ((ours, ""), ("", ours)):
        with session_on(writer) as session:
            loss, train = training(parts=3)
            saver = tf.train.Saver(sharded=sharded, max_to_keep=1)
            session.run(tf.global_variables_initializer())
            for _ in range(2):
                session.run(train)
                saver.save(session, str(folder / "model"), tf.train.get_global_step())
            session.run(train)
            expected = session.run(loss)
        suffixes = [DATA, ".index", ".meta"]
        assert sorted(os.listdir(folder)) == ["checkpoint"] + [f"model-2{s}" for s in suffixes]
        with session_on(reader) as session:
            loss, train = training(parts=2)
            tf.train.Saver(sharded=sharded).restore(session, tf.train.latest_checkpoint(folder))
            session.run(train)
            assert session.run(loss) == pytest.approx(expected)
            assert session.run(tf.train.get_global_step()) == 3


@pytest.mark.parametrize("dtype", [tf.int32, tf.string])
def test_slices_in_several_shards(ours, folder, dtype):
    whole = np.arange(9000 * 3, dtype=np.int32).reshape(9000, 3)
    whole = whole.astype(bytes).astype(object) if dtype == tf.string else whole
    parts = {"0,64:-": whole[:64], "64,8936:0,1": whole[64:, :1], "64,8936:1,2": whole[64:, 1:]}
    # TensorFlow writes slices of strings, but cannot put them together.
    for writer, reader in ((ours, ours if dtype == tf.string else ""), ("", ours)):
        sources = [folder / "temp" / f"part{i}" for i in range(3)]
        for source, (part, value) in zip(sources, parts.items(), strict=True):
            save(writer, source, {"a\0b": value}, [f"9000 3 {part}"])
        merge(writer, sources, folder / "all")
        assert len(os.listdir(folder)) == 4
        for part, expected in {"": whole, "9000 3 60,9:0,2": whole[60:69, :2]}.items():
            actual = restore(reader, folder / "all", "a\0b", dtype, part)
            np.testing.assert_array_equal(actual, expected, strict=True)


MISTAKES = {
    "no checkpoint": lambda target, at: restore(target, at / "absent"),
    "no folder": lambda target, at: save(target, at / "a/b/c", {"x": 1}),
    "no key": lambda target, at: restore(target, at / "c", "absent"),
    "another type": lambda target, at: restore(target, at / "c", dtype=tf.float32),
    "another shape": lambda target, at: restore(target, at / "c", part="4 0,2"),
    "slice misspelt": lambda target, at: restore(target, at / "c", part="3 a"),
    "slice not saved": lambda target, at: restore(target, at / "c", "part"),
    "slice does not fit": lambda target, at: save(target, at / "c", {"x": [1]}, ["4 0,2"]),
    "merged twice": lambda target, at: merge(target, [at / "c", at / "c"], at / "d"),
    "merging nothing": lambda target, at: merge(target, [at / "absent"], at / "d"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes_raise_what_tensorflow_does_and_change_nothing(ours, folder, mistake):
    save(ours, folder / "c", {"x": [1, 2, 3], "part": [1]}, ["", "2 0,1"])
    before = contents(folder)
    with pytest.raises(errors.OpError) as actual:
        MISTAKES[mistake](ours, folder)
    assert contents(folder) == before
    with pytest.raises(errors.OpError) as expected:
        MISTAKES[mistake]("", folder)
    assert actual.type is expected.type


def test_a_slice_must_lie_within_its_tensor(ours, folder):
    save(ours, folder / "c", {"x": [1, 2, 3]})
    for part in ("3 2,2", "3 -1,2", "3 -:-", f"3 {2**63 - 1},{2**63 - 1}"):
        with pytest.raises(errors.InvalidArgumentError, match="a slice within it"):
            restore(ours, folder / "c", part=part)


def test_merging_may_skip_sources_and_keep_folders(ours, folder):
    save(ours, folder / "temp/c", {"x": 1})
    sources = [folder / "absent", folder / "temp/c"]
    merge(ours, sources, folder / "d", allow_missing_files=True, delete_old_dirs=False)
    assert os.listdir(folder / "temp") == []
    with pytest.raises(errors.InvalidArgumentError, match="into itself"):
        merge(ours, [folder / "d"], folder / "d")
    assert restore("", folder / "d") == 1


def test_paths_inside_may_be_spelt_in_any_way(ours, folder):
    (folder / "real").mkdir()
    (folder / "absolute").symlink_to(folder / "real")
    (folder / "relative").symlink_to("real")
    save(ours, f"{folder.name}/absolute/c", {"x": 7})
    for prefix in ("real/c", "relative/c", "real/../real//c"):
        assert restore(ours, f"{folder}/{prefix}") == 7


def test_paths_outside_are_denied(ours, target, data_dir, folder, tmp_path):
    save("", tmp_path / "c", {"x": 1})
    save(ours, folder / "inside", {"x": 1})
    before = contents(tmp_path)
    (folder / "out").symlink_to(tmp_path)
    (folder / "link.index").symlink_to(tmp_path / "c.index")
    (folder / "dangling.index").symlink_to(tmp_path / "absent")
    (folder / "half.index").write_bytes(before["c.index"])
    (folder / f"half{DATA}").symlink_to(tmp_path / f"c{DATA}")
    outside = [tmp_path / "c", tmp_path / "new/c", f"../{tmp_path.name}/c", f"{data_dir}2/c"]
    outside += [data_dir] + [folder / name for name in ("out/c", "link", "dangling", "half")]
    for daemon, prefix in [(ours, path) for path in outside] + [(target, folder / "inside")]:
        for action, arguments in (
            (save, (prefix, {"x": 2})),
            (restore, (prefix,)),
            (merge, ([prefix], folder / "merged")),
            (merge, ([folder / "inside"], prefix)),
        ):
            with pytest.raises(errors.PermissionDeniedError, match="--data-dir"):
                action(daemon, *arguments)
    assert contents(tmp_path) == before
    assert restore(ours, folder / "inside") == 1


def test_a_fifo_does_not_block(ours, folder):
    os.mkfifo(folder / "c.index")
    with pytest.raises(errors.FailedPreconditionError, match="not a file"):
        restore(ours, folder / "c")
    save(ours, folder / "c", {"x": 1})
    assert restore(ours, folder / "c") == 1


def test_a_save_that_runs_out_of_room_leaves_the_earlier_one(folder):
    with Daemon(f"--data-dir={folder}") as daemon:
        target = f"grpc://{daemon.address}"
        save(target, "c", {"x": 1})
        before = contents(folder)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
        with pytest.raises(errors.ResourceExhaustedError):
            save(target, "c", {"x": np.arange(1000)})
        assert contents(folder) == before


@pytest.mark.parametrize("shards", [1, 2])
def test_a_crash_at_any_rename_leaves_the_old_checkpoint_or_the_new(
    ours, folder, monkeypatch, shards
):
    def write(target, value):
        if shards == 1:
            return save(target, folder / "c", {"x": value, "y": value})
        for name in "xy":
            save("", folder / name, {name: value})
        return merge(target, [folder / "x", folder / "y"], folder / "c", delete_old_dirs=False)

    found = []
    for rename in range(1, shards + 3):
        write(ours, 1)
        with monkeypatch.context() as patch:
            patch.setenv("LD_PRELOAD", str(BIN / "libcrash_at_rename.so"))
            patch.setenv("CRASH_AT_RENAME", str(rename))
            with Daemon(f"--data-dir={folder}") as doomed:
                write(f"grpc://{doomed.address}", 2)
        found.append({restore(by, folder / "c", name) for by in ("", ours) for name in "xy"})
    assert found == [{1}] + [{2}] * (shards + 1)


def test_saves_and_restores_may_overlap(ours, folder):
    def work(number):
        for _ in range(10):
            save(ours, folder / "c", {"x": [number] * 1000})
            assert len(set(restore(ours, folder / "c"))) == 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert sorted(os.listdir(folder)) == [f"c{DATA}", "c.index"]


def stored_checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def test_damage_is_data_loss(ours, folder):
    save("", folder / "c", {"x": [[1, 2]], "s": ["ab", "c"]}, ["2 2 0,1:-", ""])
    index, data = folder / "c.index", folder / f"c{DATA}"
    with session_on(ours) as session:
        tensors = tf.raw_ops.RestoreV2(
            prefix=str(folder / "c"),
            tensor_names=["x", "s"],
            shape_and_slices=["2 2 0,1:-", ""],
            dtypes=[tf.int32, tf.string],
        )

        def outcome(path, damaged):
            whole = path.read_bytes()
            path.write_bytes(damaged)
            try:
                return [value.tolist() for value in session.run(tensors)]
            except errors.OpError as error:
                return type(error)
            finally:
                path.write_bytes(whole)

        intact = outcome(data, data.read_bytes())
        for path in index, data:
            whole = path.read_bytes()
            for i in range(len(whole)):
                assert outcome(path, whole[:i]) is errors.DataLossError
                flipped = whole[:i] + bytes([whole[i] ^ 0xFF]) + whole[i + 1 :]
                assert outcome(path, flipped) in (errors.DataLossError, intact)

        # The footer gives the offset and size of two blocks. The first lies behind the rows.
        whole = index.read_bytes()
        for size in (b"\xff" * 9 + b"\x01", b"\xfb" + b"\xff" * 8 + b"\x01", b"\xff" * 7 + b"\x01"):
            footer = (b"\0\0\0" + size).ljust(40, b"\0")
            assert outcome(index, whole[:-48] + footer + whole[-8:]) is errors.DataLossError
        end = whole[-48] - 4
        assert stored_checksum(whole[:end]) == whole[end : end + 4]
        for i in range(end - 5):
            for patch in (b"\x7f", b"\xff\xff\xff\xff\x0f"):
                rows = whole[:i] + patch + whole[i + len(patch) : end]
                damaged = rows + stored_checksum(rows) + whole[end + 4 :]
                assert outcome(index, damaged) is not errors.InternalError
        assert outcome(index, whole) == intact
        data.unlink()
        assert outcome(index, whole) is errors.NotFoundError
