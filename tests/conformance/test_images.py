"""Ops that rearrange, resize and recolour images, against TensorFlow."""

import numpy as np
import pytest

from tests.support.arrays import check_refused, i32, i64, operand, sample, zeros

F16, F32, F64, U8 = (np.dtype(t) for t in ("float16", "float32", "float64", "uint8"))
some_types = pytest.mark.parametrize("dtype", [F32, U8, np.dtype("int64")], ids=str)


def numbers(dtype, *shape):
    return sample(np.random.default_rng(shape), shape, dtype)


@some_types
def test_blocks_in_the_batch(check_exact, dtype):
    for shape, block, margins in [
        ((2, 4, 6, 3), [2, 3], [[0, 0], [0, 0]]),
        ((3, 5, 2, 2), [3], [[3, 1]]),
        ((1, 2, 3, 1), [1, 2, 4], [[0, 1], [1, 0], [2, 1]]),
        ((2, 0, 3), [2], [[1, 1]]),
        ((0, 4, 3), [2], [[0, 0]]),
    ]:
        x = numbers(dtype, *shape)
        check_exact("SpaceToBatchND", x, i32(block), i64(margins))
        extents = (np.array(shape[1 : 1 + len(block)]) + np.sum(margins, 1)) // block
        batched = numbers(dtype, shape[0] * np.prod(block), *extents, *shape[1 + len(block) :])
        check_exact("BatchToSpaceND", batched, i64(block), i32(margins))
    check_exact("SpaceToBatch", numbers(dtype, 1, 3, 4, 2), i32([[1, 0], [2, 2]]), block_size=2)
    check_exact("BatchToSpace", numbers(dtype, 8, 3, 4, 2), i32([[1, 0], [2, 2]]), block_size=2)


@some_types
def test_blocks_in_the_channels(check_op, dtype):
    x = numbers(dtype, 2, 6, 9, 5)
    (deep,) = check_op("SpaceToDepth", x, block_size=3)
    check_op("DepthToSpace", deep, block_size=3)
    x, deep = (np.moveaxis(image, 3, 1) for image in (x, deep))
    check_op("SpaceToDepth", x, expected=deep, block_size=3, data_format="NCHW")
    check_op("DepthToSpace", deep, expected=x, block_size=3, data_format="NCHW")


def test_data_formats(check_op):
    for source, destination in [("NHWC", "NCHW"), ("NCHW", "WHCN"), ("NDHWC", "NCDHW")]:
        formats, rank = dict(src_format=source, dst_format=destination), len(source)
        check_op("DataFormatDimMap", i32([range(-rank, rank)]), **formats)
        for shape in [(rank,), (rank, 2), (rank - 2,)]:
            check_op("DataFormatVecPermute", numbers("int64", *shape), **formats)


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize(("strides", "rates"), [((1, 1), (1, 1)), ((2, 3), (2, 1))])
def test_patches_and_dilation(check_op, padding, strides, rates):
    attrs = dict(strides=[1, *strides, 1], rates=[1, *rates, 1], padding=padding)
    for dtype in (U8, F64):
        check_op("ExtractImagePatches", numbers(dtype, 2, 7, 9, 3), ksizes=[1, 3, 2, 1], **attrs)
    x, taps = numbers(F32, 2, 7, 9, 3), numbers(F32, 3, 2, 3)
    (y,) = check_op("Dilation2D", x, taps, **attrs)
    for op in ("Dilation2DBackpropInput", "Dilation2DBackpropFilter"):
        check_op(op, x, taps, y, **attrs)


