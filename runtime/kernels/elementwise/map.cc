#include "runtime/kernels/elementwise/map.h"

#include <algorithm>
#include <optional>

#include "runtime/kernels/elementwise/broadcast_reader.h"

namespace graphd::kernels {
namespace {

// Threads then share no cache line of the output.
constexpr int64_t kGranule = 64;

using Inputs = std::span<const Tensor* const>;

int64_t BytesBefore(const Tensor& tensor, int64_t element) {
  return element * static_cast<int64_t>(SizeOf(tensor.dtype()));
}

// Each input is a scalar or lies as the output does.
void MapFlat(const MapLoop& loop, Inputs inputs, Tensor& output, const Workspace& workspace) {
  const auto map_range = [&](int64_t begin, int64_t end) {
    MapRun run{.output = output.mutable_data() + BytesBefore(output, begin), .count = end - begin};
    for (size_t i = 0; i < inputs.size(); ++i) {
      run.repeats[i] = inputs[i]->size() == 1;
      run.inputs[i] = inputs[i]->data() + (run.repeats[i] ? 0 : BytesBefore(*inputs[i], begin));
    }
    loop.run(run);
  };
  workspace.ForEachRange(output.size(), loop.nanoseconds_each, kGranule, map_range);
}

void MapBroadcast(const MapLoop& loop, Inputs inputs, Tensor& output, const Workspace& workspace) {
  std::optional<BroadcastLayout> layouts[kMaxMapInputs];
  for (size_t i = 0; i < inputs.size(); ++i) {
    layouts[i].emplace(*inputs[i], output.shape(), /*loops=*/1, workspace);
  }
  const auto map_range = [&](int64_t begin, int64_t end) {
    BroadcastReader all_readers[kMaxMapInputs];
    const std::span readers(all_readers, inputs.size());
    MapRun run{};
    for (size_t i = 0; i < readers.size(); ++i) {
      readers[i].Start(*layouts[i]);
      if (begin > 0) readers[i].Seek(begin);
      run.repeats[i] = layouts[i]->repeats();
    }
    for (int64_t at = begin; at < end; at += run.count) {
      run.count = end - at;
      for (BroadcastReader& reader : readers) run.count = reader.Prepare(run.count);
      for (size_t i = 0; i < readers.size(); ++i) run.inputs[i] = readers[i].Take(run.count);
      run.output = output.mutable_data() + BytesBefore(output, at);
      loop.run(run);
    }
  };
  workspace.ForEachRange(output.size(), loop.nanoseconds_each, kGranule, map_range);
}

}  // namespace

void Map(const MapLoop& loop, absl::Span<const Tensor* const> inputs, Tensor& output,
         const Workspace& workspace) {
  const auto is_flat = [&](const Tensor* input) {
    return input->size() == 1 || (input->size() == output.size() && input->dense());
  };
  if (std::ranges::all_of(inputs, is_flat)) {
    MapFlat(loop, inputs, output, workspace);
  } else if (output.size() > 0) {
    MapBroadcast(loop, inputs, output, workspace);
  }
}

}  // namespace graphd::kernels
