#include "runtime/import/tensorflow/schedule.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <map>
#include <queue>

#include "runtime/graph/node.h"

namespace graphd::runtime::tf_import {
namespace {

using Nodes = std::vector<const SourceNode*>;
using Fed = absl::flat_hash_set<SourceTensor>;

// Each loop and each branch becomes a function.
constexpr int kMaxFrameDepth = kMaxFunctionNesting / 4;

// Orders the numbers below `ranks.size()`, taking the lowest rank among those that are ready.
class Ordering {
 public:
  explicit Ordering(std::vector<int> ranks)
      : ranks_(std::move(ranks)), waiting_(ranks_.size()), successors_(ranks_.size()) {}

  void AddEdge(int from, int to) {
    successors_[from].push_back(to);
    ++waiting_[to];
  }

  // What lies on or behind a cycle is left out.
  std::vector<int> Finish() {
    std::priority_queue<std::pair<int, int>, std::vector<std::pair<int, int>>, std::greater<>>
        ready;
    for (int i = 0; i < std::ssize(ranks_); ++i) {
      if (waiting_[i] == 0) ready.emplace(ranks_[i], i);
    }
    std::vector<int> order;
    while (!ready.empty()) {
      order.push_back(ready.top().second);
      ready.pop();
      for (const int next : successors_[order.back()]) {
        if (--waiting_[next] == 0) ready.emplace(ranks_[next], next);
      }
    }
    return order;
  }

  int FirstBlocked() const {
    return static_cast<int>(std::ranges::find_if(waiting_, std::identity()) - waiting_.begin());
  }

 private:
  const std::vector<int> ranks_;
  std::vector<int> waiting_;
  std::vector<absl::InlinedVector<int, 4>> successors_;
};

struct Frame {
  Frame* parent = nullptr;
  int depth = 0;
  Nodes nodes = {};  // From the Enter to the Exit nodes, without those of inner frames.
  std::map<std::string_view, Frame*> children = {};
};

class Scheduler {
 public:
  explicit Scheduler(const Fed& fed) : fed_(fed) {}

  Nodes Needed(std::span<const SourceNode* const> roots) { return InOrder(Reach(roots)); }

  Units Run(std::span<const SourceNode* const> roots) {
    Frame& root = frames_.emplace_back();
    const Nodes ordered = Needed(roots);
    const auto is_in_loop = [](const SourceNode* node) { return node->role >= Role::kEnter; };
    if (std::ranges::none_of(ordered, is_in_loop)) {
      Units units;
      for (const SourceNode* node : ordered) units.push_back({node});
      return units;
    }
    for (const SourceNode* node : ordered) Blaming(*node, "", [&] { AssignFrame(*node, root); });
    for (const SourceNode* node : roots) {
      Require(OutputFrame(*node) == &root, kBadRequest,
              "'{}' lies within a loop, and cannot be fetched", node->name());
    }
    return UnitsOf(root);
  }

 private:
  static bool IsBackEdge(const SourceNode& from, const SourceNode& to) {
    return from.role == Role::kNextIteration && to.role == Role::kMerge;
  }

  // A Switch comes as early as it can, so that the nodes of a branch follow each other.
  static int RankOf(const SourceNode& node) { return node.role == Role::kSwitch ? -1 : node.id; }

  template <class Visitor>
  void ForEachPredecessor(const SourceNode& node, Visitor visit) const {
    for (const SourceTensor input : node.inputs) {
      if (!fed_.contains(input)) visit(*input.node);
    }
    for (const SourceNode* input : node.control_inputs) {
      if (!fed_.contains({input})) visit(*input);
    }
  }

  Nodes Reach(std::span<const SourceNode* const> roots) {
    Nodes reached;
    const auto need = [&](const SourceNode& node) {
      if (positions_.emplace(&node, reached.size()).second) reached.push_back(&node);
    };
    for (const SourceNode* root : roots) need(*root);
    for (size_t next = 0; next < reached.size(); ++next) ForEachPredecessor(*reached[next], need);
    return reached;
  }

