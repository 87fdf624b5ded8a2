#include "runtime/kernels/recurrent/recurrent.h"

#include <algorithm>

#include "runtime/kernels/products/gemm_loops.h"
#include "runtime/kernels/products/matmul.h"
#include "runtime/kernels/products/packed_weights.h"
#include "runtime/kernels/recurrent/cells.h"
#include "runtime/kernels/recurrent/lockstep.h"
#include "runtime/kernels/rounding.h"

namespace graphd::kernels {
namespace {

using recurrent::Arithmetic;
using recurrent::Units;

// A step's part is worth a thread from here on.
constexpr double kShortestPartNanoseconds = 2'000;
// Weights up to this size stay in a thread's cache. Larger ones need enough sequences to hide their
// reading, if every thread is to read them all.
constexpr int64_t kCachedWeightBytes = 512 << 10;
constexpr int64_t kFewestSequencesToStream = 6;

// One direction of some sequences. Threads share out the units, so each keeps its part of the
// weights in its own cache.
template <class T>
class Direction {
 public:
  Direction(const RecurrentLayer& layer, const PackedMatrices<T>& weights, int64_t index,
            int64_t first, int64_t count, Tensor& state, Tensor& outputs,
            const Workspace& workspace)
      : layer_(layer),
        weights_(weights),
        workspace_(workspace),
        index_(index),
        directions_(state.dim(1)),
        batch_(state.dim(2)),
        first_(first),
        count_(count),
        units_(state.dim(3)),
        stride_(RoundUp(units_, gemm_.lanes)),
        state_{state.mutable_data<T>() + (index * batch_ + first) * units_, units_},
        cell_(state_.From(directions_ * batch_, 0)),
        outputs_{outputs.mutable_data<T>() + index * units_, directions_ * units_},
        scratch_(
            Tensor::Allocate(state.dtype(), {gates_ + 2, count, stride_}, workspace.account())),
        math_(
            layer.activations.subspan(index * ActivationsOf(layer.cell), ActivationsOf(layer.cell)),
            static_cast<T>(layer.clip)) {}

  void Run() {
    const int64_t width = PartWidth();
    const int64_t parts = DivideUp(units_, width);
    Lockstep lockstep(steps_ * phases_, parts);
    workspace_.ForEachTask(parts, [&](int64_t own_part) {
      Direction own = *this;
      lockstep.Join(own_part, workspace_, [&](int64_t phase, int64_t part) {
        own.RunPhase(phase, {0, part * width, count_, std::min(width, units_ - part * width)});
      });
    });
    for (int64_t i = 0; i < count_ && steps_ > 0; ++i) {
      std::copy_n(&HiddenBefore(steps_)(i, 0), units_, &state_(i, 0));
    }
  }

 private:
  Matrix<T> Plane(int64_t index) {
    return {scratch_.mutable_data<T>() + index * count_ * stride_, stride_};
  }

  Matrix<T> HiddenBefore(int64_t turn) { return turn == 0 ? state_ : Plane(gates_ + turn % 2); }

  int64_t PartWidth() const {
    const double nanoseconds = (count_ + 2.0) * gates_ * weights_.RowNanoseconds();
    const auto parts = static_cast<int64_t>(
        std::clamp<double>(nanoseconds / kShortestPartNanoseconds, 1, workspace_.threads()));
    return RoundUp(DivideUp(units_, parts), gemm_.lanes);
  }

  void RunPhase(int64_t phase, const Region& part) {
    const int64_t turn = phase / phases_;
    step_ = layer_.reverse == (index_ == 0) ? steps_ - 1 - turn : turn;
    hidden_ = HiddenBefore(turn);
    next_ = HiddenBefore(turn + 1);
    phase % phases_ + 1 < phases_ ? ResetFirst(part) : Step(part);
  }

  // Straight on GEMM's tiles: a step is too short for blocks, and its parts may end within a panel.
  void Multiply(Matrix<T> operand, int gate, const Region& part) {
    const int64_t width = gemm_.PackedWidth(units_);
    const T* const panels = weights_.Panels(index_ * gates_ + gate);
    const int64_t rows = EvenStep(count_, gemm_.tile_rows);
    for (int64_t j = part.column, end = j + part.columns, columns = 0; j < end; j += columns) {
      if (count_ > rows) workspace_.CheckCancelled();
      const int64_t within = j % width;
      columns = std::min(width - within, end - j);
      const T* const b = panels + (j - within) * units_ + within;
      for (int64_t i = 0; i < count_; i += rows) {
        gemm_.tile[std::min(rows, count_ - i) - 1][(columns - 1) / gemm_.lanes](
            {.depth = units_,
             .a = {&operand(i, 0), operand.row_stride},
             .b = b,
             .b_stride = width,
             .c = &Plane(gate)(i, j),
             .c_stride = stride_,
             .upcoming = reinterpret_cast<uintptr_t>(b)});
      }
    }
  }

