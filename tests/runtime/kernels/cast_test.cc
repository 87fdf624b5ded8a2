#include "runtime/kernels/elementwise/cast.h"

#include <algorithm>

#include "tests/support/numbers.h"
#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

using testing::Append;
using Exact = long double;

struct FloatFormat {
  int digits;
  int max_exponent;
};

FloatFormat FormatOf(DType dtype) {
  if (dtype == DType::kFloat16) return {11, 15};
  if (dtype == DType::kBFloat16) return {8, 127};
  return dtype == DType::kFloat32 ? FloatFormat{24, 127} : FloatFormat{53, 1023};
}

Exact Decode(uint16_t bits, FloatFormat format) {
  const int one = 1 << (format.digits - 1);
  const int field = (bits & 0x7FFF) / one;
  Exact magnitude = std::ldexp(Exact(bits % one + (field > 0 ? one : 0)),
                               std::max(field, 1) - format.max_exponent - format.digits + 1);
  if (field > 2 * format.max_exponent) magnitude = bits % one == 0 ? INFINITY : NAN;
  return bits >= 0x8000 ? -magnitude : magnitude;
}

std::vector<Exact> ExactValues(const Tensor& tensor) {
  std::vector<Exact> values;
  if (tensor.dtype() == DType::kFloat16 || tensor.dtype() == DType::kBFloat16) {
    for (int64_t i = 0; i < tensor.size(); ++i) {
      values.push_back(Decode(tensor.data<uint16_t>()[i], FormatOf(tensor.dtype())));
    }
  } else {
    DispatchArithmetic(tensor.dtype(), [&]<class T>(T) {
      values.assign(tensor.data<T>(), tensor.data<T>() + tensor.size());
    });
  }
  return values;
}

Exact RoundTo(FloatFormat format, Exact value) {
  if (!std::isfinite(value) || value == 0) return value;
  const int last_place = std::max(std::ilogb(value), 1 - format.max_exponent) - format.digits + 1;
  const Exact rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  return std::ilogb(rounded) > format.max_exponent ? rounded * INFINITY : rounded;
}

Exact Expected(Exact value, DType from, DType to) {
  if (to == DType::kBool) return value != 0;
  if (kFloats.contains(to)) return RoundTo(FormatOf(to), value);
  const Exact span = std::ldexp(1.0L, 8 * SizeOf(to));
  const Exact lowest = kSignedIntegers.contains(to) ? -span / 2 : 0;
  if (!kFloats.contains(from)) {
    const Exact wrapped = value - span * std::floor(value / span);
    return wrapped >= lowest + span ? wrapped - span : wrapped;
  }
  return std::isnan(value) ? 0 : std::clamp(std::trunc(value), lowest, lowest + span - 1) + 0;
}

// Beside each power of two: the edges of integer types, and ties of every format and their
// neighbours, which a second rounding would get wrong.
template <class T>
std::vector<T> AwkwardValues(std::mt19937_64& random) {
  std::vector<T> values = testing::SpecialValues<T>();
  Append(values, testing::AnyValues<T>(300, random));
  constexpr bool kIsFloat = std::is_floating_point_v<T>;
  for (int exponent = kIsFloat ? -27 : 0; exponent < (kIsFloat ? 65 : 63); ++exponent) {
    for (const Exact above : {0.0L, 0x1p-8L, 0x3p-8L, 0x1p-11L, 0x1p-24L}) {
      const Exact exact = std::ldexp(1 + above, exponent);
      if (2 * exact > std::numeric_limits<T>::max()) continue;
      const auto tie = static_cast<T>(exact);
      const auto step = static_cast<T>(kIsFloat ? tie * std::numeric_limits<T>::epsilon() : 1);
      Append<T>(values, {tie, T(tie - step), T(tie + step), T(-tie)});
    }
  }
  return values;
}

Tensor Samples(DType dtype) {
  std::mt19937_64 random(5);
  if (SizeOf(dtype) <= 2) {
    std::vector<uint16_t> bits = AwkwardValues<uint16_t>(random);
    Append<uint16_t>(bits, {0x7BFF, 0x7C00, 0xFC00, 0x7F7F, 0x7F80, 0xFF80, 0x3FF});
    const auto bytes = std::as_bytes(std::span(bits));
    return Tensor::FromBytes(dtype, {static_cast<int64_t>(bytes.size() / SizeOf(dtype))}, bytes);
  }
  Tensor samples;
  Dispatch<float, double, int32_t, uint32_t, int64_t, uint64_t>(
      dtype, [&]<class T>(T) { samples = testing::VectorOf(AwkwardValues<T>(random)); });
  return samples;
}

TEST_CASE("every cast rounds once, and has a defined result out of range") {
  const auto from = static_cast<DType>(GENERATE(range(1, static_cast<int>(DType::kString))));
  const Tensor input = Samples(from);
  const std::vector<Exact> given = ExactValues(input);
  for (int number = 1; number < static_cast<int>(DType::kString); ++number) {
    const auto to = static_cast<DType>(number);
    std::vector<Exact> expected;
    for (const Exact value : given) expected.push_back(Expected(value, from, to));
    testing::ForEachVectorTarget([&] {
      const std::vector<Exact> actual = ExactValues(CastTo(to, input, Workspace()));
      const size_t at =
          std::ranges::mismatch(actual, expected, testing::SameValue<Exact>).in1 - actual.begin();
      INFO(fmt::format("{} {} to {}", from, given[std::min(at, given.size() - 1)], to));
      CHECK(at == given.size());
    });
  }
}

}  // namespace
}  // namespace graphd::kernels