  Nodes InOrder(const Nodes& nodes) const {
    std::vector<int> ranks;
    for (const SourceNode* node : nodes) ranks.push_back(RankOf(*node));
    Ordering ordering(std::move(ranks));
    for (int i = 0; i < std::ssize(nodes); ++i) {
      ForEachPredecessor(*nodes[i], [&](const SourceNode& input) {
        if (!IsBackEdge(input, *nodes[i])) ordering.AddEdge(positions_.at(&input), i);
      });
    }
    Nodes ordered;
    for (const int position : ordering.Finish()) ordered.push_back(nodes[position]);
    if (ordered.size() < nodes.size()) {
      Fail(kCycle, "'{}' depends on a cycle", nodes[ordering.FirstBlocked()]->name());
    }
    return ordered;
  }

  Frame* OutputFrame(const SourceNode& node) const {
    Frame* frame = frame_of_.at(&node);
    return node.role == Role::kExit ? frame->parent : frame;
  }

  void AssignFrame(const SourceNode& node, Frame& root) {
    Frame* frame = nullptr;
    ForEachPredecessor(node, [&](const SourceNode& input) {
      if (IsBackEdge(input, node)) return;
      Require(frame == nullptr || frame == OutputFrame(input), kBadRequest,
              "it has inputs from different frames, that is, loops");
      frame = OutputFrame(input);
    });
    if (frame == nullptr) frame = &root;
    if (node.role == Role::kEnter) {
      Require(frame->depth < kMaxFrameDepth, kLimitExceeded, "loops nest more than {} deep",
              kMaxFrameDepth);
      Frame*& child = frame->children[node.attr("frame_name").s()];
      if (child == nullptr) child = &frames_.emplace_back(Frame{frame, frame->depth + 1});
      frame = child;
    }
    Require(frame != &root || node.role < Role::kEnter, kBadRequest, "it lies in no loop");
    frame->nodes.push_back(&node);
    frame_of_.emplace(&node, frame);
  }

  // The frame's nodes and inner loops, in order.
  Units UnitsOf(const Frame& frame) const {
    Units units;
    std::vector<int> ranks;
    absl::flat_hash_map<const void*, int> positions;  // By node or by inner frame.
    const auto add = [&](const void* key, Unit unit, int rank) {
      positions.emplace(key, units.size());
      units.push_back(std::move(unit));
      ranks.push_back(rank);
    };
    for (const SourceNode* node : frame.nodes) add(node, {node}, RankOf(*node));
    for (const auto& [name, child] : frame.children) {
      const std::shared_ptr<const Loop> loop = LoopOf(*child);
      add(child, {.loop = loop}, loop->loop_cond->id);
    }
    Ordering ordering(std::move(ranks));
    for (int i = 0; i < std::ssize(units); ++i) {
      if (units[i].node != nullptr && units[i].node->role == Role::kEnter) continue;
      ForEachEntrance(units[i], [&](const SourceNode& node) {
        ForEachPredecessor(node, [&](const SourceNode& input) {
          if (!IsBackEdge(input, node)) ordering.AddEdge(positions.at(KeyOf(input)), i);
        });
      });
    }
    Units ordered;
    for (const int position : ordering.Finish()) ordered.push_back(units[position]);
    Require(ordered.size() == units.size(), kCycle, "a loop depends on its own result");
    return ordered;
  }

  // Seen from outside, an Exit stands for its whole loop.
  const void* KeyOf(const SourceNode& node) const {
    return node.role == Role::kExit ? static_cast<const void*>(frame_of_.at(&node)) : &node;
  }

