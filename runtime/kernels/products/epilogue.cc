#include "runtime/kernels/products/epilogue.h"

#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/products/epilogue.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/vector_math-inl.h"
#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

template <class T>
const T* RowOf(Matrix<const T> addend, int64_t row, int64_t column) {
  return addend.data == nullptr ? nullptr : addend.data + row * addend.row_stride + column;
}

template <class T, class Activation>
HWY_FLATTEN void RunEpilogue(const Epilogue<T>& epilogue, const Region& region) {
  const hn::ScalableTag<T> d;
  const auto scale = hn::Set(d, epilogue.scale);
  for (int64_t row = region.row; row < region.row + region.rows; ++row) {
    T* const c = &epilogue.c(row, region.column);
    const T* const bias = RowOf(epilogue.bias, row, region.column);
    const T* const residual = RowOf(epilogue.residual, row, region.column);
    ForEachVector(d, region.columns, [&](int64_t i, auto part) HWY_ATTR {
      auto x = part.Load(d, c + i);
      x = bias != nullptr ? hn::MulAdd(x, scale, part.Load(d, bias + i)) : x * scale;
      x = Activation()(d, x);
      part.Store(residual != nullptr ? x + part.Load(d, residual + i) : x, d, c + i);
    });
  }
}

using LoopOfEachType = std::tuple<EpilogueLoop<float>, EpilogueLoop<double>>;

template <class Activation>
LoopOfEachType LoopsWith(Activation) {
  return {RunEpilogue<float, Activation>, RunEpilogue<double, Activation>};
}

LoopOfEachType FindEpilogueLoops(std::optional<UnaryFn> activation) {
  if (!activation) return LoopsWith([](auto, auto x) HWY_ATTR { return x; });
  switch (*activation) {
    case UnaryFn::kRelu:
      return LoopsWith([](auto d, auto x) HWY_ATTR { return Relu(d, x); });
    case UnaryFn::kTanh:
      return LoopsWith([](auto d, auto x) HWY_ATTR { return Tanh(d, x); });
    case UnaryFn::kSigmoid:
      return LoopsWith([](auto d, auto x) HWY_ATTR { return Sigmoid(d, x); });
    case UnaryFn::kGelu:
      return LoopsWith([](auto d, auto x) HWY_ATTR { return Gelu(d, x); });
    case UnaryFn::kGeluTanh:
      return LoopsWith([](auto d, auto x) HWY_ATTR { return GeluTanh(d, x); });
    default:
      Fail(kInternal, "an epilogue has no such activation");
  }
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(FindEpilogueLoops);

template <class T>
EpilogueLoop<T> FindEpilogueLoop(std::optional<UnaryFn> activation) {
  return std::get<EpilogueLoop<T>>(HWY_DYNAMIC_DISPATCH(FindEpilogueLoops)(activation));
}

template EpilogueLoop<float> FindEpilogueLoop(std::optional<UnaryFn>);
template EpilogueLoop<double> FindEpilogueLoop(std::optional<UnaryFn>);

}  // namespace graphd::kernels
#endif
