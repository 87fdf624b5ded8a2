#include "runtime/kernels/elementwise/evaluation.h"

#include <algorithm>

#include "runtime/kernels/elementwise/map.h"

namespace graphd::kernels {

Evaluation::Evaluation(const Formula& formula, std::span<const Tensor> inputs, const Shape& shape,
                       const Workspace& workspace)
    : formula_(formula), shape_(shape), size_(shape.num_elements()), workspace_(workspace) {
  for (const Tensor& input : inputs) tensors_.push_back(&input);
  for (const Tensor& scalar : formula.scalars()) tensors_.push_back(&scalar);
  for (int i = 0; i < std::ssize(formula.steps()); ++i) {
    tensors_.push_back(ComputeIfSmall(formula.steps()[i]));
    if (tensors_.back() == nullptr) tiled_steps_.push_back(i);
  }
  fixed_terms_.resize(tensors_.size());
  for (const int i : tiled_steps_) {
    const Formula::Step& step = formula.steps()[i];
    nanoseconds_each_ += step.loop.nanoseconds_each;
    for (const int term : step.operands) {
      if (tensors_[term] != nullptr && fixed_terms_[term].data == nullptr) Read(term);
    }
  }
  stages_.emplace(formula, tiled_steps_, size_, flat_);
}

// What varies only by row or by channel is worked out once, not for each element of the result.
const Tensor* Evaluation::ComputeIfSmall(const Formula::Step& step) {
  absl::InlinedVector<const Tensor*, kMaxMapInputs> operands;
  Shape shape;
  for (const int term : step.operands) {
    if (tensors_[term] == nullptr || tensors_[term]->size() == size_) return nullptr;
    operands.push_back(tensors_[term]);
  }
  for (const Tensor* operand : operands) shape = Broadcast(shape, operand->shape());
  if (shape.num_elements() == size_) return nullptr;
  small_results_.push_front(Tensor::Allocate(step.dtype, shape, workspace_.account()));
  Map(step.loop, operands, small_results_.front(), workspace_);
  return &small_results_.front();
}

void Evaluation::Read(int term) {
  const Tensor& tensor = *tensors_[term];
  fixed_terms_[term] = {tensor.data(), tensor.size() == 1};
  if (tensor.size() == 1) return;
  if (tensor.size() == size_ && tensor.dense())
    return flat_.push_back({term, tensor.bytes() / size_});
  const auto loops = std::ssize(tiled_steps_);
  broadcast_.push_back({term, &layouts_.emplace_front(tensor, shape_, loops, workspace_)});
}

Evaluation::Cursor::Cursor(const Evaluation& evaluation)
    : evaluation_(evaluation), terms_(evaluation.fixed_terms_) {
  const Formula& formula = evaluation.formula_;
  for (const int step :
       std::span(evaluation.tiled_steps_).first(evaluation.tiled_steps_.size() - 1)) {
    terms_[formula.first_step() + step].data = tiles_ + formula.TileOf(step);
  }
  const auto& sources = evaluation.broadcast_;
  if (!sources.empty())
    readers_ = std::make_unique_for_overwrite<BroadcastReader[]>(sources.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    readers_[i].Start(*sources[i].layout);
    terms_[sources[i].term].repeats = sources[i].layout->repeats();
  }
}

void Evaluation::Cursor::Compute(int64_t begin, int64_t count, std::byte* output) {
  const auto& sources = evaluation_.broadcast_;
  const std::span readers(readers_.get(), sources.size());
  if (begin != next_) {
    for (BroadcastReader& reader : readers) reader.Seek(begin);
  }
  next_ = begin + count;
  for (int64_t at = begin, length = 0; at < next_; at += length) {
    length = std::min(evaluation_.formula_.tile_length(), next_ - at);
    for (BroadcastReader& reader : readers) length = reader.Prepare(length);
    length = evaluation_.stages_->RoundDown(length);
    for (size_t i = 0; i < readers.size(); ++i)
      terms_[sources[i].term].data = readers[i].Take(length);
    for (const auto& [term, element_bytes] : evaluation_.flat_) {
      terms_[term].data = evaluation_.tensors_[term]->data() + at * element_bytes;
    }
    terms_.back().data = output + (at - begin) * SizeOf(evaluation_.dtype());
    evaluation_.stages_->Run(terms_.data(), length);
  }
}

}  // namespace graphd::kernels
