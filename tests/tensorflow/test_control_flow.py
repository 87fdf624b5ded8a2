"""Branches and loops of both kinds, with their gradients, against TensorFlow in process."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

X = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)


def repeat(count, body, start):
    return tf.while_loop(lambda i, _: i < count, lambda i, v: (i + 1, body(i, v)), (0, start))[1]


def nested_branches(x, n):
    def inner():
        return tf.cond(n > 2, lambda: tf.sin(x), lambda: x * x)

    return tf.cond(n > 0, lambda: inner() * x, lambda: tf.exp(x)[:2])


def switch_case(x, n):
    return tf.switch_case(n - 1, [lambda: x + 1, lambda: tf.tanh(x), lambda: x * x])


def branch_in_loop(x, n):
    return repeat(n, lambda i, v: tf.cond(i % 2 > 0, lambda: v * x, lambda: tf.tanh(v)), x)


def loop_in_branch(x, n):
    return tf.cond(n > 1, lambda: repeat(n, lambda _, v: tf.sin(v) * x, x), lambda: -x)


def nested_loops(x, n):
    return repeat(n, lambda i, v: repeat(i + 1, lambda _, w: tf.tanh(w * x + v), v), x)


def loop_in_condition(x, n):
    def goes_on(i, _):
        return repeat(i, lambda j, total: total + j, 0) < n

    return tf.while_loop(goes_on, lambda i, v: (i + 1, v * x), (0, x))[1]


def growing_loop(x, n):
    def body(i, rows):
        return i + 1, tf.concat([rows, tf.tanh(rows[-1:])], 0)

    shapes = tf.TensorShape([]), tf.TensorShape([None, 3])
    return tf.while_loop(lambda i, _: i < n, body, (0, x), shapes)[1]


def scan(x, _):
    return tf.scan(lambda total, row: tf.tanh(total * row), x, reverse=True)


def nested_maps(x, _):
    return tf.map_fn(lambda row: tf.foldl(tf.multiply, tf.map_fn(tf.sin, row)), x)


def array_read_twice(x, n):
    array = tf.TensorArray(tf.float32, 0, dynamic_size=True, clear_after_read=False)
    array = repeat(n + 1, lambda i, a: a.write(i, x[i] * x[0]), array)
    return array.read(0) * array.read(n) + tf.reduce_sum(array.concat()) + array.gather([0, 0])


def array_split(x, _):
    array = tf.TensorArray(tf.float32, 2, dynamic_size=True, infer_shape=False).split(x, [2, 3])
    return array.write(2, x[:1] * 2).concat() ** 2


def function_call(x, n):
    @tf.function
    def power(x, n):
        values, _ = tf.math.top_k(x, 2)
        return repeat(n, lambda _, v: v * values, values)

    return power(x, n)


FORMULAS = [
    nested_branches,
    switch_case,
    branch_in_loop,
    loop_in_branch,
    nested_loops,
    loop_in_condition,
    growing_loop,
    scan,
    nested_maps,
    array_read_twice,
    array_split,
    function_call,
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_values_and_gradients(compare, formula):
    def program(sess):
        x, n = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.int32, [])
        y = formula(x, n)
        gradient = tf.convert_to_tensor(tf.gradients(tf.reduce_sum(y * y), x)[0])
        return [sess.run([y, gradient], {x: X, n: count}) for count in (0, 1, 3)]

    compare(program, 1e-4)


@pytest.mark.parametrize("behaviour", ["v1"], indirect=True)
def test_a_gradient_may_come_after_its_loop_has_run(compare):
    def program(sess):
        x = tf.placeholder(tf.float32, [5, 3])
        y = branch_in_loop(x, 4)
        return sess.run(y, {x: X}), sess.run(tf.gradients(y, x), {x: X})

    compare(program)


def test_only_the_branch_that_is_taken_has_effects(compare):
    def program(sess):
        count, flag = tf.Variable(0), tf.placeholder_with_default(False, [])
        step = tf.cond(flag, lambda: count.assign_add(10), lambda: count.assign_add(1))
        sess.run(count.initializer)
        return [sess.run(step), sess.run(step, {flag: True}), sess.run(step, {flag: False})]

    compare(program)


def test_a_loop_sees_its_own_updates(compare):
    def program(sess):
        total = tf.Variable(1)

        def body(i):
            with tf.control_dependencies([total.assign_add(i)]):
                return i + 1

        loop = tf.while_loop(lambda i: i < 5, body, [0], parallel_iterations=1)
        sess.run(total.initializer)
        return sess.run(loop), sess.run(total)

    compare(program)


def test_a_failed_assertion(compare):
    def program(sess):
        x = tf.placeholder(tf.int32, [])
        with tf.control_dependencies([tf.Assert(x > 0, [x])]):
            y = x + 1
        assert sess.run(y, {x: 1}) == 2
        sess.run(y, {x: 0})

    compare(program, raises=tf.errors.InvalidArgumentError)


@pytest.mark.parametrize("behaviour", ["v1"], indirect=True)
def test_a_tensor_whose_branch_is_not_taken_has_no_value(compare):
    def program(sess):
        flag = tf.placeholder(tf.bool, [])
        no, yes = tf.raw_ops.Switch(data=1.0, pred=flag)
        merged = tf.raw_ops.Merge(inputs=[no - 1, yes + 1])
        assert sess.run(list(merged), {flag: True}) == [2, 1]
        sess.run(no * 2, {flag: True})

    compare(program, raises=tf.errors.InvalidArgumentError)


@pytest.mark.parametrize("seed", range(6))
def test_random_nests_of_branches_and_loops(compare, seed):
    def nest(rng, v, x, depth):
        kind, seeds = rng.integers(3) if depth else 3, rng.integers(1 << 30, size=2)
        # A part may be traced more than once, and must come out the same.
        first, second = (
            lambda w, s=s: nest(np.random.default_rng(s), w, x, depth - 1) for s in seeds
        )
        if kind == 0:
            return tf.cond(tf.reduce_sum(v) > 0, lambda: first(v), lambda: second(v))
        if kind == 1:
            return repeat(seeds[0] % 3, lambda _, w: first(w), v)
        return second(first(v)) if kind == 2 else tf.sin(v * x + rng.normal())

    def program(sess):
        x = tf.placeholder(tf.float32, [3])
        y = nest(np.random.default_rng(seed), x, x, 3)
        return [sess.run([y, tf.gradients(y, x)], {x: row}) for row in X]

    compare(program, 1e-4)


def test_what_only_an_unused_result_needs_does_not_run(compare):
    def program(sess):
        count, flag = tf.Variable(0), tf.placeholder(tf.bool, [])
        first, _ = tf.cond(flag, lambda: (1, count.assign_add(1)), lambda: (2, count.assign(7)))
        last, _ = tf.while_loop(
            lambda i, _: i < 3, lambda i, _: (i + 1, count.assign_add(1)), (0, 0)
        )
        sess.run(count.initializer)
        return sess.run([first, last], {flag: True}), sess.run(count)

    compare(program)