@pytest.mark.parametrize("mode", [{}, {"align_corners": True}, {"half_pixel_centers": True}])
@pytest.mark.parametrize("op", ["ResizeNearestNeighbor", "ResizeBilinear", "ResizeBicubic"])
def test_resizing(check_op, op, mode):
    for dtype, shape, size in [
        (F32, (2, 5, 14, 3), (13, 6)),
        (F64, (1, 23, 1, 19), (10, 4)),
        (F32, (1, 6, 7, 1), (1, 7)),
    ]:
        x, gradient = operand(dtype, shape, 0, 0, 1), operand(F32, (shape[0], *size, shape[3]))
        check_op(op, x, i32(size), **mode)
        original = i32(shape[1:3]) if "Nearest" in op else x.astype(F32)
        check_op(f"{op}Grad", gradient, original, **mode)
    check_op(op, numbers(U8, 1, 4, 4, 2) // 8, i32([9, 3]), **mode)


@pytest.mark.parametrize("align", [False, True])
def test_resizing_by_area(check_op, align):
    for size in [(13, 4), (1, 14), (2, 2)]:
        check_op("ResizeArea", operand(F32, (2, 5, 14, 3), 0, 0, 1), i32(size), align_corners=align)


@pytest.mark.parametrize("antialias", [False, True])
def test_filtered_resizing(check_op, antialias):
    x, gradient = operand(F32, (2, 5, 23, 3), 0, 0, 1), operand(F32, (2, 12, 7, 3), 1, 0, 1)
    motion = np.float32([[2.3, 0.27], [-1.2, 0.9]])
    kinds = "lanczos1 lanczos3 lanczos5 gaussian box triangle keyscubic mitchellcubic"
    for kind in kinds.split():
        attrs = dict(kernel_type=kind, antialias=antialias)
        check_op("ScaleAndTranslate", x, i32([12, 7]), *motion, **attrs)
        check_op("ScaleAndTranslateGrad", gradient, x, *motion, **attrs)


@pytest.mark.parametrize("size", [(4, 7), (1, 1)])
def test_crops(check_op, size):
    x, owners = operand(F32, (2, 9, 8, 3), 0, 0, 1), i32([1, 0, 1, 1])
    boxes = np.float32([[0, 0, 1, 1], [0.9, 0.7, 0.2, 0.1], [-0.3, 0.2, 1.2, 1.45], [0.31] * 4])
    gradient = operand(F32, (4, *size, 3), 1, -1, 1)
    for method in ("bilinear", "nearest"):
        check_op(
            "CropAndResize", x, boxes, owners, i32(size), method=method, extrapolation_value=7.0
        )
        check_op(
            "CropAndResizeGradImage", gradient, boxes, owners, i32(x.shape), T=F32, method=method
        )
    check_op("CropAndResizeGradBoxes", gradient, x, boxes, owners)
    check_op("CropAndResize", numbers(U8, 1, 3, 3, 1), boxes[:0], owners[:0], i32(size))


@pytest.mark.parametrize("count", [0, 60])
def test_suppression(check_op, count):
    operands = operand(F32, (count, 4)), operand(F32, count, 1), i32(25), np.float32(0.2)
    check_op("NonMaxSuppressionV2", *operands)
    check_op("NonMaxSuppressionV3", *operands, np.float32(1))
    for padded in (False, True):
        check_op("NonMaxSuppressionV4", *operands, np.float32(1), pad_to_max_output_size=padded)
        for limits in np.float32([[-1, 0], [1, 0.3]]):
            check_op("NonMaxSuppressionV5", *operands, *limits, pad_to_max_output_size=padded)


def test_colors(check_op):
    x = operand(F32, (2, 5, 7, 3), 0, 0, 1)
    x[0, 0, :3] = [[0, 0, 0], [0.5, 0.5, 0.5], [1, 1, 0]]
    for op in ("RGBToHSV", "HSVToRGB"):
        check_op(op, x)
        check_op(op, x[0, 0, 2].astype(F64))
    for amount in np.float32([-0.7, 0.3, 1]):
        check_op("AdjustHue", x, amount)
        check_op("AdjustSaturation", x, 2 * abs(amount))
        check_op("AdjustContrastv2", x, amount)


def test_refusals(session):
    x, margins = zeros(1, 4, 4, 3), i32([[0, 0]])
    for reason, phrase, *call in [
        ("SHAPE_MISMATCH", "divisible", "SpaceToBatchND", x, i32([3]), margins),
        ("SHAPE_MISMATCH", "divisible", "BatchToSpaceND", x, i32([2]), margins),
        ("SHAPE_MISMATCH", "crops", "BatchToSpaceND", x, i32([1]), margins + 3),
        ("BAD_VALUE", "positive", "SpaceToBatchND", x, i32([0]), margins),
        ("BAD_VALUE", "pad", "SpaceToBatchND", x, i32([1]), margins - 1),
        ("SHAPE_MISMATCH", "divisible", "DepthToSpace", x, {"block_size": 2}),
        ("SHAPE_MISMATCH", "format", "DataFormatVecPermute", i32([1, 2, 3])),
        ("BAD_SIZE", "resize", "ResizeBilinear", x, i32([0, 2])),
        ("INDEX_OUT_OF_RANGE", "1", "CropAndResize", x, zeros(1, 4), i32([1]), i32([2, 2])),
        ("BAD_VALUE", "iou", "NonMaxSuppressionV2", zeros(1, 4), zeros(1), i32(1), zeros() + 2),
        ("SHAPE_MISMATCH", "3 channels", "RGBToHSV", zeros(2, 4)),
    ]:
        check_refused(session, reason, phrase, *call)