  Matrix<const T> Projected(int64_t sequence, const Region& part) const {
    const int64_t row = (step_ * batch_ + first_ + sequence) * directions_ + index_;
    return {layer_.projected.data<T>() + row * gates_ * units_ + part.column, units_};
  }

  // They arrive while the gate's product is made.
  void PrefetchProjected(int gate, const Region& part) const {
    for (int64_t sequence = 0; sequence < count_; ++sequence) {
      const T* const row = &Projected(sequence, part)(gate, 0);
      for (int64_t j = 0; j < part.columns; j += kCacheLineBytes / sizeof(T)) {
        __builtin_prefetch(row + j, /*rw=*/0, /*locality=*/2);
      }
    }
  }

  Units<T> UnitsOf(int64_t sequence, const Region& part) {
    const T* const extra = layer_.extra.size() > 0
                               ? layer_.extra.data<T>() + index_ * 3 * units_ + part.column
                               : nullptr;
    return {.math = math_.Over(part.columns),
            .projected = Projected(sequence, part),
            .extra = {extra, units_},
            .gates = {&Plane(0)(sequence, part.column), count_ * stride_},
            .hidden = &hidden_(sequence, part.column),
            .cell = &cell_(sequence, part.column),
            .result = &next_(sequence, part.column)};
  }

  // The candidate's product needs the reset gates of all units.
  void ResetFirst(const Region& part) {
    Multiply(hidden_, 1, part);
    for (int64_t sequence = 0; sequence < count_; ++sequence) {
      const Units<T> units = UnitsOf(sequence, part);
      units.Reset(units.hidden);
    }
  }

  void Step(const Region& part) {
    const bool was_reset = layer_.cell == Cell::kGru;
    for (int gate = 0; gate < gates_; ++gate) {
      if (was_reset && gate == 1) continue;
      PrefetchProjected(gate, part);
      Multiply(was_reset && gate == 2 ? Plane(1) : hidden_, gate, part);
    }
    for (int64_t sequence = 0; sequence < count_; ++sequence) {
      const Units<T> units = UnitsOf(sequence, part);
      T* const output = &outputs_(step_ * batch_ + first_ + sequence, part.column);
      if (step_ < layer_.lengths.data<int64_t>()[first_ + sequence]) {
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

  const GemmLoops<T>& gemm_ = BestGemmLoops<T>();
  const RecurrentLayer& layer_;
  const PackedMatrices<T>& weights_;
  const Workspace& workspace_;
  const int gates_ = GatesOf(layer_.cell);
  const int64_t steps_ = layer_.projected.dim(0);
  const int64_t phases_ = layer_.cell == Cell::kGru ? 2 : 1;  // Of a step.
  const int64_t index_;
  const int64_t directions_;
  const int64_t batch_;
  const int64_t first_;  // Of the sequences.
  const int64_t count_;
  const int64_t units_;
  const int64_t stride_;  // Of the planes, since tiles write whole vectors.
  const Matrix<T> state_;
  const Matrix<T> cell_;
  const Matrix<T> outputs_;
  Tensor scratch_;  // A plane for each gate, and two that take turns as the hidden state.
  const Arithmetic<T> math_;
  // Of the step in hand. Each thread has a copy of the object.
  int64_t step_ = 0;
  Matrix<T> hidden_ = {};
  Matrix<T> next_ = {};
};

}  // namespace

void RunRecurrent(const RecurrentLayer& layer, Tensor& state, Tensor& outputs,
                  const Workspace& workspace) {
  const int64_t directions = state.dim(1);
  const int64_t units = state.dim(3);
  Dispatch<float, double>(state.dtype(), [&]<class T>(T) {
    const PackedMatrices<T> weights(TransposeMatrices(layer.weights), units, units, workspace);
    // Directions and sequences that run side by side need not meet at each step.
    const int64_t batch = state.dim(2);
    const bool cached = layer.weights.bytes() / directions <= kCachedWeightBytes;
    const int64_t shares = std::clamp<int64_t>(batch / (cached ? 1 : kFewestSequencesToStream), 1,
                                               DivideUp(workspace.threads(), directions));
    const int64_t tasks = directions * shares;
    const Workspace inner = 2 * tasks > workspace.threads() ? workspace.Serial() : workspace;
    workspace.ForEachTask(tasks, [&](int64_t task) {
      const int64_t first = task % shares * batch / shares;
      const int64_t end = (task % shares + 1) * batch / shares;
      Direction<T>(layer, weights, task / shares, first, end - first, state, outputs, inner).Run();
    });
  });
}

}  // namespace graphd::kernels
