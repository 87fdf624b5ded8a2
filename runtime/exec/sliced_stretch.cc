#include "runtime/exec/sliced_stretch.h"

#include <absl/container/flat_hash_set.h>

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/rounding.h"

namespace graphd::runtime {
namespace {

// Of the largest input. With less, the steps' fixed costs and their filters count for too much.
constexpr int64_t kSliceBytes = 128 << 10;

}  // namespace

bool SlicedStretch::TryToRun() {
  const Source first = steps_.front().inputs.front();
  if (first.constant == nullptr && whole_.slots_[first.slot].tensor.dim(0) < 2) return false;
  FindInputs();
  const int64_t step = ImagesPerSlice();
  CpuWorker& worker = environment_.devices.cpu(device_);
  const int64_t slices = images_ / step / worker.threads() * worker.threads();
  if (slices < 2) return false;
  try {
    worker.ShareOut(slices, [&](int64_t i) { RunSlice(i * step, step, /*alone=*/true); });
    if (const int64_t done = slices * step; done < images_) {
      RunSlice(done, images_ - done, /*alone=*/false);
    }
  } catch (const Error& error) {
    // The error should speak of the shapes that the client knows.
    if (error.code() == Code::kInvalidArgument) return false;
    throw;
  }
  for (const auto& [slot, reads] : reads_) {
    if ((whole_.slots_[slot].reads_left -= reads) == 0) whole_.slots_[slot].tensor = {};
  }
  for (auto& [slot, result] : results_) whole_.slots_[slot] = std::move(result);
  for (const Step& done : steps_)
    environment_.nodes_executed += std::max<size_t>(done.parts.size(), 1);
  return true;
}

void SlicedStretch::FindInputs() {
  absl::flat_hash_set<int> written;
  for (const Step& step : steps_) {
    for (const Source source : step.inputs) {
      if (source.constant == nullptr && !written.contains(source.slot)) ++reads_[source.slot];
    }
    if (step.outputs[0].reads > 0) written.insert(step.outputs[0].slot);
  }
}

// Leaves no images if the inputs differ in their device, or in their number as where one is
// broadcast.
int64_t SlicedStretch::ImagesPerSlice() {
  int64_t bytes = 1;
  for (const auto& [slot, reads] : reads_) {
    const Tensor& input = whole_.slots_[slot].tensor;
    if (input.size() == 0 ||
        (images_ > 0 && (input.dim(0) != images_ || input.device() != device_))) {
      images_ = 0;
      break;
    }
    images_ = input.dim(0);
    device_ = input.device();
    bytes = std::max(bytes, input.bytes() / images_);
  }
  return kernels::DivideUp(kSliceBytes, bytes);
}

void SlicedStretch::RunSlice(int64_t first, int64_t count, bool alone) {
  Execution slice(whole_.plan_);
  for (const auto& [slot, reads] : reads_) {
    slice.slots_[slot] = {kernels::Narrowed(whole_.slots_[slot].tensor, 0, first, count), reads};
  }
  Trace trace;
  Environment environment = environment_;
  environment.alone = alone;
  if (environment_.trace != nullptr) {
    trace.began = environment_.trace->began;
    environment.trace = &trace;
  }
  for (const Step& step : steps_) slice.RunStep(step, environment);
  for (int slot = 0; slot < std::ssize(slice.slots_); ++slot) {
    const Execution::Slot& result = slice.slots_[slot];
    if (result.reads_left == 0) continue;
    Tensor place = PlaceFor(slot, result, first);
    kernels::Copy(result.tensor, place,
                  kernels::Workspace(environment.account, nullptr, &environment.cancellation));
  }
  const std::lock_guard lock(mutex_);
  for (Trace::Event& event : trace.events) environment_.trace->Add(std::move(event));
}

Tensor SlicedStretch::PlaceFor(int slot, const Execution::Slot& slice, int64_t first) {
  const std::lock_guard lock(mutex_);
  Execution::Slot& result = results_[slot];
  if (!result.tensor) {
    const DType dtype = slice.tensor.dtype();
    Shape shape = slice.tensor.shape();
    shape[0] = images_;
    result = {kernels::LiesChannelsLast(slice.tensor)
                  ? kernels::AllocateChannelsLast(dtype, shape, environment_.account)
                  : Tensor::Allocate(dtype, shape, environment_.account),
              slice.reads_left};
    result.tensor.set_device(device_);
  }
  return kernels::Narrowed(result.tensor, 0, first, slice.tensor.dim(0));
}

}  // namespace graphd::runtime
