#include "runtime/kernels/training/update.h"

#include "runtime/kernels/elementwise/cast.h"

namespace graphd::kernels {
namespace {

constexpr double kNanosecondsEach = 0.4;
// Threads then share no cache line.
constexpr int64_t kGranule = 64;

void UpdateThroughFloat(const Update& update, const UpdateRun& run) {
  constexpr int64_t kTile = 512;
  const DType dtype = update.gradient.dtype();
  const MapLoop widen = FindCastLoop(dtype, DType::kFloat32);
  const MapLoop narrow = FindCastLoop(DType::kFloat32, dtype);
  alignas(Buffer::kAlignment) float gradient[kTile];
  alignas(Buffer::kAlignment) float state[kMaxUpdatedTensors][kTile];
  for (int64_t at = 0; at < run.count; at += kTile) {
    UpdateRun tile{.gradient = gradient, .count = std::min(kTile, run.count - at)};
    widen(static_cast<const uint16_t*>(run.gradient) + at, gradient, tile.count);
    for (size_t i = 0; i < update.state.size(); ++i) {
      tile.state[i] = state[i];
      widen(static_cast<uint16_t*>(run.state[i]) + at, state[i], tile.count);
    }
    RunUpdate<float>(update.rule, update.settings, tile);
    for (size_t i = 0; i < update.state.size(); ++i) {
      narrow(state[i], static_cast<uint16_t*>(run.state[i]) + at, tile.count);
    }
  }
}

void UpdateStretch(const Update& update, int64_t state_at, int64_t gradient_at, int64_t count) {
  const DType dtype = update.gradient.dtype();
  UpdateRun run{.gradient = update.gradient.data() + gradient_at * SizeOf(dtype), .count = count};
  for (size_t i = 0; i < update.state.size(); ++i) {
    run.state[i] = update.state[i]->mutable_data() + state_at * SizeOf(dtype);
  }
  if (dtype == DType::kFloat32) return RunUpdate<float>(update.rule, update.settings, run);
  if (dtype == DType::kFloat64) return RunUpdate<double>(update.rule, update.settings, run);
  UpdateThroughFloat(update, run);
}

}  // namespace

void Update::Apply(const Workspace& workspace) const {
  workspace.ForEachRange(
      gradient.size(), kNanosecondsEach, kGranule,
      [&](int64_t begin, int64_t end) { UpdateStretch(*this, begin, begin, end - begin); });
}

// Each row belongs to one share, so that its steps keep their order whatever the threads.
void Update::ApplyToRows(const RowNumbers& rows, const Workspace& workspace) const {
  if (gradient.size() == 0) return;
  const int64_t width = gradient.size() / rows.size();
  const int64_t shares = workspace.threads();
  const double nanoseconds = kNanosecondsEach * gradient.size() / shares;
  workspace.ForEachRange(shares, nanoseconds, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = 0; i < rows.size(); ++i) {
      const int64_t row = rows.data()[i];
      const int64_t share = row % shares;
      if (share >= begin && share < end) UpdateStretch(*this, row * width, i * width, width);
    }
  });
}

}  // namespace graphd::kernels
