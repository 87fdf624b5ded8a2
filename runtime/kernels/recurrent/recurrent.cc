#include "runtime/kernels/recurrent/recurrent.h"

#include <algorithm>

#include "runtime/kernels/products/matmul.h"
#include "runtime/kernels/products/packed_weights.h"
#include "runtime/kernels/rounding.h"

namespace graphd::kernels {
namespace {

// A step's part is worth a thread from here on.
constexpr double kShortestPartNanoseconds = 2'000;

// Vector arithmetic on runs of one length.
template <class T>
class Arithmetic {
 public:
  Arithmetic(std::span<const UnaryFn> activations, T clip) : clip_(clip) {
    for (size_t i = 0; i < activations.size(); ++i) {
      activations_[i] = FindLoop(activations[i], DTypeOf<T>());
    }
  }

  Arithmetic Over(int64_t count) const {
    Arithmetic copy = *this;
    copy.count_ = count;
    return copy;
  }

  void Add(const T* a, const T* b, T* to) const { add_.run({{a, b}, {}, to, count_}); }
  void Subtract(const T* a, const T* b, T* to) const { subtract_.run({{a, b}, {}, to, count_}); }
  void Multiply(const T* a, const T* b, T* to) const { multiply_.run({{a, b}, {}, to, count_}); }
  void Complement(const T* x, T* to) const {
    const T one = 1;
    subtract_.run({{&one, x}, {true}, to, count_});
  }
  void Copy(const T* x, T* to) const { std::copy_n(x, count_, to); }
  void Activate(int which, const T* x, T* to) const {
    activations_[which].run({{x}, {}, to, count_});
  }
  // gate = activation(clip(gate + addend))
  void FinishGate(int which, const T* addend, T* gate) const {
    Add(gate, addend, gate);
    if (clip_ != std::numeric_limits<T>::infinity()) {
      for (int64_t i = 0; i < count_; ++i) gate[i] = std::clamp(gate[i], -clip_, clip_);
    }
    Activate(which, gate, gate);
  }

 private:
  MapLoop add_ = FindLoop(BinaryFn::kAdd, DTypeOf<T>());
  MapLoop subtract_ = FindLoop(BinaryFn::kSub, DTypeOf<T>());
  MapLoop multiply_ = FindLoop(BinaryFn::kMul, DTypeOf<T>());
  std::array<MapLoop, 3> activations_;
  T clip_;
  int64_t count_ = 0;
};

// Some units of one sequence at one step. Each matrix has a row for each gate.
template <class T>
struct Units {
  Arithmetic<T> math;
  Matrix<const T> projected;
  Matrix<const T> extra;
  Matrix<T> gates;  // They start as the products with the hidden state.
  const T* hidden;
  T* cell;
  T* result;

  T* gate(int index) const { return &gates(index, 0); }
  void FinishGate(int index, int activation) const {
    math.FinishGate(activation, &projected(index, 0), gate(index));
  }

  void StepPlain() const {
    FinishGate(0, 0);
    math.Copy(gate(0), result);
  }

  // Leaves in the reset gate its product with `operand`.
  void Reset(const T* operand) const {
    FinishGate(1, 0);
    math.Multiply(gate(1), operand, gate(1));
  }

  void StepGru(bool resets_now) const {
    if (resets_now) {
      math.Add(gate(2), &extra(2, 0), gate(2));
      Reset(gate(2));
      math.Copy(gate(1), gate(2));
    }
    FinishGate(0, 0);
    FinishGate(2, 1);
    math.Subtract(hidden, gate(2), result);
    math.Multiply(result, gate(0), result);
    math.Add(result, gate(2), result);
  }

  void FinishLstmGate(int index) const {
    if (extra.data != nullptr) {
      math.Multiply(cell, &extra(index, 0), result);
      math.Add(gate(index), result, gate(index));
    }
    FinishGate(index, 0);
  }

  void StepLstm(bool couples_gates) const {
    enum { kInput, kOutput, kForget, kCandidate };
    FinishLstmGate(kInput);
    couples_gates ? math.Complement(gate(kInput), gate(kForget)) : FinishLstmGate(kForget);
    FinishGate(kCandidate, 1);
    math.Multiply(cell, gate(kForget), cell);
    math.Multiply(gate(kCandidate), gate(kInput), result);
    math.Add(cell, result, cell);
    FinishLstmGate(kOutput);
    math.Activate(2, cell, result);
    math.Multiply(result, gate(kOutput), result);
  }
};

// Threads share out the units, so each keeps its part of the weights in its own cache.
template <class T>
class Direction {
 public:
  Direction(const RecurrentLayer& layer, const PackedMatrices<T>& weights, int64_t index,
            Tensor& state, Tensor& outputs, const Workspace& workspace)
      : layer_(layer),
        weights_(weights),
        workspace_(workspace),
        index_(index),
        directions_(state.dim(1)),
        batch_(state.dim(2)),
        units_(state.dim(3)),
        hidden_{state.mutable_data<T>() + index * batch_ * units_, units_},
        cell_(hidden_.From(directions_ * batch_, 0)),
        outputs_{outputs.mutable_data<T>() + index * units_, directions_ * units_},
        scratch_(
            Tensor::Allocate(state.dtype(), {gates_ + 2, batch_, units_}, workspace.account())),
        math_(
            layer.activations.subspan(index * ActivationsOf(layer.cell), ActivationsOf(layer.cell)),
            static_cast<T>(layer.clip)) {}

