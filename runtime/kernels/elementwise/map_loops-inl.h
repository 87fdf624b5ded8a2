// Makes a MapLoop out of a function of vectors.

#if defined(GRAPHD_KERNELS_MAP_LOOPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHD_KERNELS_MAP_LOOPS_INL_H_
#undef GRAPHD_KERNELS_MAP_LOOPS_INL_H_
#else
#define GRAPHD_KERNELS_MAP_LOOPS_INL_H_
#endif

#include <type_traits>

#include "runtime/kernels/elementwise/chain-inl.h"
#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {

// What a loop costs for each byte of one operand, in nanoseconds.
inline constexpr double kCheap = 0.03;
inline constexpr double kCostly = 0.15;
inline constexpr double kOneByOne = 1;

// The unsigned twin of a signed integer or bool. Where signs do not matter they share a loop.
constexpr DType Signless(DType dtype) {
  constexpr int kDistance = static_cast<int>(DType::kUInt8) - static_cast<int>(DType::kInt8);
  if (dtype == DType::kBool) return DType::kUInt8;
  if (!kSignedIntegers.contains(dtype)) return dtype;
  return static_cast<DType>(static_cast<int>(dtype) + kDistance);
}

// One input of a run. An element that repeats is spread over a vector's worth of memory, which
// is read again and again: so one loop serves vectors and scalars alike.
template <class D, class T = hn::TFromD<D>>
class InputStream {
 public:
  // Lies outside the stream, or the compiler would keep the stream's fields in memory too.
  struct alignas(sizeof(hn::Vec<D>)) Room {
    T lanes[kLanes<D>];
  };

  HWY_INLINE InputStream(const MapRun& run, int index, Room& room)
      : first_(static_cast<const T*>(run.inputs[index])) {
    if (!run.repeats[index]) return;
    hn::Store(hn::Set(D(), *first_), D(), room.lanes);
    first_ = room.lanes;
    offset_mask_ = 0;
  }

  template <class Part>
  HWY_INLINE hn::Vec<D> Load(int64_t offset, Part part) const {
    return part.Load(D(), first_ + (offset & offset_mask_));
  }

 private:
  const T* first_;
  int64_t offset_mask_ = -1;
};

// A function gives either a vector or a mask, which is stored as bools.
template <class D, class Part>
HWY_INLINE void StoreResult(hn::Vec<D> v, D d, Part part, void* output, int64_t offset) {
  part.Store(v, d, static_cast<hn::TFromD<D>*>(output) + offset);
}
template <class D, class Part>
HWY_INLINE void StoreResult(hn::Mask<D> mask, D, Part part, void* output, int64_t offset) {
  const hn::RebindToUnsigned<D> du;
  const hn::Rebind<uint8_t, D> bytes;
  const auto ones = hn::IfThenElseZero(hn::RebindMask(du, mask), hn::Set(du, 1));
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    StoreResult(ones, bytes, part, output, offset);
  } else {
    StoreResult(hn::TruncateTo(bytes, ones), bytes, part, output, offset);
  }
}

// Applies `Fn()(d, x)`, or `Fn()(d, x, y)` if it takes two vectors.
template <class D, class Fn>
HWY_FLATTEN HWY_NOINLINE void RunVectors(const MapRun& run) {
  const D d;
  void* const output = run.output;
  typename InputStream<D>::Room room[2];
  const InputStream<D> x(run, 0, room[0]);
  if constexpr (std::is_invocable_v<Fn, D, hn::Vec<D>, hn::Vec<D>>) {
    const InputStream<D> y(run, 1, room[1]);
    ForEachVector(d, run.count, [&](int64_t i, auto part) HWY_ATTR {
      StoreResult(Fn()(d, x.Load(i, part), y.Load(i, part)), d, part, output, i);
    });
  } else {
    ForEachVector(d, run.count, [&](int64_t i, auto part) HWY_ATTR {
      StoreResult(Fn()(d, x.Load(i, part)), d, part, output, i);
    });
  }
}

