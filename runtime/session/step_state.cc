#include "runtime/session/step_state.h"

#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime {
namespace {

// Each takes hundreds of bytes besides its tensor's, and a loop makes a million a second.
constexpr size_t kMaxKept = 1 << 16;

}  // namespace

std::string_view BareHandle(std::string_view text) {
  const size_t first = text.find(';');
  const size_t last = text.rfind(';');
  return first < last ? text.substr(first + 1, last - first - 1) : text;
}

void StepState::CommitCarriedBy(const Tensor& fetched) {
  if (kept_.empty() || fetched.dtype() != DType::kString) return;
  for (const std::string_view string : fetched.values<std::string_view>()) {
    const auto entry = kept_.find(BareHandle(string));
    if (entry == kept_.end()) continue;
    std::move(entry->second.reservation).Commit(std::move(entry->second.tensor));
    kept_.erase(entry);
  }
}

std::string StepState::KeepTensor(Tensor tensor) {
  Require(kept_.size() < kMaxKept, kLimitExceeded,
          "a run keeps at most {} tensors whose handles it has not fetched", kMaxKept);
  Kept kept{handles_.Reserve(""), kernels::Compact(tensor, workspace_)};
  std::string handle = kept.reservation.handle();
  kept_.emplace(handle, std::move(kept));
  return handle;
}

Tensor StepState::FindTensor(std::string_view text) {
  const std::string_view handle = BareHandle(text);
  const auto entry = kept_.find(handle);
  return entry != kept_.end() ? entry->second.tensor : handles_.Find(handle);
}

void StepState::DeleteTensor(std::string_view text) {
  const std::string_view handle = BareHandle(text);
  FindTensor(handle);
  handles_.Release(handle);
  if (const auto entry = kept_.find(handle); entry != kept_.end()) kept_.erase(entry);
}

}  // namespace graphd::runtime
