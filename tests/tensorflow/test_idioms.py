"""Pieces of everyday programs, which spread over many ops, against TensorFlow in process."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.tensorflow.programs import data, dense, weights


def started(sess, *fetches, feeds=None, times=3):
    sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    return [sess.run(fetches, feeds) for _ in range(times)]


def clipping_schedules_and_averages(sess):
    x, step = data(9, 4), tf.train.get_or_create_global_step()
    loss = tf.reduce_mean(tf.nn.l2_normalize(dense(x[0], 3), 1)[:, 1:] ** 2)
    rate = tf.train.exponential_decay(0.1, step, 2, 0.5, staircase=True)
    rate += tf.train.piecewise_constant(step, [1], [0.1, 0.01]) + tf.train.cosine_decay(
        0.1, step, 9
    )
    variables = tf.trainable_variables()
    gradients, norm = tf.clip_by_global_norm(tf.gradients(loss, variables), 0.1)
    optimiser = tf.train.MomentumOptimizer(rate, 0.5, use_nesterov=True)
    average = tf.train.ExponentialMovingAverage(0.9)
    with tf.control_dependencies(
        [optimiser.apply_gradients(zip(gradients, variables, strict=True), step)]
    ):
        update = average.apply(variables)
    return started(sess, norm, update, feeds=dict([x])), sess.run(average.average(variables[0]))


def metrics(sess):
    labels, scores = tf.constant([0, 1, 1, 0, 1]), tf.constant([0.1, 0.9, 0.4, 0.6, 0.7])
    guesses = tf.cast(scores > 0.5, tf.int32)
    values, updates = zip(
        tf.metrics.accuracy(labels, guesses),
        tf.metrics.auc(labels, scores),
        tf.metrics.precision(labels, guesses),
        tf.metrics.mean_iou(labels, guesses, 2),
        tf.metrics.root_mean_squared_error(tf.cast(labels, tf.float32), scores),
        strict=True,
    )
    started(sess, updates)
    return sess.run([values, tf.confusion_matrix(labels, guesses)])


def losses(sess):
    x, y = data(6, 4), tf.one_hot([0, 1, 2, 3, 0, 1], 4)
    all_losses = [
        tf.losses.softmax_cross_entropy(y, x[0], label_smoothing=0.1, weights=[1, 2, 0, 1, 1, 1]),
        tf.losses.sigmoid_cross_entropy(y, x[0]),
        tf.losses.huber_loss(y, x[0], delta=0.3),
        tf.losses.hinge_loss(y, x[0]),
        tf.losses.log_loss(y, x[0]),
        tf.reduce_logsumexp(x[0]) + tf.math.reduce_std(x[0]) + tf.norm(x[0]),
    ]
    return sess.run([all_losses, tf.gradients(all_losses, x[0])], dict([x]))


def weights_of_an_open_shape(sess):
    x, scale = data(6, 4), tf.placeholder(tf.float32)
    loss = tf.losses.absolute_difference(x[0], x[0] ** 2, scale)
    return [sess.run(loss, {x[0]: x[1], scale: value}) for value in (2, x[1][:, :1], x[1])]


def set_algebra(sess):
    a, b = (data(3, 2, size, classes=6)[1] for size in (5, 3))
    operations = tf.sets.difference, tf.sets.intersection, tf.sets.union
    words = tf.sets.difference(a.astype(str), b.astype(str), aminusb=False)
    return [tuple(sparse) for sparse in sess.run([words, *(each(a, b) for each in operations)])]


def attention(sess):
    x = data(2, 5, 8)
    q, k, v = tf.unstack(tf.einsum("btd,dnhs->nbhts", x[0], weights(8, 3, 2, 4)))
    causal = tf.linalg.band_part(tf.ones([5, 5]), -1, 0) > 0
    visible = tf.logical_and(causal, tf.sequence_mask([3, 5], 5)[:, None, None])
    mixed = tf.nn.softmax(tf.where_v2(visible, tf.matmul(q, k, transpose_b=True), -1e9)) @ v
    mean, variance = tf.nn.moments(mixed, -1, keepdims=True)
    normalised = tf.nn.batch_normalization(mixed, mean, variance, None, None, 1e-3)
    loss = tf.reduce_mean(tf.tensordot(tf.nn.swish(normalised), weights(4, 2), 1) ** 2)
    return started(sess, loss, tf.train.AdamOptimizer(0.01).minimize(loss), feeds=dict([x]))


def second_derivatives(sess):
    x = data(4, 2)
    y = dense(tf.tanh(dense(x[0], 5)), 1)
    (slope,) = tf.gradients(y, x[0])
    penalty = tf.reduce_mean((tf.norm(slope, axis=1) - 1) ** 2)
    step = tf.train.GradientDescentOptimizer(0.1).minimize(penalty)
    return started(sess, penalty, step, feeds=dict([x])), sess.run(tf.hessians(y, x[0]), dict([x]))


def k_means(sess):
    x = data(30, 2)
    centres = tf.Variable(x[1][:3])
    nearest = tf.argmin(tf.reduce_sum((x[0][:, None] - centres) ** 2, -1), 1)
    update = centres.assign(tf.math.unsorted_segment_mean(x[0], nearest, 3))
    parts = tf.dynamic_partition(x[0], tf.cast(nearest, tf.int32), 3)
    return started(sess, update, parts, tf.bincount(tf.cast(nearest, tf.int32)), feeds=dict([x]))


def gaussian_process(sess):
    x, scale = tf.linspace(0.0, 1.0, 6)[:, None], tf.Variable(0.5)
    kernel = tf.exp(-((x - tf.transpose(x)) ** 2) / scale) + 0.1 * tf.eye(6)
    solved = tf.linalg.cholesky_solve(tf.linalg.cholesky(kernel), tf.sin(x))
    loss = tf.reduce_sum(solved * x) + tf.linalg.logdet(kernel) + tf.linalg.trace(kernel)
    return started(sess, loss, tf.train.AdadeltaOptimizer(1.0).minimize(loss))


def initialisers(sess):
    makers = [
        tf.glorot_uniform_initializer(),
        tf.variance_scaling_initializer(),
        tf.random_normal_initializer(),
        tf.orthogonal_initializer(),
        tf.initializers.identity(),
    ]
    first = [tf.get_variable(f"v{i}", [4, 4], initializer=make) for i, make in enumerate(makers)]
    second = tf.Variable(first[0].initial_value * 2)
    split = tf.get_variable("split", [7, 2], partitioner=tf.fixed_size_partitioner(3))
    missing = sess.run(tf.report_uninitialized_variables())
    return missing, started(sess, first, second, tf.nn.embedding_lookup(split, [6, 0, 3]))


def edits_of_a_variable(sess):
    table = tf.Variable(tf.zeros([4, 3]))
    edits = [
        table[1:3, ::2].assign(tf.ones([2, 2])),
        tf.scatter_add(table, [0, 0], tf.ones([2, 3])),
        tf.scatter_nd_update(table, [[3, 1]], [7.0]),
        tf.assign(table, tf.roll(tf.reverse(table, [1]), 1, 0)),
    ]
    sess.run(table.initializer)
    return [sess.run(edit) for edit in edits]


def word_vectors(sess):
    ids = tf.SparseTensor([[0, 0], [0, 1], [1, 0]], tf.constant([3, 1, 3], tf.int64), [2, 2])
    bags = tf.nn.embedding_lookup_sparse(weights(9, 4), ids, None, combiner="mean")
    loss = tf.reduce_sum(tf.sparse.sparse_dense_matmul(tf.cast(ids, tf.float32), bags) ** 2)
    return started(sess, loss, tf.train.AdamOptimizer(0.1).minimize(loss))


def autograph(sess):
    @tf.function
    def collatz_steps(n):
        steps = 0
        while n > 1:
            n = 3 * n + 1 if n % 2 == 1 else n // 2
            steps += 1
        return steps

    n = tf.placeholder(tf.int32, [])
    return sess.run(collatz_steps(n), {n: 27})


IDIOMS = [
    clipping_schedules_and_averages,
    metrics,
    losses,
    weights_of_an_open_shape,
    set_algebra,
    attention,
    second_derivatives,
    k_means,
    gaussian_process,
    initialisers,
    edits_of_a_variable,
    word_vectors,
    autograph,
]


@pytest.mark.parametrize("idiom", IDIOMS)
def test_idiom(compare, idiom):
    compare(idiom, 1e-4)


def test_a_monitored_session_writes_summaries(target, behaviour, tmp_path):
    with tf.Graph().as_default():
        count = tf.train.get_or_create_global_step().assign_add(1)
        tf.summary.scalar("half", tf.cast(count, tf.float32) / 2)
        with tf.train.MonitoredTrainingSession(
            target,
            config=tf.ConfigProto(isolate_session_state=True),
            hooks=[tf.train.StopAtStepHook(last_step=4)],
            summary_dir=str(tmp_path),
            save_summaries_steps=1,
        ) as sess:
            while not sess.should_stop():
                sess.run(count)
        tf.summary.FileWriterCache.clear()
    (log,) = tmp_path.glob("events.*")
    values = [v for event in tf.train.summary_iterator(str(log)) for v in event.summary.value]
    np.testing.assert_array_equal([v.simple_value for v in values if v.tag == "half"][:2], [0.5, 1])
