#include "runtime/kernels/random/random.h"

#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/random/philox.h"

namespace graphd::kernels {
namespace {

// Elements come in groups, as many as one block yields, and groups are made a tile at a time.
constexpr int64_t kTile = 256;
template <class T>
constexpr int64_t kGroup = 16 / sizeof(T);

// Draws blocks from a stream, in the cache of one thread.
class Source {
 public:
  explicit Source(RandomStream stream) : stream_(stream) {}

  // The blocks at `offset(i)` from the stream's position, for i in [0, count).
  template <class Offset>
  const uint64_t* Blocks(int64_t count, Offset offset) {
    for (int64_t batch = 0; batch < count; batch += kPhiloxBatch) {
      for (int64_t i = 0; i < kPhiloxBatch; ++i) {
        positions_[batch + i] = stream_.position + offset(batch + i);
      }
    }
    PhiloxBlocks(stream_.key, stream_.lane, positions_, count, blocks_);
    return blocks_;
  }

  const uint64_t* Consecutive(int64_t first, int64_t count) {
    return Blocks(count, [first](int64_t i) { return first + i; });
  }

 private:
  const RandomStream stream_;
  alignas(Buffer::kAlignment) uint64_t positions_[kTile];
  alignas(Buffer::kAlignment) uint64_t blocks_[2 * kTile];
};

// Has `make(source, first, count, tile)` write the groups [first, first + count) as T.
template <class T, class Make>
void FillTiles(RandomStream stream, double group_nanoseconds, Tensor& output,
               const Workspace& workspace, Make make) {
  const int64_t groups = (output.size() + kGroup<T> - 1) / kGroup<T>;
  const auto element = static_cast<int64_t>(SizeOf(output.dtype()));
  const MapLoop narrow = element < 4 ? FindCastLoop(DTypeOf<T>(), output.dtype()) : MapLoop();
  workspace.ForEachRange(groups, group_nanoseconds, kTile, [&](int64_t begin, int64_t end) {
    Source source(stream);
    alignas(Buffer::kAlignment) T tile[kTile * kGroup<T>];
    for (int64_t first = begin; first < end; first += kTile) {
      const int64_t count = std::min(kTile, end - first);
      make(source, first, count, tile);
      const int64_t size = std::min(count * kGroup<T>, output.size() - first * kGroup<T>);
      std::byte* to = output.mutable_data() + first * kGroup<T> * element;
      if (narrow) {
        narrow(tile, to, size);
      } else {
        std::memcpy(to, tile, size * element);
      }
    }
  });
}

// Uniform numbers that `dtype` holds exactly, so that none rounds up to 1.
template <class T>
void ToUniform(const uint64_t* blocks, int64_t count, DType dtype, T* numbers) {
  if constexpr (std::is_same_v<T, float>) {
    const int bits = dtype == DType::kFloat16 ? 10 : dtype == DType::kBFloat16 ? 7 : 23;
    BlocksToUniform(blocks, count, bits, numbers);
  } else {
    BlocksToUniform(blocks, count, numbers);
  }
}

template <class T>
void ToNormal(const uint64_t* blocks, int64_t count, T* numbers) {
  ToUniform(blocks, count, DTypeOf<T>(), numbers);
  UniformToNormal(numbers, count);
}

// Each group has a stretch of the stream to itself. In each round, the groups that are not full yet
// draw the next block of theirs.
template <class T>
void MakeTruncatedNormal(Source& source, int64_t first, int64_t count, T* tile) {
  constexpr uint64_t kStretch = kGroup<T> * kRandomPositionsPerElement / 4;
  alignas(Buffer::kAlignment) T drawn[kTile * kGroup<T>];
  T kept[kTile][2 * kGroup<T>];  // With room to take a whole block without asking.
  uint8_t filled[kTile] = {};
  int open[kTile];
  std::iota(open, open + kTile, 0);
  for (int64_t round = 0, waiting = count; waiting > 0; ++round) {
    const auto offset = [&](int64_t i) { return (first + open[i]) * kStretch + round; };
    ToNormal(source.Blocks(waiting, offset), waiting, drawn);
    const int64_t drew = std::exchange(waiting, 0);
    for (int64_t i = 0; i < drew; ++i) {
      const int group = open[i];
      int size = filled[group];
#pragma GCC unroll 4
      for (const T number : std::span(drawn + i * kGroup<T>, kGroup<T>)) {
        kept[group][size] = number;
        size += std::abs(number) < 2;
      }
      filled[group] = size;
      open[waiting] = group;
      waiting += size < kGroup<T>;
    }
  }
  for (int64_t i = 0; i < count; ++i) std::copy_n(kept[i], kGroup<T>, tile + i * kGroup<T>);
}

template <class T>
void FillFloats(Distribution distribution, RandomStream stream, Tensor& output,
                const Workspace& workspace) {
  constexpr double kGroupNanoseconds[] = {1.5, 4, 8};
  FillTiles<T>(stream, kGroupNanoseconds[static_cast<int>(distribution)], output, workspace,
               [&](Source& source, int64_t first, int64_t count, T* tile) {
                 switch (distribution) {
                   case Distribution::kUniform:
                     return ToUniform(source.Consecutive(first, count), count, output.dtype(),
                                      tile);
                   case Distribution::kNormal:
                     return ToNormal(source.Consecutive(first, count), count, tile);
                   case Distribution::kTruncatedNormal:
                     return MakeTruncatedNormal(source, first, count, tile);
                 }
               });
}

template <class Unsigned>
void FillIntegers(uint64_t low, uint64_t high, RandomStream stream, Tensor& output,
                  const Workspace& workspace) {
  FillTiles<Unsigned>(stream, 7, output, workspace,
                      [=](Source& source, int64_t first, int64_t count, Unsigned* tile) {
                        const int64_t size = count * kGroup<Unsigned>;
                        std::memcpy(tile, source.Consecutive(first, count), size * sizeof(*tile));
                        const auto range = static_cast<Unsigned>(high - low);
                        if (range == 0) return;
                        for (int64_t i = 0; i < size; ++i) tile[i] = low + tile[i] % range;
                      });
}

}  // namespace

RandomStream RandomStream::Scrambled(uint64_t seed, uint64_t seed2) {
  constexpr uint64_t kScramblingKey = 0x02461E29'3EC8F720;
  Source source({.key = kScramblingKey, .lane = seed2, .position = seed});
  const uint64_t* block = source.Consecutive(0, 1);
  return {.key = block[0], .lane = block[1]};
}

void FillRandom(Distribution distribution, RandomStream stream, Tensor& output,
                const Workspace& workspace) {
  Dispatch<float, double>(WideType(output.dtype()), [&]<class T>(T) {
    FillFloats<T>(distribution, stream, output, workspace);
  });
}

void FillRandomIntegers(uint64_t low, uint64_t high, RandomStream stream, Tensor& output,
                        const Workspace& workspace) {
  const auto fill = SizeOf(output.dtype()) == 4 ? FillIntegers<uint32_t> : FillIntegers<uint64_t>;
  fill(low, high, stream, output, workspace);
}

}  // namespace graphd::kernels
