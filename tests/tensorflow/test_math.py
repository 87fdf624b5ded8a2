"""TensorFlow's functions with their gradients, which emit more ops than their names suggest."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

IDS = [0, 0, 2, 2]


def sparse(x):
    return tf.sparse.from_dense(tf.linalg.band_part(x, 0, 1))


def positive_definite(x):
    return tf.matmul(x, x, transpose_b=True) + tf.eye(4, dtype=x.dtype)


# Each takes a 4 by 4 matrix of numbers between 0 and 1.
DIFFERENTIABLE = {
    "trigonometry": lambda x: tf.asin(x) + tf.acos(x) * tf.atan(x) + tf.tan(x) + tf.atan2(x, 1 - x),
    "hyperbolic": lambda x: tf.sinh(x) * tf.cosh(x) + tf.asinh(x) + tf.acosh(x + 1) + tf.atanh(x),
    "gamma": lambda x: tf.lgamma(x) + tf.digamma(x) + tf.igamma(x + 1, x) + tf.zeta(x * 0 + 2, x),
    "beta": lambda x: tf.math.lbeta(x) + tf.betainc(x[0] + 1, x[1] + 2, x[2]),
    "error": lambda x: tf.erfc(x) + tf.math.erfinv(x) + tf.math.ndtri(x),
    "guarded": lambda x: tf.math.xlogy(x, x) + tf.math.xdivy(x, x[0]) + tf.div_no_nan(x, x[1]),
    "powers": lambda x: x**x + tf.rsqrt(x) + tf.sqrt(x) + 1 / x + tf.reciprocal(x),
    "reductions": lambda x: tf.reduce_prod(x, 0) + tf.reduce_max(x, 1) + tf.math.reduce_std(x),
    "norms": lambda x: tf.norm(x, axis=0) + tf.math.reduce_euclidean_norm(x, 1),
    "running": lambda x: tf.cumprod(x, 1) + tf.math.cumulative_logsumexp(x),
    "sorting": lambda x: tf.sort(x, 0) + tf.nn.top_k(x, 4).values,
    "masks": lambda x: tf.boolean_mask(x, x > 0.5),
    "where": lambda x: tf.where(x[:, 0] > 0.5, x, -x) + tf.where_v2(x > 0.5, x, x[0]),
    "slices": lambda x: tf.concat([x[::-1, 1:], x[:, :1]], 1) + tf.gather(x, IDS, axis=1),
    "repeats": lambda x: tf.repeat(x, [1, 0, 2, 1], 0) + tf.tile(x[:2], [2, 1]),
    "rolling": lambda x: tf.roll(x, 1, 0) * tf.reverse_sequence(x, [1, 2, 3, 4], 1),
    "mirroring": lambda x: tf.pad(x, [[1, 2], [3, 0]], "REFLECT"),
    "scatters": lambda x: tf.tensor_scatter_nd_sub(x, [[1]], x[:1]) * tf.gather_nd(x, [[0, 1]]),
    "partitions": lambda x: tf.dynamic_stitch(
        [[3, 1], [0, 2]], tf.dynamic_partition(x, IDS, 3)[::2]
    ),
    "segments": lambda x: (
        tf.segment_mean(x, IDS) + tf.segment_max(x, IDS) + tf.segment_prod(x, IDS)
    ),
    "unsorted": lambda x: tf.unsorted_segment_prod(x, IDS, 3) + tf.unsorted_segment_mean(x, IDS, 3),
    "bags": lambda x: tf.sparse_segment_sqrt_n(x, [3, 1, 1, 0], IDS),
    "diagonals": lambda x: tf.linalg.set_diag(x, x[0]) + tf.linalg.diag(x[1]) + tf.linalg.trace(x),
    "einsum": lambda x: tf.einsum("ij,kj,k->i", x, x, x[0]) + tf.einsum("ii", x),
    "tensordot": lambda x: tf.tensordot(x, x, [[0], [1]])[:, :3] + tf.cross(x[:, :3], x[:, 1:]),
    "determinants": lambda x: tf.linalg.logdet(positive_definite(x)) + tf.linalg.slogdet(x)[1],
    "solving": lambda x: (
        tf.linalg.lstsq(x[:, :2], x) + tf.linalg.pinv(tf.reshape(x, [8, 2]))[:, :4]
    ),
    "sparse_product": lambda x: tf.sparse.sparse_dense_matmul(sparse(x), x),
    "sparse_sums": lambda x: tf.sparse.add(sparse(x), x) + tf.sparse.reduce_sum(sparse(x), 0),
    "sparse_layout": lambda x: tf.sparse.to_dense(tf.sparse.transpose(sparse(x))),
    "sparse_lookup": lambda x: tf.nn.safe_embedding_lookup_sparse(
        x, tf.SparseTensor([[0, 0], [0, 1], [2, 0]], np.int64([3, 1, 1]), [3, 2])
    ),
    "clipping": lambda x: tf.clip_by_global_norm([tf.clip_by_norm(x, 1.0), x], 0.5)[0][0],
    "checked": lambda x: tf.check_numerics(x, "x"),
}

OTHERS = {
    "counting": lambda x: tf.bincount(tf.to_int32(x * 5)),
    "confusion": lambda x: tf.confusion_matrix(tf.argmax(x, 0), tf.argmax(x, 1)),
    "searching": lambda x: tf.searchsorted(tf.sort(x), x),
    "histogram": lambda x: tf.histogram_fixed_width(x, np.float64([0, 1]), 5),
    "grids": lambda x: tf.meshgrid(tf.linspace(x[0, 0], 2, 5), x[0]),
    "shuffling": lambda x: [tf.random.shuffle(x), tf.random.categorical(x, 5)],
    "stateless": lambda x: [
        tf.random.stateless_truncated_normal(tf.shape(x), [1, 2]),
        tf.random.stateless_uniform([3], [1, 2], 0, 9, tf.int32),
        tf.random.experimental.stateless_split([1, 2], 3),
        tf.random.stateless_gamma([4], [1, 2], x[0], dtype=x.dtype),
        tf.random.stateless_poisson([4], [1, 2], x[0] * 20),
    ],
    "text": lambda x: tf.strings.reduce_join(tf.strings.as_string(x, precision=2) + "!", 1),
    "words": lambda x: tf.strings.split([tf.strings.upper(tf.strings.format("{} x", x[0]))]).values,
    "summaries": lambda x: tf.summary.merge(
        [tf.summary.scalar("first", x[0, 0]), tf.summary.histogram("all", x)]
    ),
    "assertions": lambda x: tf.group(tf.assert_less(x, x + 1), tf.assert_rank(x, 2), tf.print(x)),
}

X = np.random.default_rng(0).uniform(0.1, 0.9, (4, 4))


@pytest.fixture
def behaviour():
    """Variables and control flow play no part here."""


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_value_and_gradient(compare, name):
    def program(sess):
        x = tf.placeholder(X.dtype, [None, 4])
        y = DIFFERENTIABLE[name](x)
        (gradient,) = tf.gradients(tf.sin(y), x)
        return sess.run([y, tf.convert_to_tensor(gradient)], {x: X})

    compare(program, tolerance=1e-9)


@pytest.mark.parametrize("name", OTHERS)
def test_value(compare, name):
    def program(sess):
        x = tf.placeholder(X.dtype, [None, 4])
        return sess.run(OTHERS[name](x), {x: X})

    compare(program)


def test_generator(compare):
    def program(sess):
        generator = tf.random.Generator.from_seed(7)
        drawn = generator.normal([5])
        sess.run(tf.global_variables_initializer())
        return [sess.run(drawn) for _ in range(3)]

    compare(program)


def test_failed_assertion(compare):
    def program(sess):
        x = tf.placeholder(X.dtype)
        sess.run(tf.assert_positive(-x), {x: X})

    compare(program, raises=tf.errors.InvalidArgumentError)
