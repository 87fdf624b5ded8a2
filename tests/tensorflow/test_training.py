"""Ordinary programs train to the losses that they reach in process."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.tensorflow import programs


@pytest.mark.parametrize("model", programs.MODELS)
def test_losses(compare, model):
    def program(sess):
        loss, step, feeds = model()
        sess.run(tf.global_variables_initializer())
        losses = [sess.run([loss, step], feeds)[0] for _ in range(12)]
        assert losses[-1] < losses[0]
        return np.array(losses)

    compare(program, 2e-4)
