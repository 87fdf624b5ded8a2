#include "runtime/kernels/products/gemm_loops.h"

#include <algorithm>
#include <tuple>
#include <type_traits>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/products/gemm_loops.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

// Every loop over an array of vectors is unrolled in full, or the array would live in memory.
HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr bool kHas32Registers = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3);

template <class T>
using Tag = hn::CappedTag<T, kMaxTileRowBytes / kMaxTileVectors / sizeof(T)>;
template <class T>
constexpr int kLanes = hn::MaxLanes(Tag<T>());

template <class V>
HWY_INLINE V MultiplyAdd(V a, V b, V sum) {
  if constexpr (std::is_floating_point_v<hn::TFromV<V>>) {
    return hn::MulAdd(a, b, sum);
  } else {
    return hn::Add(hn::Mul(a, b), sum);
  }
}

// What a tile does with each element of a and vector of b.
struct Plain {
  template <class V>
  static HWY_INLINE V AddProduct(V a, V b, V sum) {
    return MultiplyAdd(a, b, sum);
  }
};

struct PairsOfInt16 {
  template <class V>
  static HWY_INLINE V AddProduct(V a, V b, V sum) {
#if HWY_TARGET == HWY_SCALAR
    const auto half = [](V v, int shift) { return static_cast<int16_t>(hn::GetLane(v) >> shift); };
    return sum + hn::Set(Tag<uint32_t>(), half(a, 0) * half(b, 0) + half(a, 16) * half(b, 16));
#else
    const Tag<int32_t> d;
    const hn::Repartition<int16_t, Tag<int32_t>> halves;
    auto rest = hn::Zero(d);
    const auto first = hn::ReorderWidenMulAccumulate(d, hn::BitCast(halves, a),
                                                     hn::BitCast(halves, b), hn::Zero(d), rest);
    return sum + hn::BitCast(Tag<uint32_t>(), hn::RearrangeToOddPlusEven(first, rest));
#endif
  }
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
// VNNI, which this release of Highway lacks.
struct FourBytes {
  template <class V>
  static HWY_INLINE V AddProduct(V a, V b, V sum) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
};
#endif

// Into the second-level cache. Any address will do.
HWY_INLINE void Prefetch(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), /*rw=*/0, /*locality=*/2);
}

// Loads the next row of b, and does the prefetching and copying that go with it.
template <bool kFetches, class T, class V, int kVectors>
HWY_INLINE void TakeRowOfB(Tile<T>& tile, V (&row)[kVectors]) {
  const Tag<T> d;
  HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) {
    row[v] = hn::LoadU(d, tile.b + v * kLanes<T>);
    const size_t offset = v * sizeof(V);
    if (v == 0 || (kFetches && offset % kCacheLineBytes == 0)) Prefetch(tile.upcoming + offset);
  }
  if (kFetches && tile.copy != nullptr) {
    HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) {
      hn::StoreU(row[v], d, tile.copy + v * kLanes<T>);
    }
    tile.copy += tile.copy_stride;
  }
  tile.b += tile.b_stride;
  tile.upcoming += tile.upcoming_stride;
}

template <class T, class V, int kRows, int kVectors>
HWY_INLINE void StoreTile(const Tile<T>& tile, V (&sums)[kRows][kVectors]) {
  const Tag<T> d;
  T* c = tile.c;
  HWY_UNROLL(8) for (int r = 0; r < kRows; ++r, c += tile.c_stride) {
    asm("" : "+r"(c));  // Or GCC works out every address beforehand, and spills them.
    HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) {
      if (tile.accumulate) sums[r][v] = hn::Add(sums[r][v], hn::LoadU(d, c + v * kLanes<T>));
    }
    HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[r][v], d, c + v * kLanes<T>);
  }
}

