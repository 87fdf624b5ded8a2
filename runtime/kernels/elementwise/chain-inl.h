// Makes links of a chain out of a function of vectors.

#if defined(GRAPHD_KERNELS_CHAIN_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHD_KERNELS_CHAIN_INL_H_
#undef GRAPHD_KERNELS_CHAIN_INL_H_
#else
#define GRAPHD_KERNELS_CHAIN_INL_H_
#endif

#include <hwy/cache_control.h>

#include <utility>

#include "runtime/kernels/elementwise/chain.h"
#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {

// Old processors do without, since a link takes as long to compile as eight loops.
inline constexpr bool kHasChains = HWY_TARGET <= HWY_AVX2 || HWY_TARGET == HWY_NEON;

// A block is as many vectors as a call passes in registers, on x86 and on ARM.
using BlockIndices = std::make_index_sequence<8>;
template <size_t>
using Register = hn::Vec<hn::ScalableTag<float>>;
inline constexpr int64_t kBlockBytes = BlockIndices::size() * sizeof(Register<0>);

// The links for vectors of type D.
template <class D, class Indices = BlockIndices>
class Links;

template <class D, size_t... kIndex>
class Links<D, std::index_sequence<kIndex...>> {
 public:
  template <class Fn>
  static LinkFn Unary() {
    return Erase(Apply<Fn>);
  }
  template <class Fn, bool kBlockIsFirst>
  static LinkFn Binary() {
    return Erase(Combine<Fn, kBlockIsFirst>);
  }
  static ChainParts Parts() {
    return {kBlockBytes,        Binary<Second, true>(), Erase(Prefetch),
            Erase(Store<true>), Erase(Store<false>),    Run};
  }

 private:
  using T = hn::TFromD<D>;
  using V = hn::Vec<D>;
  using Signature = void (*)(const Link*, const Operand*, int64_t, Register<kIndex>...);

  struct Second {
    HWY_INLINE V operator()(D, V, V y) const { return y; }
  };

  static LinkFn Erase(Signature link) { return reinterpret_cast<LinkFn>(link); }

  static HWY_INLINE T* PlaceIn(const Operand& operand, int64_t offset) {
    return reinterpret_cast<T*>(static_cast<std::byte*>(const_cast<void*>(operand.data)) + offset);
  }

  template <class... Vectors>
  static HWY_INLINE void JumpTo(const Link* link, const Operand* operands, int64_t offset,
                                Vectors... block) {
    reinterpret_cast<Signature>(link->run)(link, operands, offset,
                                           hn::BitCast(hn::ScalableTag<float>(), block)...);
  }

  static void Run(const Link* chain, const Operand* operands, int64_t bytes) {
    for (int64_t offset = 0; offset < bytes; offset += kBlockBytes) {
      JumpTo(chain, operands, offset, Register<kIndex>(hn::Zero(hn::ScalableTag<float>()))...);
    }
  }

  template <class Fn>
  static HWY_FLATTEN void Apply(const Link* link, const Operand* operands, int64_t offset,
                                Register<kIndex>... block) {
    JumpTo(link + 1, operands, offset, Fn()(D(), hn::BitCast(D(), block))...);
  }

  template <class Fn, bool kBlockIsFirst>
  static HWY_FLATTEN void Combine(const Link* link, const Operand* operands, int64_t offset,
                                  Register<kIndex>... block) {
    const auto combine = [](Register<0> held, V other) HWY_ATTR {
      const V x = hn::BitCast(D(), held);
      return kBlockIsFirst ? Fn()(D(), x, other) : Fn()(D(), other, x);
    };
    const Operand& operand = operands[link->operand];
    if (operand.repeats) {
      const V element = hn::Set(D(), *PlaceIn(operand, 0));
      return JumpTo(link + 1, operands, offset, combine(block, element)...);
    }
    const T* const place = PlaceIn(operand, offset);
    JumpTo(link + 1, operands, offset,
           combine(block, hn::LoadU(D(), place + kIndex * kLanes<D>))...);
  }

  static void Prefetch(const Link* link, const Operand* operands, int64_t offset,
                       Register<kIndex>... block) {
    constexpr int64_t kBytesAhead = 4096;
    const T* const place = PlaceIn(operands[link->operand], offset + kBytesAhead);
    ((kIndex * sizeof(V) % 64 == 0 ? hwy::Prefetch(place + kIndex * kLanes<D>) : void()), ...);
    JumpTo(link + 1, operands, offset, block...);
  }

  template <bool kGoesOn>
  static void Store(const Link* link, const Operand* operands, int64_t offset,
                    Register<kIndex>... block) {
    T* const place = PlaceIn(operands[link->operand], offset);
    (hn::StoreU(hn::BitCast(D(), block), D(), place + kIndex * kLanes<D>), ...);
    if (kGoesOn) JumpTo(link + 1, operands, offset, block...);
  }
};

}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
