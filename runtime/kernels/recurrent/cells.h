#pragma once

#include <algorithm>
#include <limits>
#include <span>

#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/products/gemm.h"

// What each kind of cell does with its gates' products.
namespace graphd::kernels::recurrent {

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

}  // namespace graphd::kernels::recurrent