// Reads a where it lies: a broadcast from each of a few rows costs no more than one from a packed
// copy would.
template <class T, class Step, int kRows, int kVectors, bool kFetches>
void MultiplyTile(const Tile<T>& given) {
  const Tag<T> d;
  Tile<T> tile = given;
  hn::Vec<Tag<T>> sums[kRows][kVectors];
  HWY_UNROLL(8) for (int r = 0; r < kRows; ++r) {
    HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(d);
  }
  // A lone row would wait for its own sums, so alternate steps have a set to themselves.
  hn::Vec<Tag<T>> spare[kVectors];
  HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) spare[v] = hn::Zero(d);
  HWY_UNROLL(2) for (int64_t k = tile.depth; k > 0; --k, tile.a.data += tile.a.column_stride) {
    hn::Vec<Tag<T>> b_row[kVectors];
    TakeRowOfB<kFetches>(tile, b_row);
    HWY_UNROLL(8) for (int r = 0; r < kRows; ++r) {
      const auto factor = hn::Set(d, tile.a(r, 0));
      HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = Step::AddProduct(factor, b_row[v], sums[r][v]);
        if (kRows == 1) std::swap(sums[r][v], spare[v]);
      }
    }
  }
  HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) {
    if (kRows == 1) sums[0][v] = hn::Add(sums[0][v], spare[v]);
  }
  StoreTile(tile, sums);
}

// Adds a vector of products, from `k` on, to each sum. The first `skipped` lanes do not count.
template <bool kSkips, class T, class V, int kRows>
HWY_INLINE void AddDotProducts(Matrix<const T> a, const T* const (&columns)[kDotColumns], int64_t k,
                               int skipped, V (&sums)[kRows][kDotColumns]) {
  const Tag<T> d;
  const auto skip = hn::FirstN(d, skipped);
  HWY_UNROLL(8) for (int j = 0; j < kDotColumns; ++j) {
    const V column = hn::LoadU(d, columns[j] + k);
    HWY_UNROLL(8) for (int r = 0; r < kRows; ++r) {
      const V sum = MultiplyAdd(hn::LoadU(d, a.data + r * a.row_stride + k), column, sums[r][j]);
      sums[r][j] = kSkips ? hn::IfThenElse(skip, sums[r][j], sum) : sum;
    }
  }
}

// The depth is at least one vector.
template <class T, int kRows>
void MultiplyByDots(const Product<T>& product) {
  const Tag<T> d;
  const int64_t depth = product.depth;
  // Columns that are read side by side lie far apart, so that each is part of a long stream.
  const int64_t spacing = DivideUp(product.columns, kDotColumns);
  for (int64_t first = 0; first < spacing; ++first) {
    const T* columns[kDotColumns];
    hn::Vec<Tag<T>> sums[kRows][kDotColumns];
    HWY_UNROLL(8) for (int j = 0; j < kDotColumns; ++j) {
      columns[j] = &product.b(0, std::min(first + j * spacing, product.columns - 1));
      HWY_UNROLL(8) for (int r = 0; r < kRows; ++r) sums[r][j] = hn::Zero(d);
    }
    int64_t k = 0;
    for (; k + kLanes<T> <= depth; k += kLanes<T>) {
      AddDotProducts<false>(product.a, columns, k, 0, sums);
    }
    if (k < depth) {
      AddDotProducts<true>(product.a, columns, depth - kLanes<T>, k + kLanes<T> - depth, sums);
    }
    T totals[kRows][kDotColumns];
    HWY_UNROLL(8) for (int r = 0; r < kRows; ++r) {
      HWY_UNROLL(8) for (int j = 0; j < kDotColumns; ++j) {
        totals[r][j] = hn::GetLane(hn::SumOfLanes(d, sums[r][j]));
      }
    }
    for (int r = 0; r < kRows; ++r) {
      for (int j = 0; j < kDotColumns && first + j * spacing < product.columns; ++j) {
        T& result = product.c(r, first + j * spacing);
        result = product.accumulate ? result + totals[r][j] : totals[r][j];
      }
    }
  }
}

// Adds multiples of kDepth rows of b to each row of c.
template <class T, int kRows, int kDepth>
HWY_INLINE void Sweep(Matrix<const T> a, Matrix<const T> b, Matrix<T> c, int64_t columns) {
  const Tag<T> d;
  hn::Vec<Tag<T>> factors[kRows][kDepth];
  HWY_UNROLL(8) for (int r = 0; r < kRows; ++r) {
    HWY_UNROLL(8) for (int k = 0; k < kDepth; ++k) factors[r][k] = hn::Set(d, a(r, k));
  }
  int64_t j = 0;
  for (; j + kLanes<T> <= columns; j += kLanes<T>) {
    hn::Vec<Tag<T>> b_column[kDepth];
    HWY_UNROLL(8) for (int k = 0; k < kDepth; ++k) {
      b_column[k] = hn::LoadU(d, b.data + k * b.row_stride + j);
    }
    HWY_UNROLL(8) for (int r = 0; r < kRows; ++r) {
      T* const result = c.data + r * c.row_stride + j;
      auto sum = hn::LoadU(d, result);
      HWY_UNROLL(8) for (int k = 0; k < kDepth; ++k) {
        sum = MultiplyAdd(factors[r][k], b_column[k], sum);
      }
      hn::StoreU(sum, d, result);
    }
  }
  for (; j < columns; ++j) {
    for (int r = 0; r < kRows; ++r) {
      T sum = c(r, j);
      for (int k = 0; k < kDepth; ++k) sum += a(r, k) * b(k, j);
      c(r, j) = sum;
    }
  }
}