  std::shared_ptr<const Loop> LoopOf(const Frame& frame) const {
    auto loop = std::make_shared<Loop>();
    absl::flat_hash_set<const SourceNode*> skeleton;
    for (const SourceNode* node : frame.nodes) {
      if (Blaming(*node, "", [&] { return AddToSkeleton(*node, *loop); })) skeleton.insert(node);
    }
    Require(loop->loop_cond != nullptr, kUnsupported, "the loop of '{}' has no LoopCond",
            frame.nodes.front()->name());

    // Going backwards, the condition is what its LoopCond needs.
    const Units units = UnitsOf(frame);
    absl::flat_hash_set<const void*> needed = {KeyOf(*loop->loop_cond->input(0).node)};
    for (const SourceNode* input : loop->loop_cond->control_inputs) needed.insert(KeyOf(*input));
    for (auto unit = units.rbegin(); unit != units.rend(); ++unit) {
      if (skeleton.contains(unit->node)) continue;
      const void* key = unit->node;
      if (unit->loop) key = frame_of_.at(unit->loop->loop_cond);
      (needed.contains(key) ? loop->condition : loop->body).push_back(*unit);
      if (!needed.contains(key)) continue;
      ForEachEntrance(*unit, [&](const SourceNode& node) {
        ForEachPredecessor(node, [&](const SourceNode& input) { needed.insert(KeyOf(input)); });
      });
    }
    std::ranges::reverse(loop->condition);
    std::ranges::reverse(loop->body);
    return loop;
  }

  // Nodes come in order. Returns whether this one is a part of the loop itself.
  static bool AddToSkeleton(const SourceNode& node, Loop& loop) {
    switch (node.role) {
      case Role::kEnter:
        loop.enters.push_back(&node);
        return true;
      case Role::kMerge:
        return AddVariable(node, loop);
      case Role::kLoopCond:
        Require(loop.loop_cond == nullptr, kUnsupported, "a loop has one LoopCond");
        loop.loop_cond = &node;
        return true;
      case Role::kSwitch:
        if (node.input(1).node->role != Role::kLoopCond) return false;
        loop.switches.push_back(&node);
        return true;
      case Role::kExit:
        VariableBehind(node.input(0), loop).exits.push_back(&node);
        return true;
      default:
        return node.role == Role::kNextIteration;
    }
  }

  static bool AddVariable(const SourceNode& merge, Loop& loop) {
    const auto input_with = [&](Role role) -> const SourceNode* {
      const auto found = std::ranges::find(merge.inputs, role,
                                           [](SourceTensor input) { return input.node->role; });
      return found != merge.inputs.end() ? found->node : nullptr;
    };
    const Loop::Variable variable{input_with(Role::kEnter), &merge,
                                  input_with(Role::kNextIteration)};
    if (variable.next_iteration == nullptr) return false;
    Require(variable.enter != nullptr && merge.inputs.size() == 2, kUnsupported,
            "a loop's Merge must join one Enter and one NextIteration");
    loop.variables.push_back(variable);
    return true;
  }

  static Loop::Variable& VariableBehind(SourceTensor exiting, Loop& loop) {
    const bool is_last = exiting.index == 0 && std::ranges::count(loop.switches, exiting.node) > 0;
    const SourceNode* merge = is_last ? exiting.node->input(0).node : nullptr;
    const auto found = std::ranges::find(loop.variables, merge, &Loop::Variable::merge);
    Require(found != loop.variables.end(), kUnsupported,
            "an Exit must take a loop's variable from its Switch");
    return *found;
  }

  const Fed& fed_;
  absl::flat_hash_map<const SourceNode*, int> positions_;
  std::deque<Frame> frames_;
  absl::flat_hash_map<const SourceNode*, Frame*> frame_of_;
};

}  // namespace

Nodes NeededNodes(std::span<const SourceNode* const> roots, const Fed& fed) {
  return Scheduler(fed).Needed(roots);
}

Units Schedule(std::span<const SourceNode* const> roots, const Fed& fed) {
  return Scheduler(fed).Run(roots);
}

}  // namespace graphd::runtime::tf_import
