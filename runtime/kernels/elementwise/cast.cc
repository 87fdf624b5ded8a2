#include "runtime/kernels/elementwise/cast.h"

#include <algorithm>
#include <limits>
#include <type_traits>

#include "runtime/kernels/elementwise/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/elementwise/cast.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The compiler vectorises loops over integers, but not over structs or bools.
template <class T>
using Stored = std::conditional_t<std::is_class_v<T>, uint16_t,
                                  std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>>;

template <class To, class From>
HWY_INLINE Stored<To> ConvertStored(Stored<From> stored) {
  To result;
  if constexpr (std::is_class_v<From>) {
    result = Convert<To>(From{stored});
  } else {
    result = Convert<To>(stored);
  }
  if constexpr (std::is_class_v<To>) {
    return result.bits;
  } else {
    return result;
  }
}

constexpr int kBlock = 64;

// Quantisation ends in these, for which the compiler finds poor code.
template <class To>
HWY_INLINE void SaturateBlock(const float* in, To* out) {
  const hn::ScalableTag<float> d;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  const auto lowest = hn::Set(d, std::numeric_limits<To>::min());
  const auto highest = hn::Set(d, std::numeric_limits<To>::max());
  for (size_t i = 0; i < kBlock; i += hn::Lanes(d)) {
    const auto x = hn::LoadU(d, in + i);
    const auto held = hn::IfThenElseZero(x == x, hn::Min(hn::Max(x, lowest), highest));
    // The addition leaves the integer in the lowest bits.
    const auto bits =
        hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), hn::Trunc(held) + hn::Set(d, 0x1.8p23F));
    hn::StoreU(hn::TruncateTo(bytes, bits), bytes, reinterpret_cast<uint8_t*>(out) + i);
  }
}

// Highway lacks most of these conversions, and rounds some wrongly. But a loop of a fixed length
// becomes vector code even at -O2.
template <class To, class From>
HWY_INLINE void CastBlock(const Stored<From>* in, Stored<To>* out) {
  if constexpr (std::is_same_v<From, float> &&
                (std::is_same_v<To, uint8_t> || std::is_same_v<To, int8_t>)) {
    SaturateBlock(in, out);
  } else {
    for (int i = 0; i < kBlock; ++i) out[i] = ConvertStored<To, From>(in[i]);
  }
}

// These processors have instructions for float16.
#if HWY_TARGET <= HWY_AVX2
constexpr hn::ScalableTag<float> kSingles;
constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> kHalves;

template <>
HWY_INLINE void CastBlock<Float16, float>(const float* in, uint16_t* out) {
  for (size_t i = 0; i < kBlock; i += hn::Lanes(kSingles)) {
    hn::StoreU(hn::DemoteTo(kHalves, hn::LoadU(kSingles, in + i)), kHalves,
               reinterpret_cast<hwy::float16_t*>(out + i));
  }
}

template <>
HWY_INLINE void CastBlock<float, Float16>(const uint16_t* in, float* out) {
  for (size_t i = 0; i < kBlock; i += hn::Lanes(kSingles)) {
    const auto halves = hn::LoadU(kHalves, reinterpret_cast<const hwy::float16_t*>(in + i));
    hn::StoreU(hn::PromoteTo(kSingles, halves), kSingles, out + i);
  }
}
#endif

template <class To, class From>
HWY_INLINE void CastRun(const Stored<From>* HWY_RESTRICT in, Stored<To>* HWY_RESTRICT out,
                        int64_t count) {
  for (; count >= kBlock; count -= kBlock, in += kBlock, out += kBlock)
    CastBlock<To, From>(in, out);
  for (int i = 0; i < count; ++i) out[i] = ConvertStored<To, From>(in[i]);
}

template <class To, class From>
HWY_FLATTEN void RunCast(const MapRun& run) {
  const auto* in = static_cast<const Stored<From>*>(run.inputs[0]);
  auto* out = static_cast<Stored<To>*>(run.output);
  if (!run.repeats[0]) return CastRun<To, From>(in, out, run.count);
  std::fill_n(out, run.count, ConvertStored<To, From>(*in));
}

MapLoop ChooseLoop(DType from, DType to) {
  MapLoop loop{.nanoseconds_each = 0.1};
  if (from == WideType(from)) {
    DispatchWide(from, [&]<class From>(From) {
      DispatchConvertible(to, [&]<class To>(To) { loop.run = RunCast<To, From>; });
    });
  } else if (to == DType::kInt32 && WideType(from) == to) {
    Dispatch<bool, int8_t, int16_t, uint8_t, uint16_t>(
        from, [&]<class From>(From) { loop.run = RunCast<int32_t, From>; });
  } else if (to == DType::kFloat32 && (SizeOf(from) == 1 || kFloats.contains(from))) {
    Dispatch<Float16, BFloat16, bool, int8_t, uint8_t>(
        from, [&]<class From>(From) { loop.run = RunCast<float, From>; });
  } else if (to == DType::kInt64 && from == DType::kUInt32) {
    loop.run = RunCast<int64_t, uint32_t>;
  } else if (to == DType::kUInt16 && from == DType::kUInt8) {
    loop.run = RunCast<uint16_t, uint8_t>;
  }
  return loop;
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(ChooseLoop);

MapLoop FindCastLoop(DType from, DType to) { return HWY_DYNAMIC_DISPATCH(ChooseLoop)(from, to); }

DType WideType(DType dtype) {
  if (dtype == DType::kUInt32) return DType::kInt64;
  if (SizeOf(dtype) > 2) return dtype;
  return kFloats.contains(dtype) ? DType::kFloat32 : DType::kInt32;
}

// A narrow type goes by way of its wide one, a tile at a time, which spares a loop for every pair.
void Cast(const Tensor& from, Tensor& to, const Workspace& workspace) {
  constexpr int64_t kTile = 1024;
  const DType wide = WideType(from.dtype());
  const MapLoop direct = FindCastLoop(from.dtype(), to.dtype());
  const MapLoop first = direct ? direct : FindCastLoop(from.dtype(), wide);
  const MapLoop second = direct ? MapLoop() : FindCastLoop(wide, to.dtype());
  const auto from_size = static_cast<int64_t>(SizeOf(from.dtype()));
  const auto to_size = static_cast<int64_t>(SizeOf(to.dtype()));
  workspace.ForEachRange(from.size(), 0.15, kTile, [&](int64_t begin, int64_t end) {
    const std::byte* in = from.data();
    std::byte* out = to.mutable_data();
    if (direct) return first(in + begin * from_size, out + begin * to_size, end - begin);
    alignas(Buffer::kAlignment) std::byte tile[kTile * sizeof(int64_t)];
    for (int64_t i = begin; i < end; i += kTile) {
      const int64_t count = std::min(kTile, end - i);
      first(in + i * from_size, tile, count);
      second(tile, out + i * to_size, count);
    }
  });
}

Tensor CastTo(DType dtype, const Tensor& tensor, const Workspace& workspace) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor result = Tensor::Allocate(dtype, tensor.shape(), workspace.account());
  Cast(tensor, result, workspace);
  return result;
}

}  // namespace graphd::kernels
#endif
