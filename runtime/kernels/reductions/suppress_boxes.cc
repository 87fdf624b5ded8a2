#include "runtime/kernels/reductions/suppress_boxes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "runtime/kernels/movement/new_tensors.h"

namespace graphd::kernels {
namespace {

struct Interval {
  Interval(float a, float b) : low(std::min(a, b)), high(std::max(a, b)) {}
  float length() const { return high - low; }
  float SharedWith(Interval other) const {
    return std::max(0.0F, std::min(high, other.high) - std::max(low, other.low));
  }

  float low;
  float high;
};

// Intersection over union.
float Overlap(const float* a, const float* b) {
  const Interval a_rows(a[0], a[2]), a_columns(a[1], a[3]);
  const Interval b_rows(b[0], b[2]), b_columns(b[1], b[3]);
  const float shared = a_rows.SharedWith(b_rows) * a_columns.SharedWith(b_columns);
  const float both = a_rows.length() * a_columns.length() + b_rows.length() * b_columns.length();
  return shared > 0 ? shared / (both - shared) : 0;
}

// Leaves the boxes that one class keeps at the start of `order`, best first. Returns how many.
int64_t SuppressInClass(const float* boxes, const float* scores, std::span<int64_t> order,
                        SuppressionLimits limits, const Workspace& workspace) {
  size_t candidates = 0;
  for (int64_t box = 0; box < std::ssize(order); ++box) {
    if (scores[box] > limits.score) order[candidates++] = box;
  }
  std::ranges::sort(order.first(candidates), [&](int64_t a, int64_t b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
  });
  int64_t kept = 0;
  for (size_t i = 0; i < candidates && kept < limits.boxes_per_class; ++i) {
    workspace.CheckCancelled();
    const auto hides = [&](int64_t better) {
      const float overlap = Overlap(boxes + 4 * better, boxes + 4 * order[i]);
      return overlap > 0 && overlap > limits.overlap;
    };
    if (std::ranges::none_of(order.first(kept), hides)) order[kept++] = order[i];
  }
  return kept;
}

}  // namespace

Tensor SuppressBoxes(const Tensor& boxes, const Tensor& scores, SuppressionLimits limits,
                     const Workspace& workspace) {
  const int64_t classes = scores.dim(1);
  const int64_t count = scores.dim(2);
  const int64_t lists = scores.size() == 0 ? 0 : scores.dim(0) * classes;
  Tensor orders = Tensor::Allocate(DType::kInt64, scores.shape(), workspace.account());
  Tensor lengths = Tensor::Allocate(DType::kInt64, {lists}, workspace.account());
  auto* order = orders.mutable_data<int64_t>();
  auto* kept = lengths.mutable_data<int64_t>();
  workspace.ForEachTask(lists, [&](int64_t list) {
    kept[list] = SuppressInClass(boxes.data<float>() + list / classes * count * 4,
                                 scores.data<float>() + list * count,
                                 std::span(order + list * count, count), limits, workspace);
  });
  const int64_t total = std::reduce(kept, kept + lists);
  Tensor result = Tensor::Allocate(DType::kInt64, {total, 3}, workspace.account());
  auto* next = result.mutable_data<int64_t>();
  for (int64_t list = 0; list < lists; ++list) {
    for (const int64_t box : std::span(order + list * count, kept[list])) {
      next = std::ranges::copy(std::array{list / classes, list % classes, box}, next).out;
    }
  }
  return result;
}

// A score is brought up to date only when its box comes to the top of the heap.
Tensor SuppressBoxesSoftly(const Tensor& boxes, Tensor& scores, SuppressionLimits limits,
                           float sigma, const Workspace& workspace) {
  struct Candidate {
    int64_t box;
    int64_t compared;  // With so many of the kept boxes.
  };
  float* const score = scores.mutable_data<float>();
  const auto is_worse = [score](Candidate a, Candidate b) {
    return score[a.box] != score[b.box] ? score[a.box] < score[b.box] : a.box > b.box;
  };
  const Buffer room = workspace.Scratch(scores.size() * sizeof(Candidate));
  Candidate* const heap = room.as<Candidate>();
  Candidate* end = heap;
  const auto offer = [&](Candidate candidate) {
    if (!(score[candidate.box] > limits.score)) return;
    *end++ = candidate;
    std::push_heap(heap, end, is_worse);
  };
  for (int64_t box = 0; box < scores.size(); ++box) offer({box, 0});
  Tensor rows = Zeros(DType::kInt64, {scores.size(), 3}, workspace);
  const auto kept_box = [&](int64_t i) -> int64_t& {
    return rows.mutable_data<int64_t>()[3 * i + 2];
  };
  int64_t kept = 0;
  while (end != heap && kept < limits.boxes_per_class) {
    workspace.CheckCancelled();
    std::pop_heap(heap, end--, is_worse);
    const auto [box, compared] = *end;
    const float before = score[box];
    for (int64_t i = kept - 1; i >= compared; --i) {
      const float overlap =
          Overlap(boxes.data<float>() + 4 * box, boxes.data<float>() + 4 * kept_box(i));
      score[box] *= std::exp(-0.5F / sigma * overlap * overlap);
    }
    if (score[box] == before) {
      kept_box(kept++) = box;
    } else {
      offer({box, kept});
    }
  }
  return rows.View({kept, 3}, {3, 1});
}

}  // namespace graphd::kernels
