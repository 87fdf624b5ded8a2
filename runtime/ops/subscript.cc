#include "runtime/ops/subscript.h"

#include <bit>

#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

constexpr int kMaxEntries = 63;

struct Subscript {
  template <class Context>
  Subscript(const Context& context, int entries)
      : entries(entries),
        open_begins(context.attr(kBeginMask)),
        open_ends(context.attr(kEndMask)),
        ellipsis(context.attr(kEllipsisMask) & ((uint64_t{1} << entries) - 1)),
        new_axes(context.attr(kNewAxisMask) & ((uint64_t{1} << entries) - 1) & ~ellipsis),
        indices(context.attr(kShrinkMask)) {}

  int entries;
  uint64_t open_begins, open_ends, ellipsis, new_axes, indices;
  std::optional<Dims> begins, ends, steps;  // Unless they are not known yet.
};

bool Has(uint64_t mask, int entry) { return (mask >> entry & 1) != 0; }

// The positions that an entry takes from its axis.
struct Progression {
  int64_t first = 0;
  int64_t step = 1;
  int64_t count = kUnknownDim;
};

Progression ResolveRange(const Subscript& subscript, int entry, int64_t dim) {
  const bool open_begin = Has(subscript.open_begins, entry);
  const bool open_end = Has(subscript.open_ends, entry);
  if (dim == kUnknownDim || !subscript.steps || (!open_begin && !subscript.begins) ||
      (!open_end && !subscript.ends)) {
    return {};
  }
  // A longer step takes the same single position, and could overflow.
  const int64_t step = std::clamp((*subscript.steps)[entry], -dim - 1, dim + 1);
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = low + dim;
  const auto bound = [&](const Dims& given) {
    return std::clamp(given[entry] < 0 ? given[entry] + dim : given[entry], low, high);
  };
  const int64_t begin = open_begin ? (step > 0 ? low : high) : bound(*subscript.begins);
  const int64_t end = open_end ? (step > 0 ? high : low) : bound(*subscript.ends);
  const int64_t distance = step > 0 ? end - begin : begin - end;
  return {begin, step, distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0};
}

int64_t ResolveIndex(const Subscript& subscript, int entry, int64_t dim) {
  if (dim == kUnknownDim || !subscript.begins) return 0;
  const int64_t index = (*subscript.begins)[entry];
  Require(index >= -dim && index < dim, kIndexOutOfRange,
          "index {} is out of range for an axis of size {}", index, dim);
  return index < 0 ? index + dim : index;
}

void CheckStep(const Subscript& subscript, int entry) {
  if (!subscript.steps) return;
  const int64_t step = (*subscript.steps)[entry];
  Require(step != 0, kBadValue, "stride {} is zero", entry);
  Require(step > 0 || !Has(subscript.indices, entry), kBadValue,
          "stride {} belongs to a single index and must be positive, got {}", entry, step);
}

struct Window {
  void AddAxis(int64_t dim, int64_t stride) {
    shape.push_back(dim);
    strides.push_back(stride);
  }

  Shape shape;
  Dims strides;
  int64_t offset = 0;
};

Window Apply(const Subscript& subscript, const Shape& shape, const Dims& strides) {
  const int named = subscript.entries - std::popcount(subscript.ellipsis | subscript.new_axes);
  Require(named <= shape.rank(), kShapeMismatch, "{} axes are subscripted, but the shape is {}",
          named, shape);
  Window window;
  int axis = 0;
  const auto keep_axes = [&](int count) {
    for (; count > 0; --count, ++axis) window.AddAxis(shape[axis], strides[axis]);
  };
  for (int entry = 0; entry < subscript.entries; ++entry) {
    if (Has(subscript.ellipsis, entry)) {
      keep_axes(shape.rank() - named);
      continue;
    }
    if (Has(subscript.new_axes, entry)) {
      window.AddAxis(1, 0);
      continue;
    }
    CheckStep(subscript, entry);
    if (Has(subscript.indices, entry)) {
      window.offset += ResolveIndex(subscript, entry, shape[axis]) * strides[axis];
    } else {
      const Progression range = ResolveRange(subscript, entry, shape[axis]);
      window.offset += range.first * strides[axis];
      window.AddAxis(range.count, range.count > 1 ? range.step * strides[axis] : 0);
    }
    ++axis;
  }
  keep_axes(shape.rank() - axis);
  return window;
}

int64_t CountEntries(const InferContext& context) {
  int64_t entries = kUnknownDim;
  for (int input = 1; input <= 3; ++input) {
    const int64_t length = VectorLength(context, input);
    if (length == kUnknownDim) continue;
    Require(entries == kUnknownDim || entries == length, kShapeMismatch,
            "'begin', 'end' and 'strides' must have one length, got {} and {}", entries, length);
    entries = length;
  }
  Require(entries <= kMaxEntries, kBadSize, "a subscript has at most {} entries, got {}",
          kMaxEntries, entries);
  return entries;
}

}  // namespace

Shape SubscriptedShape(InferContext& context, const Shape& shape) {
  const auto ellipses = static_cast<uint64_t>(context.attr(kEllipsisMask));
  Require(std::popcount(ellipses) <= 1, kBadAttribute,
          "a subscript has one ellipsis at most, got mask {}", ellipses);
  const int64_t entries = CountEntries(context);
  if (entries == kUnknownDim || !shape.has_rank()) {
    const bool keeps_rank = context.attr(kNewAxisMask) == 0 && context.attr(kShrinkMask) == 0;
    return keeps_rank ? RankOnly(shape) : Shape::UnknownRank();
  }
  Subscript subscript(context, static_cast<int>(entries));
  subscript.begins = context.ints(1);
  subscript.ends = context.ints(2);
  subscript.steps = context.ints(3);
  return Apply(subscript, shape, Dims(shape.rank(), 0)).shape;
}

Tensor Subscripted(const KernelContext& context, const Tensor& input) {
  Subscript subscript(context, static_cast<int>(context.input(1).size()));
  subscript.begins = context.input(1).ToInts();
  subscript.ends = context.input(2).ToInts();
  subscript.steps = context.input(3).ToInts();
  Window window = Apply(subscript, input.shape(), input.strides());
  return input.View(std::move(window.shape), std::move(window.strides), window.offset);
}

}  // namespace graphd::runtime
