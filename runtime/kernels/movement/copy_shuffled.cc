// The copies that rearrange elements within vector registers.

#include <bit>
#include <cstring>

#include "runtime/kernels/movement/copy_block.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/movement/copy_shuffled.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

// These targets have no vectors of a fixed size.
void Repeat(const CopyBlock& block) { CopyElements(block); }
void Reverse(const CopyBlock& block) { CopyElements(block); }
void Transpose(const CopyBlock& block) { CopyElements(block); }

#else

namespace hn = hwy::HWY_NAMESPACE;

// Shuffles are cheap within each 16 bytes of a vector: a segment.
constexpr int64_t kSegment = 16;

template <class D>
constexpr int64_t kLanes = hn::MaxLanes(D());
template <class D>
constexpr int64_t kBytes = kLanes<D> * sizeof(hn::TFromD<D>);

// As bytes, since an element that was folded from smaller ones may be misaligned.
template <class D>
HWY_INLINE void StoreBytes(hn::Vec<D> vector, D, std::byte* to) {
  const hn::Repartition<uint8_t, D> bytes;
  hn::StoreU(hn::BitCast(bytes, vector), bytes, reinterpret_cast<uint8_t*>(to));
}

// A vector whose segments come from `stride` bytes apart.
template <class D>
HWY_INLINE hn::Vec<D> LoadSegments(D d, const std::byte* from, int64_t stride) {
  if constexpr (kBytes<D> == kSegment) {
    const hn::Repartition<uint8_t, D> bytes;
    return hn::BitCast(d, hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(from)));
  } else {
    const hn::Half<D> half;
    const std::byte* upper = from + kBytes<D> / kSegment / 2 * stride;
    return hn::Combine(d, LoadSegments(half, upper, stride), LoadSegments(half, from, stride));
  }
}

// Covers [0, size) in steps. The last one overlaps its neighbour, which spares a scalar tail.
template <class Body>
HWY_INLINE void ForEachStep(int64_t size, int64_t step, Body body) {
  for (int64_t i = 0; i < size; i += step) body(HWY_MIN(i, size - step));
}

struct Repeater {
  static constexpr size_t kMaxLanes = 64;

  template <class D>
  static void Run(D d, const CopyBlock block) {
    for (int64_t row = 0; row < block.rows.size; ++row) {
      hn::TFromD<D> element;
      std::memcpy(&element, block.from + row * block.rows.from_stride, sizeof(element));
      const auto vector = hn::Set(d, element);
      std::byte* to = block.to + row * block.rows.to_stride;
      ForEachStep(block.columns.size * sizeof(element), kBytes<D>,
                  [&](int64_t offset) HWY_ATTR { StoreBytes(vector, d, to + offset); });
    }
  }
};

struct Reverser {
  static constexpr size_t kMaxLanes = 64;

  template <class D>
  static void Run(D, const CopyBlock block) {
    constexpr int64_t kElement = sizeof(hn::TFromD<D>);
    const hn::Repartition<uint8_t, D> bytes;
    const auto order = hn::And(hn::Xor(hn::Iota(bytes, 0), hn::Set(bytes, kSegment - kElement)),
                               hn::Set(bytes, kSegment - 1));
    for (int64_t row = 0; row < block.rows.size; ++row) {
      const std::byte* from = block.from + row * block.rows.from_stride + kElement - kSegment;
      std::byte* to = block.to + row * block.rows.to_stride;
      ForEachStep(block.columns.size * kElement, kBytes<D>, [&](int64_t offset) HWY_ATTR {
        const auto segments = LoadSegments(bytes, from - offset, -kSegment);
        StoreBytes(hn::TableLookupBytes(segments, order), bytes, to + offset);
      });
    }
  }
};

struct Transposer {
  // Each lane reads from its own cache line, and a stride of 2^n maps all of those to one set.
  static constexpr size_t kMaxLanes = 16;

  template <class D>
  static void Run(D d, const CopyBlock block) {
    constexpr int64_t kElement = sizeof(hn::TFromD<D>);
    constexpr int kSide = kSegment / kElement;
    if (block.rows.size < kSide) return CopyElements(block);
    ForEachStep(block.rows.size, kSide, [&](int64_t row) HWY_ATTR {
      const std::byte* from = block.from + row * kElement;
      std::byte* to = block.to + row * block.rows.to_stride;
      ForEachStep(block.columns.size, kLanes<D>, [&](int64_t column) HWY_ATTR {
        Squares<kSide>(d, from + column * block.columns.from_stride, block.columns.from_stride,
                       to + column * kElement, block.rows.to_stride);
      });
    });
  }

