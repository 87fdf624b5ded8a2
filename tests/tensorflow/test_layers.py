"""tf.nn, tf.image and the optimisers as programs call them, gradients included."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from tensorflow import image as image_v2

from tests.tensorflow.programs import data, weights

nn, train = tf.nn, tf.train


def sampled(loss, x):
    labels = tf.constant([[3], [40]], tf.int64)
    return loss(weights(90, 4), weights(90), labels, x[:, 0, 0], 8, 90)


def ctc(x):
    labels = tf.SparseTensor([[0, 0], [0, 1], [1, 0]], [1, 2, 0], [2, 2])
    return nn.ctc_loss(labels, x[:, 0], [8, 6], time_major=False)


LAYERS = {
    "conv1d": lambda x: nn.conv1d(x[:, 0], weights(3, 4, 5), 2, "SAME"),
    "conv2d_transpose": lambda x: nn.conv2d_transpose(x, weights(3, 3, 2, 4), [2, 12, 15, 2], 2),
    "conv3d": lambda x: nn.conv3d(x[..., None], weights(2, 2, 2, 1, 3), [1] * 5, "SAME"),
    "atrous": lambda x: nn.atrous_conv2d(x, weights(3, 3, 4, 2), 2, "SAME"),
    "separable": lambda x: nn.separable_conv2d(
        x, weights(3, 3, 4, 2), weights(1, 1, 8, 3), [1] * 4, "SAME", rate=[2, 1]
    ),
    "dilated_pool": lambda x: nn.pool(x, [2, 2], "MAX", "VALID", dilation_rate=[2, 2]),
    "channel_pool": lambda x: tf.stop_gradient(nn.max_pool(x, [1, 1, 1, 2], [1, 1, 1, 2], "VALID")),
    "pool1d": lambda x: nn.avg_pool1d(nn.max_pool1d(x[:, 0], 2, 1, "SAME"), 3, 2, "SAME"),
    "argmax_pool": lambda x: nn.max_pool_with_argmax(x, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")[0],
    "erosion": lambda x: nn.erosion2d(x, weights(2, 2, 4), [1] * 4, [1] * 4, "SAME"),
    "moments": lambda x: nn.batch_normalization(x, *nn.moments(x, [0, 1, 2]), None, None, 0.1),
    "activations": lambda x: nn.selu(nn.softsign(nn.crelu(nn.swish(nn.lrn(x - 0.5))))),
    "pixel_shuffle": lambda x: tf.space_to_depth(tf.depth_to_space(x, 2), 4),
    "cross_entropy": lambda x: nn.softmax_cross_entropy_with_logits_v2(x * x, x, axis=1),
    "nce": lambda x: sampled(nn.nce_loss, x),
    "sampled_softmax": lambda x: sampled(nn.sampled_softmax_loss, x),
    "ctc": ctc,
    "resize": lambda x: image_v2.resize(image_v2.resize(x, [9, 5], "bicubic"), [4, 7], "nearest"),
    "resize_area": lambda x: tf.stop_gradient(image_v2.resize(x, [4, 11], "area")),
    "antialias": lambda x: image_v2.resize(x, [4, 11], antialias=True),
    "crop": lambda x: image_v2.crop_and_resize(x, weights(1, 4) / 9 + 0.5, [1], [3, 3]),
    "standardize": lambda x: image_v2.per_image_standardization(image_v2.rot90(x)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layers(compare, name):
    def program(sess):
        x, value = data(2, 6, 8, 4)
        y = LAYERS[name](x)
        gradients = tf.gradients(nn.l2_loss(y), [x, *tf.trainable_variables()])
        sess.run(tf.global_variables_initializer())
        return sess.run(
            [y, [tf.convert_to_tensor(g) for g in gradients if g is not None]], {x: value}
        )

    compare(program)


def test_optimisers(compare):
    def program(sess):
        step = train.get_or_create_global_step()
        optimisers = [
            train.GradientDescentOptimizer(0.1),
            train.MomentumOptimizer(0.1, 0.9, use_nesterov=True),
            train.AdamOptimizer(0.1),
            train.AdadeltaOptimizer(0.1),
            train.AdagradOptimizer(0.1),
            train.AdagradDAOptimizer(0.1, step, l1_regularization_strength=0.01),
            train.FtrlOptimizer(0.1, l2_shrinkage_regularization_strength=0.1),
            train.ProximalAdagradOptimizer(0.1, l1_regularization_strength=0.1),
            train.ProximalGradientDescentOptimizer(0.1, 0.1, 0.1),
            train.RMSPropOptimizer(0.1, momentum=0.5, centered=True),
        ]
        steps = []
        for optimiser in optimisers:
            rows = nn.embedding_lookup(weights(6, 3), [4, 1, 4])
            steps.append(optimiser.minimize(nn.l2_loss(tf.matmul(rows, weights(3, 2)) - 1)))
        count = step.assign_add(1)
        sess.run(tf.global_variables_initializer())
        for fetches in [count, steps] * 3:
            sess.run(fetches)
        return [np.asarray(value) for value in sess.run(tf.global_variables())]

    compare(program)
