#include "runtime/kernels/random/philox.h"

#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/random/philox.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/trigonometry-inl.h"
#include "runtime/kernels/elementwise/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

// No wider than the rounding of counts allows.
template <class T>
using Tag = hn::CappedTag<T, kPhiloxBatch * 8 / sizeof(T)>;
using Wide = hn::Vec<Tag<uint64_t>>;

int64_t WholeBatches(int64_t count) { return hwy::RoundUpTo(count, kPhiloxBatch); }

// The full product of the low halves.
HWY_INLINE Wide MultiplyLow(Wide a, uint32_t b) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Tag<uint64_t>(), (hn::GetLane(a) & 0xFFFFFFFF) * b);
#else
  const hn::Repartition<uint32_t, Tag<uint64_t>> halves;
  return hn::MulEven(hn::BitCast(halves, a), hn::Set(halves, b));
#endif
}

HWY_INLINE Wide JoinLowHalves(Wide low, Wide high) {
  return hn::OrAnd(hn::ShiftLeft<32>(high), low, hn::Set(Tag<uint64_t>(), 0xFFFFFFFF));
}

// Each 32-bit word lives in the low half of a 64-bit lane, where products have room. What collects
// in the high half is never used.
void Philox(uint64_t key, uint64_t lane, const uint64_t* positions, int64_t count,
            uint64_t* blocks) {
  const Tag<uint64_t> d;
  for (int64_t i = 0; i < count; i += hn::Lanes(d)) {
    Wide word0 = hn::Load(d, positions + i);
    Wide word1 = hn::ShiftRight<32>(word0);
    Wide word2 = hn::Set(d, lane);
    Wide word3 = hn::Set(d, lane >> 32);
#pragma GCC unroll 10
    for (uint64_t round = 0; round < 10; ++round) {
      const Wide product0 = MultiplyLow(word0, 0xD2511F53);
      const Wide product2 = MultiplyLow(word2, 0xCD9E8D57);
      const Wide key0 = hn::Set(d, key + round * 0x9E3779B9);
      const Wide key1 = hn::Set(d, (key >> 32) + round * 0xBB67AE85);
      word0 = hn::Xor(hn::ShiftRight<32>(product2), hn::Xor(word1, key0));
      word2 = hn::Xor(hn::ShiftRight<32>(product0), hn::Xor(word3, key1));
      word1 = product2;
      word3 = product0;
    }
    hn::StoreInterleaved2(JoinLowHalves(word0, word1), JoinLowHalves(word2, word3), d,
                          blocks + 2 * i);
  }
}

// Under the exponent of 1, a fraction makes a number in [1, 2).
template <class D, class Bits>
HWY_INLINE hn::Vec<D> FromFraction(D d, Bits fraction) {
  const auto one = hn::Set(d, 1);
  return hn::Sub(hn::Or(hn::BitCast(d, fraction), one), one);
}

void UniformFloats(const uint64_t* blocks, int64_t count, int fraction_bits, float* numbers) {
  const Tag<float> d;
  const hn::RebindToUnsigned<Tag<float>> words;
  for (int64_t i = 0; i < 4 * WholeBatches(count); i += hn::Lanes(d)) {
    const auto word = hn::Load(words, reinterpret_cast<const uint32_t*>(blocks) + i);
    const auto fraction = hn::ShiftRight<9>(hn::ShiftLeftSame(word, 32 - fraction_bits));
    hn::Store(FromFraction(d, fraction), d, numbers + i);
  }
}

void UniformDoubles(const uint64_t* blocks, int64_t count, double* numbers) {
  const Tag<double> d;
  const Tag<uint64_t> wide;
  for (int64_t i = 0; i < 2 * WholeBatches(count); i += hn::Lanes(d)) {
    // The first word of a pair is the more significant.
    const Wide pair = hn::Load(wide, blocks + i);
    const Wide fraction =
        hn::Or(hn::ShiftRight<12>(hn::ShiftLeft<44>(pair)), hn::ShiftRight<32>(pair));
    hn::Store(FromFraction(d, fraction), d, numbers + i);
  }
}

template <class T>
void BoxMuller(T* numbers, int64_t count) {
  const Tag<T> d;
  for (int64_t i = 0; i < count * 16 / static_cast<int64_t>(sizeof(T)); i += 2 * hn::Lanes(d)) {
    hn::Vec<Tag<T>> first, second;
    hn::LoadInterleaved2(d, numbers + i, first, second);
    const auto log = Log(d, hn::Max(first, hn::Set(d, static_cast<T>(1e-7))));
    const auto radius = hn::Sqrt(hn::Mul(log, hn::Set(d, -2)));
    const auto angle = hn::Mul(second, hn::Set(d, 2 * std::numbers::pi_v<T>));
    detail::SinCos(d, angle, first, second);  // Any target reduces one turn well enough.
    hn::StoreInterleaved2(hn::Mul(radius, first), hn::Mul(radius, second), d, numbers + i);
  }
}

void NormalFloats(float* numbers, int64_t count) { BoxMuller(numbers, count); }
void NormalDoubles(double* numbers, int64_t count) { BoxMuller(numbers, count); }

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(Philox);
HWY_EXPORT(UniformFloats);
HWY_EXPORT(UniformDoubles);
HWY_EXPORT(NormalFloats);
HWY_EXPORT(NormalDoubles);

void PhiloxBlocks(uint64_t key, uint64_t lane, const uint64_t* positions, int64_t count,
                  uint64_t* blocks) {
  HWY_DYNAMIC_DISPATCH(Philox)(key, lane, positions, count, blocks);
}

void BlocksToUniform(const uint64_t* blocks, int64_t count, int fraction_bits, float* numbers) {
  HWY_DYNAMIC_DISPATCH(UniformFloats)(blocks, count, fraction_bits, numbers);
}

void BlocksToUniform(const uint64_t* blocks, int64_t count, double* numbers) {
  HWY_DYNAMIC_DISPATCH(UniformDoubles)(blocks, count, numbers);
}

void UniformToNormal(float* numbers, int64_t count) {
  HWY_DYNAMIC_DISPATCH(NormalFloats)(numbers, count);
}

void UniformToNormal(double* numbers, int64_t count) {
  HWY_DYNAMIC_DISPATCH(NormalDoubles)(numbers, count);
}

}  // namespace graphd::kernels
#endif