  void Run() {
    const int64_t steps = layer_.projected.dim(0);
    const Matrix<T> kept = hidden_;
    for (int64_t i = 0; i < steps; ++i) {
      step_ = layer_.reverse == (index_ == 0) ? steps - 1 - i : i;
      next_ = Plane(gates_ + i % 2);
      if (layer_.cell == Cell::kGru) ForEachPart([&](const Region& part) { ResetFirst(part); });
      ForEachPart([&](const Region& part) { Step(part); });
      hidden_ = next_;
    }
    if (steps > 0) std::copy_n(hidden_.data, batch_ * units_, kept.data);
  }

 private:
  Matrix<T> Plane(int64_t index) {
    return {scratch_.mutable_data<T>() + index * batch_ * units_, units_};
  }

  void ForEachPart(absl::FunctionRef<void(const Region&)> visit) const {
    const double nanoseconds = (batch_ + 2.0) * gates_ * weights_.RowNanoseconds();
    const auto parts = static_cast<int64_t>(
        std::clamp<double>(nanoseconds / kShortestPartNanoseconds, 1, workspace_.threads()));
    const int64_t width = RoundUp(DivideUp(units_, parts), Gemm<T>::PanelWidth());
    workspace_.ForEachTask(DivideUp(units_, width), [&](int64_t i) {
      visit({0, i * width, batch_, std::min(width, units_ - i * width)});
    });
  }

  void Multiply(Matrix<T> operand, int gate, const Region& part) {
    weights_.Multiply({operand.data, units_}, index_ * gates_ + gate, Plane(gate), part,
                      workspace_.Serial());
  }

  Units<T> UnitsOf(int64_t sequence, const Region& part) {
    const int64_t row = (step_ * batch_ + sequence) * directions_ + index_;
    const T* const extra = layer_.extra.size() > 0
                               ? layer_.extra.data<T>() + index_ * 3 * units_ + part.column
                               : nullptr;
    return {.math = math_.Over(part.columns),
            .projected = {layer_.projected.data<T>() + row * gates_ * units_ + part.column, units_},
            .extra = {extra, units_},
            .gates = {&Plane(0)(sequence, part.column), batch_ * units_},
            .hidden = &hidden_(sequence, part.column),
            .cell = &cell_(sequence, part.column),
            .result = &next_(sequence, part.column)};
  }

  // The candidate's product needs the reset gates of all units.
  void ResetFirst(const Region& part) {
    Multiply(hidden_, 1, part);
    for (int64_t sequence = 0; sequence < batch_; ++sequence) {
      const Units<T> units = UnitsOf(sequence, part);
      units.Reset(units.hidden);
    }
  }

  void Step(const Region& part) {
    const bool was_reset = layer_.cell == Cell::kGru;
    for (int gate = 0; gate < gates_; ++gate) {
      if (was_reset && gate == 1) continue;
      Multiply(was_reset && gate == 2 ? Plane(1) : hidden_, gate, part);
    }
    for (int64_t sequence = 0; sequence < batch_; ++sequence) {
      const Units<T> units = UnitsOf(sequence, part);
      T* const output = &outputs_(step_ * batch_ + sequence, part.column);
      if (step_ < layer_.lengths.data<int64_t>()[sequence]) {
        StepCell(units);
        units.math.Copy(units.result, output);
      } else {
        units.math.Copy(units.hidden, units.result);
        std::fill_n(output, part.columns, T{});
      }
    }
  }

  void StepCell(const Units<T>& units) const {
    if (layer_.cell == Cell::kPlain) return units.StepPlain();
    if (layer_.cell == Cell::kLstm) return units.StepLstm(layer_.couples_gates);
    units.StepGru(layer_.cell == Cell::kGruResetAfter);
  }

  const RecurrentLayer& layer_;
  const PackedMatrices<T>& weights_;
  const Workspace& workspace_;
  const int gates_ = GatesOf(layer_.cell);
  const int64_t index_;
  const int64_t directions_;
  const int64_t batch_;
  const int64_t units_;
  Matrix<T> hidden_;
  Matrix<T> next_ = {};
  const Matrix<T> cell_;
  const Matrix<T> outputs_;
  Tensor scratch_;  // A plane for each gate, and two that take turns as the hidden state.
  const Arithmetic<T> math_;
  int64_t step_ = 0;
};

}  // namespace

void RunRecurrent(const RecurrentLayer& layer, Tensor& state, Tensor& outputs,
                  const Workspace& workspace) {
  const int64_t directions = state.dim(1);
  const int64_t units = state.dim(3);
  Dispatch<float, double>(state.dtype(), [&]<class T>(T) {
    const PackedMatrices<T> weights(TransposeMatrices(layer.weights), units, units, workspace);
    // Directions that run side by side need not meet at each step.
    const Workspace inner =
        directions > 1 && workspace.threads() <= 3 ? workspace.Serial() : workspace;
    const auto run = [&](int64_t index) {
      Direction<T>(layer, weights, index, state, outputs, inner).Run();
    };
    workspace.ForEachTask(directions, run);
  });
}

}  // namespace graphd::kernels
