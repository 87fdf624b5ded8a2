#include "runtime/plan/layout.h"

#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime {
namespace {

class Layout {
 public:
  Layout(Plan& plan, const PlanOptions& options)
      : plan_(plan),
        options_(options),
        reuse_buffers_(options.passes.On(kReusePass)),
        // A slot is free again only in the draft's order, which a partial run does not follow.
        reuse_slots_(reuse_buffers_ && !options.partial) {}

  void Build() {
    const Draft& draft = plan_.draft;
    CountReads();
    for (const Node* feed : draft.feeds) plan_.feeds.push_back(Write({feed}));
    plan_.steps.reserve(draft.nodes.size());
    for (size_t id = draft.feeds.size(); id < draft.nodes.size(); ++id) {
      if (!IsPlainConstant(*draft.nodes[id])) AddStep(*draft.nodes[id]);
    }
    for (const Endpoint fetch : draft.fetches) plan_.fetches.push_back(Read(fetch, true));
  }

 private:
  struct Place {
    int slot = 0;
    int reads_left = 0;
  };

  // A placed constant is a step, which brings it to its device.
  static bool IsPlainConstant(const Node& node) { return node.Is("Const") && !node.device; }

  Place& PlaceOf(Endpoint value) { return places_[first_place_[value.node->id] + value.index]; }

  void CountReads() {
    for (const auto& node : plan_.draft.nodes) {
      first_place_.push_back(places_.size());
      places_.resize(places_.size() + node->outputs.size());
      for (const Endpoint input : node->inputs) ++PlaceOf(input).reads_left;
    }
    for (const Endpoint fetch : plan_.draft.fetches) ++PlaceOf(fetch).reads_left;
  }

  void AddStep(const Node& node) {
    options_.workspace.CheckCancelled();
    Step& step = plan_.steps.emplace_back();
    step.node = &node;
    if (node.Is("_Formula")) step.parts = FusedFormula::Of(node).origins;
    const int count = static_cast<int>(node.inputs.size());
    for (int i = 0; i < count; ++i) {
      const bool strided = (node.op->ArgAt(i, count).flags & (kStrided | kShapeOnly)) != 0;
      step.inputs.push_back(Read(node.inputs[i], strided));
    }
    for (const Endpoint output : OutputsOf(node)) step.outputs.push_back(Write(output));
  }

  Source Read(Endpoint value, bool any_strides) {
    if (IsPlainConstant(*value.node)) {
      const Tensor* constant = value.constant();
      if (any_strides || constant->dense()) return {constant};
      Tensor dense = options_.constants.Intern(kernels::Clone(*constant, options_.workspace));
      return {&plan_.dense_constants.emplace_back(std::move(dense))};
    }
    Place& place = PlaceOf(value);
    if (--place.reads_left == 0 && reuse_slots_) free_slots_.push_back(place.slot);
    return {.slot = place.slot};
  }

  Destination Write(Endpoint value) {
    Place& place = PlaceOf(value);
    if (place.reads_left == 0) return {};
    if (free_slots_.empty()) free_slots_.push_back(plan_.num_slots++);
    place.slot = free_slots_.back();
    free_slots_.pop_back();
    // One read that never comes keeps the value, untouched, to the end.
    return {place.slot, place.reads_left + (reuse_buffers_ ? 0 : 1)};
  }

  Plan& plan_;
  const PlanOptions& options_;
  const bool reuse_buffers_;
  const bool reuse_slots_;
  std::vector<size_t> first_place_;  // By node.
  std::vector<Place> places_;
  std::vector<int> free_slots_;
};

}  // namespace

void LayOut(Plan& plan, const PlanOptions& options) { Layout(plan, options).Build(); }

}  // namespace graphd::runtime