template <class T, int kRows>
void MultiplyBySweeps(const Product<T>& product) {
  constexpr int kDepth = kHas32Registers || kRows == 1 ? 8 : 4;
  if (!product.accumulate) {
    for (int r = 0; r < kRows; ++r) std::fill_n(&product.c(r, 0), product.columns, T{});
  }
  int64_t k = 0;
  for (; k + kDepth <= product.depth; k += kDepth) {
    Sweep<T, kRows, kDepth>(product.a.From(0, k), product.b.From(k, 0), product.c, product.columns);
  }
  for (; k < product.depth; ++k) {
    Sweep<T, kRows, 1>(product.a.From(0, k), product.b.From(k, 0), product.c, product.columns);
  }
}

// The side of the squares that are transposed in registers.
template <class T>
constexpr int kSquare = std::min<int>(16 / sizeof(T), kLanes<T>);

template <class T>
HWY_INLINE void TransposeSquare(const T* from, int64_t from_stride, T* to, int64_t to_stride) {
  constexpr int kSide = kSquare<T>;
  const hn::CappedTag<T, kSide> d;
  hn::Vec<decltype(d)> rows[kSide];
  HWY_UNROLL(8) for (int i = 0; i < kSide; ++i) rows[i] = hn::LoadU(d, from + i * from_stride);
#if HWY_TARGET != HWY_SCALAR
  HWY_UNROLL(8) for (int round = 1; round < kSide; round *= 2) {
    hn::Vec<decltype(d)> mixed[kSide];
    HWY_UNROLL(8) for (int i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(d, rows[i], rows[i + kSide / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[i + kSide / 2]);
    }
    HWY_UNROLL(8) for (int i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
#endif
  HWY_UNROLL(8) for (int i = 0; i < kSide; ++i) hn::StoreU(rows[i], d, to + i * to_stride);
}

template <class T>
void PackOneByOne(Matrix<const T> b, const Region& region, Matrix<T> panel) {
  for (int64_t k = region.row; k < region.row + region.rows; ++k) {
    for (int64_t j = region.column; j < region.column + region.columns; ++j) panel(k, j) = b(k, j);
  }
}

// Returns the corner of the panel that it has filled.
template <class T>
Region PackInBulk(Matrix<const T> b, int64_t depth, int64_t columns, Matrix<T> panel) {
  const Tag<T> d;
  if (b.column_stride == 1) {
    const int64_t whole = columns - columns % kLanes<T>;
    for (int64_t k = 0; k < depth; ++k) {
      const T* from = &b(k, 0);
      T* to = &panel(k, 0);
      for (int64_t j = 0; j < whole; j += kLanes<T>) hn::StoreU(hn::LoadU(d, from + j), d, to + j);
    }
    return {0, 0, depth, whole};
  }
  if (b.row_stride != 1) return {};
  const Region squares{0, 0, depth - depth % kSquare<T>, columns - columns % kSquare<T>};
  for (int64_t j = 0; j < squares.columns; j += kSquare<T>) {
    for (int64_t k = 0; k < squares.rows; k += kSquare<T>) {
      TransposeSquare(&b(k, j), b.column_stride, &panel(k, j), panel.row_stride);
    }
  }
  return squares;
}

template <class T>
void PackPanel(Matrix<const T> b, int64_t depth, int64_t columns, Matrix<T> panel) {
  const Tag<T> d;
  // Stale lanes would be harmless, but for denormals, which are slow.
  if (const int64_t ragged = columns % kLanes<T>; ragged != 0) {
    for (int64_t k = 0; k < depth; ++k) hn::StoreU(hn::Zero(d), d, &panel(k, columns - ragged));
  }
  const Region done = PackInBulk(b, depth, columns, panel);
  if (done.columns < columns) {
    PackOneByOne(b, {0, done.columns, done.rows, columns - done.columns}, panel);
  }
  PackOneByOne(b, {done.rows, 0, depth - done.rows, columns}, panel);
}

template <class T>
void Pack(Matrix<const T> b, int64_t depth, int64_t columns, int64_t width, T* panels) {
  // Slabs keep both sides in the cache, and read a row-major b nearly in the order of memory.
  const int64_t slab = b.row_stride == 1 ? 64 : 8;
  const int64_t span = b.row_stride == 1 ? width : columns;
  for (int64_t first = 0; first < columns; first += span) {
    for (int64_t k = 0; k < depth; k += slab) {
      for (int64_t j = first; j < std::min(columns, first + span); j += width) {
        PackPanel<T>(b.From(k, j), std::min(slab, depth - k), std::min(width, columns - j),
                     {panels + j * depth + k * width, width});
      }
    }
  }
}

template <class T, class Step, int kVectors, bool kFetches, int... i>
constexpr typename GemmLoops<T>::Tiles MakeTiles(std::integer_sequence<int, i...>) {
  typename GemmLoops<T>::Tiles tiles{};
  ((tiles[i / kVectors][i % kVectors] =
        MultiplyTile<T, Step, i / kVectors + 1, i % kVectors + 1, kFetches>),
   ...);
  return tiles;
}

template <class T, int... i>
constexpr decltype(GemmLoops<T>::dots) MakeDots(std::integer_sequence<int, i...>) {
  return {MultiplyByDots<T, i + 1>...};
}

// A tile of 8 x 3 vectors, a row of b and a broadcast take 28 of 32 registers; 6 x 2 takes 15 of
// 16. Integers get small tiles, since their products are rare and each size costs build time.
template <class T, class Step = Plain>
constexpr GemmLoops<T> MakeLoops() {
  constexpr bool kFloat = std::is_floating_point_v<T>;
  constexpr bool kTuned = kFloat || !std::is_same_v<Step, Plain>;
  constexpr int kRows = !kTuned ? 2 : kHas32Registers ? kMaxTileRows : 6;
  constexpr int kVectors = kTuned && kHas32Registers ? kMaxTileVectors : 2;
  constexpr int kDotRows = !kFloat ? 1 : kHas32Registers ? kMaxDotRows : 2;
  constexpr std::make_integer_sequence<int, kRows * kVectors> kSizes;
  return {.lanes = kLanes<T>,
          .tile_rows = kRows,
          .tile_vectors = kVectors,
          .dot_rows = kDotRows,
          .tile = MakeTiles<T, Step, kVectors, false>(kSizes),
          .fetching_tile = MakeTiles<T, Step, kVectors, true>(kSizes),
          .dots = MakeDots<T>(std::make_integer_sequence<int, kDotRows>()),
          .sweeps = {MultiplyBySweeps<T, 1>, MultiplyBySweeps<T, 2>},
          .pack = Pack<T>};
}

const auto& LoopsOfEachType() {
  static constexpr std::tuple kLoops{MakeLoops<float>(), MakeLoops<double>(), MakeLoops<uint32_t>(),
                                     MakeLoops<uint64_t>()};
  return kLoops;
}

const ByteGemmLoops& ChooseByteLoops() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  static constexpr ByteGemmLoops kFours{4, MakeLoops<uint32_t, FourBytes>()};
  if (__builtin_cpu_supports("avx512vnni")) return kFours;
#endif
  static constexpr ByteGemmLoops kPairs{2, MakeLoops<uint32_t, PairsOfInt16>()};
  return kPairs;
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(LoopsOfEachType);
HWY_EXPORT(ChooseByteLoops);

const ByteGemmLoops& BestByteGemmLoops() { return HWY_DYNAMIC_DISPATCH(ChooseByteLoops)(); }

template <class T>
const GemmLoops<T>& BestGemmLoops() {
  return std::get<GemmLoops<T>>(HWY_DYNAMIC_DISPATCH(LoopsOfEachType)());
}

template const GemmLoops<float>& BestGemmLoops();
template const GemmLoops<double>& BestGemmLoops();
template const GemmLoops<uint32_t>& BestGemmLoops();
template const GemmLoops<uint64_t>& BestGemmLoops();

}  // namespace graphd::kernels
#endif
