#include "runtime/kernels/elementwise/chain.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/elementwise/chain.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/chain-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

template <class T>
ChainParts PartsFor() {
  if constexpr (kHasChains) return Links<hn::ScalableTag<T>>::Parts();
  return {};
}

ChainParts FindPartsOfSize(size_t size) {
  return size == sizeof(float) ? PartsFor<float>() : PartsFor<uint64_t>();
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(FindPartsOfSize);

ChainParts FindChainParts(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FindPartsOfSize)(SizeOf(dtype));
}

}  // namespace graphd::kernels
#endif