// The vectors of a block hide each other's latency, which is long in a costly function.
template <class D, class Fn>
void RunBlocks(const MapRun& run) {
  using T = hn::TFromD<D>;
  constexpr int64_t kBlock = kBlockBytes / sizeof(T);
  if (run.count < kBlock || run.repeats[0]) return RunVectors<D, Fn>(run);
  const int64_t whole = run.count / kBlock * kBlock;
  const ChainParts parts = Links<D>::Parts();
  const Link chain[] = {{parts.load, 0}, {Links<D>::template Unary<Fn>()}, {parts.finish, 1}};
  const Operand operands[] = {{run.inputs[0]}, {run.output}};
  parts.run(chain, operands, whole * sizeof(T));
  if (whole == run.count) return;
  RunVectors<D, Fn>({.inputs = {static_cast<const T*>(run.inputs[0]) + whole},
                     .output = static_cast<T*>(run.output) + whole,
                     .count = run.count - whole});
}

// Marks a function that makes a poor link, since it has a branch.
template <class Fn>
struct Branching : Fn {
  static constexpr bool kBranches = true;
};
template <class Fn>
Branching(Fn) -> Branching<Fn>;

template <class D, class Fn, class... Vectors>
concept MakesLinks = kHasChains && sizeof(hn::TFromD<D>) >= 4 && !requires {
  Fn::kBranches;
}
&&std::is_same_v<std::invoke_result_t<Fn, D, Vectors...>, hn::Vec<D>>;

// The loop of a function without state, for the one of `Types` that `dtype` stands for.
template <class... Types, class Fn>
MapLoop VectorLoop(DType dtype, double cost, Fn) {
  MapLoop loop;
  Dispatch<Types...>(dtype, [&]<class T>(T) {
    using D = hn::ScalableTag<T>;
    loop = {RunVectors<D, Fn>, cost * sizeof(T)};
    if constexpr (MakesLinks<D, Fn, hn::Vec<D>>) {
      loop.links[0] = Links<D>::template Unary<Fn>();
      if (cost > kCheap) loop.run = RunBlocks<D, Fn>;
    } else if constexpr (MakesLinks<D, Fn, hn::Vec<D>, hn::Vec<D>>) {
      loop.links = {Links<D>::template Binary<Fn, true>(), Links<D>::template Binary<Fn, false>()};
    }
  });
  return loop;
}

template <class Fn>
MapLoop FloatLoop(DType dtype, double cost, Fn fn) {
  return VectorLoop<float, double>(dtype, cost, fn);
}

template <class Fn>
MapLoop OrderedLoop(DType dtype, Fn fn) {
  return VectorLoop<float, double, int32_t, int64_t, uint8_t, int8_t, uint16_t, int16_t, uint32_t,
                    uint64_t>(dtype, kCheap, fn);
}

// For a function of two elements that has no vector form.
template <class T, class Fn>
void RunOneByOne(const MapRun& run) {
  const T* x = static_cast<const T*>(run.inputs[0]);
  const T* y = static_cast<const T*>(run.inputs[1]);
  auto* output = static_cast<std::invoke_result_t<Fn, T, T>*>(run.output);
  const int64_t x_step = run.repeats[0] ? 0 : 1;
  const int64_t y_step = run.repeats[1] ? 0 : 1;
  for (int64_t i = 0, count = run.count; i < count; ++i) {
    output[i] = Fn()(x[i * x_step], y[i * y_step]);
  }
}

template <class... Types, class Fn>
MapLoop ScalarLoop(DType dtype, Fn) {
  MapLoop loop;
  Dispatch<Types...>(dtype, [&]<class T>(T) {
    loop = {RunOneByOne<T, Fn>, kOneByOne * sizeof(T)};
  });
  return loop;
}

}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
