"""A chain across two remote workers, against the same on a TensorFlow cluster.

Both sides are driven by TensorFlow's client. With an argument, this is one task of the peer.
"""

import sys
from contextlib import ExitStack

import tensorflow.compat.v1 as tf

from tests.bench.turns import compare, median_seconds, seconds, started
from tests.support.cluster import Cluster, free_address, task

LARGE = 16 << 20


def serve(job, index, master, *workers):
    spec = {"master": [master], "worker": list(workers)}
    server = tf.distribute.Server(spec, job_name=job, task_index=int(index))
    print(server.target, flush=True)
    sys.stdin.read()


class Chain:
    """Worker 0 makes a tensor, and worker 1 reduces it."""

    def __init__(self, stack, address):
        with tf.Graph().as_default():
            with tf.device(task(0)):
                x = tf.placeholder(tf.float32, [])
                small, large = x + 1, tf.fill([LARGE], x)
            with tf.device(task(1)):
                small, large = small * 2, tf.reduce_max(large)
            # Or Grappler could take the fill and its reduction for one value.
            config = tf.ConfigProto()
            config.graph_options.rewrite_options.disable_meta_optimizer = True
            session = tf.Session(f"grpc://{address}", config=config)
        stack.callback(session.close)
        self.small, self.large = (session.make_callable(y, [x]) for y in (small, large))

    def scalar(self):
        return median_seconds(lambda: self.small(1) == 4)

    def tensor(self):
        elapsed, value = seconds(lambda: self.large(3))
        assert value == 3
        return elapsed


def main():
    with Cluster(2) as cluster, ExitStack() as stack:
        addresses = [free_address() for _ in range(3)]
        peers = [
            stack.enter_context(started(sys.executable, "-m", __spec__.name, *role, *addresses))
            for role in (("master", "0"), ("worker", "0"), ("worker", "1"))
        ]
        for peer in peers:
            peer.stdout.readline()
        ours, theirs = Chain(stack, cluster.address), Chain(stack, addresses[0])
        met = [
            compare("Two workers, a scalar: TF cluster", ours.scalar, theirs.scalar, 5, 2),
            compare("Two workers, 64 MiB: TF cluster", ours.tensor, theirs.tensor, 9, 2),
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(serve(*sys.argv[1:]) if sys.argv[1:] else main())
