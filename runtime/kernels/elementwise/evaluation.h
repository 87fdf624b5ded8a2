#pragma once

#include <forward_list>
#include <memory>
#include <optional>
#include <span>

#include "runtime/kernels/elementwise/broadcast_reader.h"
#include "runtime/kernels/elementwise/formula.h"
#include "runtime/kernels/elementwise/stages.h"

namespace graphd::kernels {

// A formula applied to tensors: a result of which any stretch can be worked out when it is wanted.
class Evaluation {
 public:
  // The inputs broadcast to `shape`, which is not empty. The arguments must outlive this.
  Evaluation(const Formula& formula, std::span<const Tensor> inputs, const Shape& shape,
             const Workspace& workspace);
  Evaluation(const Evaluation&) = delete;

  DType dtype() const { return formula_.dtype(); }
  const Shape& shape() const { return shape_; }
  double nanoseconds_each() const { return nanoseconds_each_; }

  // One thread's room for the work.
  class Cursor {
   public:
    explicit Cursor(const Evaluation& evaluation);
    Cursor(const Cursor&) = delete;

    // Writes `count` elements of the result. It is quickest to go on where the last call ended.
    void Compute(int64_t begin, int64_t count, std::byte* output);

   private:
    const Evaluation& evaluation_;
    absl::InlinedVector<Operand, 64> terms_;
    std::unique_ptr<BroadcastReader[]> readers_;
    int64_t next_ = 0;
    alignas(Buffer::kAlignment) std::byte tiles_[Formula::kRoomBytes];
  };

 private:
  // A tensor that does not lie as the result does.
  struct Source {
    int term;
    const BroadcastLayout* layout;
  };

  const Tensor* ComputeIfSmall(const Formula::Step& step);
  void Read(int term);

  const Formula& formula_;
  const Shape& shape_;
  const int64_t size_;
  const Workspace& workspace_;
  absl::InlinedVector<const Tensor*, 64> tensors_;  // By term; null for a step that goes by tiles.
  absl::InlinedVector<int, 64> tiled_steps_;
  std::forward_list<Tensor> small_results_;
  std::forward_list<BroadcastLayout> layouts_;
  absl::InlinedVector<Stages::Stream, 8> flat_;
  absl::InlinedVector<Source, 8> broadcast_;
  absl::InlinedVector<Operand, 64> fixed_terms_;
  std::optional<Stages> stages_;
  double nanoseconds_each_ = 0;
};

}  // namespace graphd::kernels
