#include "runtime/kernels/random/random.h"

#include <array>
#include <cmath>
#include <numbers>

#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

using testing::ForEachVectorTarget;
using Words = std::array<uint32_t, 4>;

// The position is about to carry into the counter's second word.
constexpr RandomStream kStream{0x0123456789ABCDEF, 0xFEDCBA9876543210, 0xFFFFFF00};
constexpr int64_t kSizes[] = {1, 2, 3, 31, 33, 1023, 1025, 20'001};

Words PlainPhilox(RandomStream stream, uint64_t offset) {
  const auto low = [](uint64_t bits) { return static_cast<uint32_t>(bits); };
  const uint64_t position = stream.position + offset;
  Words x = {low(position), low(position >> 32), low(stream.lane), low(stream.lane >> 32)};
  uint32_t key[] = {low(stream.key), low(stream.key >> 32)};
  for (int round = 0; round < 10; ++round, key[0] += 0x9E3779B9, key[1] += 0xBB67AE85) {
    const uint64_t a = x[0] * uint64_t{0xD2511F53};
    const uint64_t b = x[2] * uint64_t{0xCD9E8D57};
    x = {low(b >> 32) ^ x[1] ^ key[0], low(b), low(a >> 32) ^ x[3] ^ key[1], low(a)};
  }
  return x;
}

template <class T>
std::vector<double> PlainBlock(Distribution distribution, uint64_t offset) {
  const Words words = PlainPhilox(kStream, offset);
  std::vector<double> numbers;
  for (int i = 0; i < 4; i += sizeof(T) / 4) {
    numbers.push_back(sizeof(T) == 4 ? (words[i] & 0x7FFFFF) * 0x1p-23
                                     : (words[i] & 0xFFFFF) * 0x1p-20 + words[i | 1] * 0x1p-52);
  }
  for (size_t i = 0; distribution != Distribution::kUniform && i < numbers.size(); i += 2) {
    const double radius = std::sqrt(-2 * std::log(std::max(numbers[i], 1e-7)));
    const double angle = 2 * std::numbers::pi * numbers[i + 1];
    numbers[i] = radius * std::sin(angle);
    numbers[i + 1] = radius * std::cos(angle);
  }
  return numbers;
}

template <class T>
std::vector<double> PlainNumbers(Distribution distribution, size_t size) {
  constexpr size_t kGroup = 16 / sizeof(T);
  const bool truncated = distribution == Distribution::kTruncatedNormal;
  std::vector<double> numbers;
  for (uint64_t group = 0; numbers.size() < size; ++group) {
    const size_t full = numbers.size() + kGroup;
    for (uint64_t offset = truncated ? group * kGroup * 64 : group; numbers.size() < full;) {
      for (const double number : PlainBlock<T>(distribution, offset++)) {
        if (numbers.size() < full && (!truncated || std::abs(number) < 2))
          numbers.push_back(number);
      }
    }
  }
  return numbers;
}

TEST_CASE("the plain Philox gives the published answer for a zero counter and key") {
  CHECK(PlainPhilox({}, 0) == Words{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8});
}

TEMPLATE_TEST_CASE("random floats equal a plain loop's, on any threads", "", float, double) {
  const Distribution distribution =
      GENERATE(Distribution::kUniform, Distribution::kNormal, Distribution::kTruncatedNormal);
  // Rounding an angle of up to 2 pi, times a radius of up to 5.7.
  const double tolerance =
      distribution == Distribution::kUniform ? 0 : 32 * std::numeric_limits<TestType>::epsilon();
  ThreadPool pool(3);
  for (const int64_t size : kSizes) {
    const std::vector<double> expected = PlainNumbers<TestType>(distribution, size);
    ForEachVectorTarget([&] {
      Tensor serial = Tensor::Allocate(DTypeOf<TestType>(), {size});
      Tensor threaded = Tensor::Allocate(DTypeOf<TestType>(), {size});
      FillRandom(distribution, kStream, serial, Workspace());
      FillRandom(distribution, kStream, threaded, Workspace(UnlimitedAccount(), &pool));
      int wrong = 0;
      for (int64_t i = 0; i < size; ++i) {
        wrong += !(std::abs(serial.data<TestType>()[i] - expected[i]) <= tolerance);
      }
      CAPTURE(distribution, size);
      CHECK(wrong == 0);
      CHECK(Identical(serial, threaded));
    });
  }
}

TEST_CASE("random integers equal a plain loop's, over a range that overflows their type") {
  constexpr int64_t kLow = -2'000'000'000;
  constexpr int64_t kHigh = 2'000'000'001;
  for (const int64_t size : kSizes) {
    std::vector<int32_t> expected;
    for (int64_t i = 0; i < size; ++i) {
      expected.push_back(kLow + PlainPhilox(kStream, i / 4)[i % 4] % (kHigh - kLow));
    }
    ForEachVectorTarget([&] {
      Tensor output = Tensor::Allocate(DType::kInt32, {size});
      FillRandomIntegers(kLow, kHigh, kStream, output, Workspace());
      CHECK(Identical(output, Tensor::Of({size}, expected)));
    });
  }
}

}  // namespace
}  // namespace graphd::kernels
