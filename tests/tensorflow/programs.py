"""Small training programs. Each returns its loss, its step and its feeds."""

import numpy as np
import tensorflow.compat.v1 as tf


def data(*shape, classes=None):
    """A placeholder with an open batch, and its value."""
    rng = np.random.default_rng(shape)
    value = rng.integers(classes, size=shape) if classes else rng.random(shape, np.float32)
    return tf.placeholder(value.dtype, [None, *shape[1:]]), value


def weights(*shape):
    return tf.Variable(tf.truncated_normal(shape, stddev=np.prod(shape[:-1]) ** -0.5))


def dense(x, size):
    return tf.nn.bias_add(tf.matmul(x, weights(int(x.shape[1]), size)), tf.Variable(tf.zeros(size)))


def classify(logits, optimiser, *feeds):
    labels = data(len(feeds[0][1]), classes=logits.shape[1])
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels[0], logits=logits)
    loss = tf.reduce_mean(losses)
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        step = optimiser.minimize(loss, tf.train.get_or_create_global_step())
    return loss, step, dict([*feeds, labels])


def regression():
    x, y = data(100, 8), data(100, 1)
    loss = tf.losses.mean_squared_error(y[0], dense(x[0], 1))
    return loss, tf.train.GradientDescentOptimizer(0.1).minimize(loss), dict([x, y])


def perceptron():
    x = data(64, 784)
    hidden = tf.nn.relu(dense(tf.nn.relu(dense(x[0], 256)), 256))
    return classify(dense(hidden, 10), tf.train.AdamOptimizer(1e-4), x)


def convolutional():
    x = data(16, 28, 28, 1)
    image = x[0]
    for channels, pool in (16, tf.nn.max_pool), (32, tf.nn.avg_pool):
        image = tf.nn.conv2d(image, weights(3, 3, int(image.shape[3]), channels), 1, "SAME")
        scale, offset = tf.Variable(tf.ones(channels)), tf.Variable(tf.zeros(channels))
        image, mean, _ = tf.nn.fused_batch_norm(image, scale, offset)
        average = tf.Variable(tf.zeros(channels), trainable=False)
        tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, average.assign_sub(0.1 * (average - mean)))
        image = pool(tf.nn.relu(image), 2, 2, "VALID")
    features = tf.nn.dropout(tf.reshape(image, [-1, 7 * 7 * 32]), rate=0.1, seed=3)
    return classify(dense(features, 10), tf.train.MomentumOptimizer(0.002, 0.9), x)


def wide_convolutional():
    """With filters of 5 x 5 and a large dense layer, its time goes into matrix products."""
    x = data(50, 28, 28, 1)
    image = x[0]
    for channels in 32, 64:
        image = tf.nn.conv2d(image, weights(5, 5, int(image.shape[3]), channels), 1, "SAME")
        image = tf.nn.max_pool(tf.nn.relu(image + tf.Variable(tf.zeros(channels))), 2, 2, "SAME")
    hidden = tf.nn.relu(dense(tf.reshape(image, [-1, 7 * 7 * 64]), 1024))
    return classify(dense(hidden, 10), tf.train.AdamOptimizer(1e-5), x)


def embeddings():
    ids = data(32, 12, classes=500)
    vectors = tf.reduce_mean(tf.nn.embedding_lookup(weights(500, 32), ids[0]), 1)
    return classify(dense(vectors, 4), tf.train.AdagradOptimizer(0.5), ids)


def lstm():
    x = data(16, 20, 8)
    kernel, bias = weights(8 + 32, 4 * 32), tf.Variable(tf.zeros(4 * 32))

    def cell(state, row):
        gates = tf.matmul(tf.concat([row, state[0]], 1), kernel) + bias
        add, new, forget, show = tf.split(gates, 4, 1)
        memory = state[1] * tf.sigmoid(forget + 1) + tf.sigmoid(add) * tf.tanh(new)
        return tf.tanh(memory) * tf.sigmoid(show), memory

    start = tf.zeros([tf.shape(x[0])[0], 32])
    outputs, _ = tf.scan(cell, tf.transpose(x[0], [1, 0, 2]), (start, start))
    return classify(dense(outputs[-1], 3), tf.train.RMSPropOptimizer(0.02), x)


MODELS = [regression, perceptron, convolutional, wide_convolutional, embeddings, lstm]
