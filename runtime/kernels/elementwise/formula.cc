#include "runtime/kernels/elementwise/formula.h"

#include <algorithm>
#include <bit>
#include <forward_list>
#include <memory>

#include "runtime/kernels/elementwise/broadcast_reader.h"
#include "runtime/kernels/elementwise/map.h"

namespace graphd::kernels {
namespace {

// The tiles stay in the first-level cache, yet are long enough to pay for calling a loop.
constexpr int64_t kRoomBytes = 24 << 10;
constexpr int64_t kLongestTile = 1024;
// Threads then share no cache line of the output.
constexpr int64_t kGranule = 64;

// Where a loop finds a term.
struct Term {
  const void* data = nullptr;
  bool repeats = false;
};
using Terms = absl::InlinedVector<Term, 64>;

}  // namespace

// One application of a formula to tensors.
class Formula::Pass {
 public:
  Pass(const Formula& formula, std::span<const Tensor> inputs, Tensor& output,
       const Workspace& workspace)
      : formula_(formula), output_(output), workspace_(workspace) {
    for (const Tensor& input : inputs) tensors_.push_back(&input);
    for (const Tensor& scalar : formula.scalars_) tensors_.push_back(&scalar);
    for (const Step& step : formula.steps_) tensors_.push_back(ComputeIfSmall(step));
    FindSources();
  }

  void Run() const {
    workspace_.ForEachRange(output_.size(), nanoseconds_each_, kGranule,
                            [&](int64_t begin, int64_t end) { RunRange(begin, end); });
  }

 private:
  // A tensor that is read tile by tile. Without a layout it lies as the output does.
  struct Source {
    int term;
    const BroadcastLayout* layout;
  };

  // What varies only by row or by channel is worked out once, not for each element of the output.
  const Tensor* ComputeIfSmall(const Step& step) {
    absl::InlinedVector<const Tensor*, kMaxMapInputs> operands;
    Shape shape;
    for (const int term : step.operands) {
      if (tensors_[term] == nullptr || tensors_[term]->size() == output_.size()) return nullptr;
      operands.push_back(tensors_[term]);
    }
    for (const Tensor* operand : operands) shape = Broadcast(shape, operand->shape());
    if (shape.num_elements() == output_.size()) return nullptr;
    small_results_.push_front(Tensor::Allocate(step.dtype, shape, workspace_.account()));
    Map(step.loop, operands, small_results_.front(), workspace_);
    return &small_results_.front();
  }

  void FindSources() {
    fixed_terms_.resize(tensors_.size());
    for (int term = formula_.first_step(); term < std::ssize(tensors_); ++term) {
      if (tensors_[term] != nullptr) continue;
      const Step& step = formula_.steps_[term - formula_.first_step()];
      nanoseconds_each_ += step.loop.nanoseconds_each;
      for (const int operand : step.operands) {
        if (tensors_[operand] != nullptr && fixed_terms_[operand].data == nullptr) Read(operand);
      }
    }
  }

  void Read(int term) {
    const Tensor& tensor = *tensors_[term];
    fixed_terms_[term] = {tensor.data(), tensor.size() == 1};
    if (tensor.size() == 1) return;
    if (tensor.size() == output_.size() && tensor.dense()) return flat_.push_back({term});
    broadcast_.push_back({term, &layouts_.emplace_front(tensor, output_.shape(), workspace_)});
  }

  void RunRange(int64_t begin, int64_t end) const {
    alignas(Buffer::kAlignment) std::byte tiles[kRoomBytes];
    Terms terms = fixed_terms_;
    std::unique_ptr<BroadcastReader[]> room;
    if (!broadcast_.empty())
      room = std::make_unique_for_overwrite<BroadcastReader[]>(broadcast_.size());
    const std::span readers(room.get(), broadcast_.size());
    for (size_t i = 0; i < readers.size(); ++i) readers[i].Start(*broadcast_[i].layout, begin, end);

    for (int64_t at = begin, count = 0; at < end; at += count) {
      count = std::min(formula_.tile_length_, end - at);
      for (BroadcastReader& reader : readers) count = std::min(count, reader.Prepare());
      for (size_t i = 0; i < readers.size(); ++i) {
        terms[broadcast_[i].term] = {readers[i].Take(count), readers[i].repeats()};
      }
      for (const Source& source : flat_) {
        const Tensor& tensor = *tensors_[source.term];
        terms[source.term].data = tensor.data() + at * SizeOf(tensor.dtype());
      }
      RunSteps(terms.data(), tiles, output_.mutable_data() + at * SizeOf(output_.dtype()), count);
    }
  }

  void RunSteps(Term* terms, std::byte* tiles, void* result, int64_t count) const {
    const int first = formula_.first_step();
    const int size = static_cast<int>(formula_.steps_.size());
    for (int i = 0; i < size; ++i) {
      if (tensors_[first + i] != nullptr) continue;
      const Step& step = formula_.steps_[i];
      MapRun run{.count = count};
      run.output = i + 1 < size ? tiles + formula_.tile_of_step_[i] * formula_.tile_bytes_ : result;
      for (size_t k = 0; k < step.operands.size(); ++k) {
        run.inputs[k] = terms[step.operands[k]].data;
        run.repeats[k] = terms[step.operands[k]].repeats;
      }
      step.loop.run(run);
      terms[first + i].data = run.output;
    }
  }

  const Formula& formula_;
  Tensor& output_;
  const Workspace& workspace_;
  absl::InlinedVector<const Tensor*, 64> tensors_;  // By term; null for a step that goes by tiles.
  std::forward_list<Tensor> small_results_;
  std::forward_list<BroadcastLayout> layouts_;
  absl::InlinedVector<Source, 8> flat_;
  absl::InlinedVector<Source, 8> broadcast_;
  Terms fixed_terms_;
  double nanoseconds_each_ = 0;
};

Formula::Formula(int num_inputs, std::vector<Tensor> scalars, std::vector<Step> steps)
    : num_inputs_(num_inputs), scalars_(std::move(scalars)), steps_(std::move(steps)) {
  AssignTiles();
}

void Formula::Apply(std::span<const Tensor> inputs, Tensor& output,
                    const Workspace& workspace) const {
  if (output.size() > 0) Pass(*this, inputs, output, workspace).Run();
}

// Going backwards, a step's tile is taken at its last use and is free again before the step.
void Formula::AssignTiles() {
  constexpr int kNone = -1;
  tile_of_step_.assign(steps_.size(), kNone);
  std::vector<int> free;
  int64_t tiles = 0;
  int64_t element_bytes = 1;
  for (auto i = std::ssize(steps_) - 1; i >= 0; --i) {
    for (const int term : steps_[i].operands) {
      const int step = term - first_step();
      if (step < 0 || tile_of_step_[step] != kNone) continue;
      if (free.empty()) free.push_back(static_cast<int>(tiles++));
      tile_of_step_[step] = free.back();
      free.pop_back();
      element_bytes = std::max<int64_t>(element_bytes, SizeOf(steps_[step].dtype));
    }
    if (tile_of_step_[i] != kNone) free.push_back(tile_of_step_[i]);
  }
  tile_bytes_ = kRoomBytes / std::max<int64_t>(tiles, 1) / Buffer::kAlignment * Buffer::kAlignment;
  tile_length_ =
      std::min<int64_t>(kLongestTile, std::bit_floor<uint64_t>(tile_bytes_ / element_bytes));
  tile_bytes_ = tile_length_ * element_bytes;
}

}  // namespace graphd::kernels
