import numpy as np

from tests.bench.op_case import Case, Onnx, Operand, f32, f64, weights

POOLS = {"MaxPool": "MaxPool", "AvgPool": "AveragePool"}


def permuted(operand, order):
    return Operand(operand.value.transpose(order), operand.role)


def channels_first(operand):
    return permuted(operand, np.insert(np.arange(operand.value.ndim - 1), 1, -1))


def channels_last(image):
    return [np.moveaxis(image, 1, -1)]


def along(axes, step):
    return [1, *[step] * axes, 1]


def window(axes, stride, dilation=None):
    attrs = dict(strides=along(axes, stride), padding="SAME")
    return attrs | ({"dilations": along(axes, dilation)} if dilation else {})


def shrunk(image, stride, channels):
    return image[0], *(-(-extent // stride) for extent in image[1:-1]), channels


def convolutions(image, taps, stride=1, dilation=1, make=f32, depthwise=False):
    """The op and its two gradients. Each peer gets the layout that it prefers."""
    axes = len(image) - 2
    filters = taps[-1] * (taps[-2] if depthwise else 1)
    groups = image[-1] if depthwise else image[-1] // taps[-2]

    def operands(x, weights):
        grouped = Operand(weights.value.reshape(*taps[:axes], -1, filters), weights.role)
        return channels_first(x), permuted(grouped, [axes + 1, axes, *range(axes)])

    spans = [(size - 1) * dilation + 1 for size in taps[:axes]]
    result = shrunk(image, stride, filters)
    gaps = np.maximum((np.array(result[1:-1]) - 1) * stride + spans - image[1:-1], 0)
    pads = np.concatenate([gaps // 2, gaps - gaps // 2]).tolist()
    steps = dict(strides=[stride] * axes, dilations=[dilation] * axes)
    onnx = Onnx("Conv", operands, channels_last, group=groups, pads=pads, **steps)
    op = "DepthwiseConv2dNative" if depthwise else f"Conv{axes}D"
    attrs, version = window(axes, stride, dilation), "V2" if axes == 3 else ""
    yield Case(op, make(*image), weights(make(*taps)), onnx=onnx, **attrs)
    if dilation == 1 and (depthwise or groups == 1):
        yield Case(f"{op}BackpropInput{version}", image, make(*taps), make(*result), **attrs)
        yield Case(f"{op}BackpropFilter{version}", make(*image), taps, make(*result), **attrs)


def pools(image, size, stride, make=f32):
    axes = len(image) - 2
    suffix, result = "3D" if axes == 3 else "", shrunk(image, stride, image[-1])
    attrs = window(axes, stride) | {"ksize": along(axes, size)}
    steps = dict(kernel_shape=[size] * axes, strides=[stride] * axes, auto_pad="SAME_UPPER")
    for op, name in POOLS.items():
        onnx = Onnx(name, lambda x: [channels_first(x)], channels_last, **steps)
        yield Case(op + suffix, make(*image), onnx=onnx, **attrs)
    yield Case(f"AvgPool{suffix}Grad", image, make(*result), **attrs)
    if axes == 2:
        yield Case("MaxPoolGrad", make(*image), make(*result), make(*result), **attrs)


def batch_norms(image, layout):
    row = f32(image[layout.index("C")], low=0.5)
    for training in False, True:
        attrs = dict(data_format=layout, is_training=training)
        yield Case("FusedBatchNorm", f32(*image), *[row] * 4, **attrs)


def resizes(image, size):
    for op in "ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic":
        yield Case(op, f32(*image), size, half_pixel_centers=True)
    result = f32(image[0], *size, image[-1])
    yield Case("ResizeBilinearGrad", result, f32(*image), half_pixel_centers=True)
    yield Case("ResizeNearestNeighborGrad", result, image[1:3], half_pixel_centers=True)


CASES = [
    *convolutions((8, 28, 28, 64), (3, 3, 64, 64)),
    *convolutions((3, 37, 41, 19), (3, 3, 19, 35)),
    *convolutions((1, 113, 113, 3), (7, 7, 3, 64), stride=2),
    *convolutions((1, 28, 28, 64), (3, 3, 64, 128), stride=2),
    *convolutions((8, 28, 28, 32), (4, 4, 32, 64), stride=2),
    *convolutions((50, 28, 28, 1), (5, 5, 1, 32)),
    *convolutions((16, 14, 14, 32), (5, 5, 32, 64)),
    *convolutions((4, 14, 14, 256), (1, 1, 256, 100)),
    *convolutions((1, 128, 128, 16), (3, 3, 16, 3)),
    *convolutions((1, 200, 200, 1), (5, 5, 1, 1)),
    *convolutions((1, 33, 33, 64), (3, 3, 64, 64), dilation=6),
    *convolutions((2, 28, 28, 128), (3, 3, 4, 128)),
    *convolutions((2, 1, 2000, 48), (1, 7, 48, 48)),
    *convolutions((4, 19, 19, 24), (3, 3, 24, 40), make=f64),
    *convolutions((1, 12, 24, 24, 16), (3, 3, 3, 16, 32)),
    *convolutions((1, 56, 56, 96), (3, 3, 96, 1), depthwise=True),
    *convolutions((8, 29, 29, 72), (5, 5, 72, 1), stride=2, depthwise=True),
    *convolutions((4, 64, 64, 3), (3, 3, 3, 2), depthwise=True),
    *convolutions((2, 1, 500, 144), (1, 31, 144, 1), depthwise=True),
    *convolutions((4, 28, 28, 24), (3, 3, 24, 1), make=f64, depthwise=True),
    *pools((1, 112, 112, 64), 3, 2),
    *pools((32, 28, 28, 32), 2, 2),
    *pools((4, 101, 101, 3), 3, 1),
    *pools((8, 128, 128, 1), 2, 2),
    *pools((4, 28, 28, 24), 3, 2, make=f64),
    *pools((1, 16, 28, 28, 32), 2, 2),
    *batch_norms((8, 28, 28, 64), "NHWC"),
    *batch_norms((8, 99, 99, 3), "NHWC"),
    *batch_norms((8, 64, 28, 28), "NCHW"),
    *resizes((1, 56, 56, 32), (112, 112)),
    *resizes((1, 480, 640, 3), (224, 224)),
    *resizes((2, 101, 99, 1), (333, 301)),
]