  // Transposes a square in each segment, by log2(side) perfect shuffles.
  template <int kSide, class D>
  static HWY_INLINE void Squares(D d, const std::byte* from, int64_t from_stride, std::byte* to,
                                 int64_t to_stride) {
    hn::Vec<D> lines[kSide];
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) {
      lines[i] = LoadSegments(d, from + i * from_stride, kSide * from_stride);
    }
#pragma GCC unroll 4
    for (int round = 0; round < std::countr_zero(unsigned{kSide}); ++round) {
      hn::Vec<D> mixed[kSide];
#pragma GCC unroll 8
      for (int i = 0; i < kSide / 2; ++i) {
        mixed[2 * i] = hn::InterleaveLower(d, lines[i], lines[i + kSide / 2]);
        mixed[2 * i + 1] = hn::InterleaveUpper(d, lines[i], lines[i + kSide / 2]);
      }
#pragma GCC unroll 16
      for (int i = 0; i < kSide; ++i) lines[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) StoreBytes(lines[i], d, to + i * to_stride);
  }
};

// The transposes between pixels of a few channels and a plane for each channel. Both see the
// channels as the block's rows.
template <int kChannels>
struct ChannelSplitter {
  static constexpr size_t kMaxLanes = 32;

  template <class D, class T = hn::TFromD<D> >
  static void Run(D d, const CopyBlock block) {
    ForEachStep(block.columns.size, kLanes<D>, [&](int64_t pixel) HWY_ATTR {
      const T* from = reinterpret_cast<const T*>(block.from) + pixel * kChannels;
      hn::Vec<D> planes[kChannels];
      if constexpr (kChannels == 2) {
        hn::LoadInterleaved2(d, from, planes[0], planes[1]);
      } else {
        hn::LoadInterleaved3(d, from, planes[0], planes[1], planes[2]);
      }
#pragma GCC unroll 3
      for (int i = 0; i < kChannels; ++i) {
        StoreBytes(planes[i], d, block.to + i * block.rows.to_stride + pixel * sizeof(T));
      }
    });
  }
};

template <int kChannels>
struct ChannelMerger {
  static constexpr size_t kMaxLanes = 32;

  template <class D, class T = hn::TFromD<D> >
  static void Run(D d, const CopyBlock block) {
    ForEachStep(block.columns.size, kLanes<D>, [&](int64_t pixel) HWY_ATTR {
      const auto plane = [&](int i) HWY_ATTR {
        return hn::LoadU(
            d, reinterpret_cast<const T*>(block.from + i * block.rows.from_stride) + pixel);
      };
      T* to = reinterpret_cast<T*>(block.to) + pixel * kChannels;
      if constexpr (kChannels == 2) {
        hn::StoreInterleaved2(plane(0), plane(1), d, to);
      } else {
        hn::StoreInterleaved3(plane(0), plane(1), plane(2), d, to);
      }
    });
  }
};

// Runs the kernel on the widest vectors that a row fills, down to a single segment.
template <class Kernel, class D>
void RunWidest(D d, const CopyBlock& block) {
  if (block.columns.size >= kLanes<D>) return Kernel::Run(d, block);
  if constexpr (kBytes<D> == kSegment) {
    CopyElements(block);
  } else {
    RunWidest<Kernel>(hn::Half<D>(), block);
  }
}

template <class Kernel>
void RunBySize(const CopyBlock& block) {
  switch (block.element) {
    case 1:
      return RunWidest<Kernel>(hn::CappedTag<uint8_t, Kernel::kMaxLanes>(), block);
    case 2:
      return RunWidest<Kernel>(hn::CappedTag<uint16_t, Kernel::kMaxLanes>(), block);
    case 4:
      return RunWidest<Kernel>(hn::CappedTag<uint32_t, Kernel::kMaxLanes>(), block);
    case 8:
      return RunWidest<Kernel>(hn::CappedTag<uint64_t, Kernel::kMaxLanes>(), block);
    default:  // An element is a whole segment.
      return CopyElements(block);
  }
}

void Repeat(const CopyBlock& block) { RunBySize<Repeater>(block); }
void Reverse(const CopyBlock& block) { RunBySize<Reverser>(block); }

void Transpose(const CopyBlock& block) {
  const auto& [from, to, element, rows, columns] = block;
  if (columns.from_stride == rows.size * element) {
    if (rows.size == 2) return RunBySize<ChannelSplitter<2> >(block);
    if (rows.size == 3) return RunBySize<ChannelSplitter<3> >(block);
  }
  if (rows.to_stride == columns.size * element) {
    if (columns.size == 2) return RunBySize<ChannelMerger<2> >({from, to, element, columns, rows});
    if (columns.size == 3) return RunBySize<ChannelMerger<3> >({from, to, element, columns, rows});
  }
  RunBySize<Transposer>(block);
}

#endif

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(Repeat);
HWY_EXPORT(Reverse);
HWY_EXPORT(Transpose);

void CopyRepeated(const CopyBlock& block) { HWY_DYNAMIC_DISPATCH(Repeat)(block); }
void CopyReversed(const CopyBlock& block) { HWY_DYNAMIC_DISPATCH(Reverse)(block); }
void CopyTransposed(const CopyBlock& block) { HWY_DYNAMIC_DISPATCH(Transpose)(block); }

}  // namespace graphd::kernels
#endif
