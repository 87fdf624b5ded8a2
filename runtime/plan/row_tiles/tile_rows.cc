#include "runtime/plan/row_tiles/tile_rows.h"

#include <absl/container/flat_hash_map.h>

#include "runtime/graph/inference.h"
#include "runtime/graph/row_program.h"
#include "runtime/plan/row_tiles/row_groups.h"

namespace graphd::runtime {
namespace {

using Replacements = absl::flat_hash_map<Endpoint, Endpoint>;

// Copies a group's nodes into a program, with the shapes of one tile.
class Tiler {
 public:
  Tiler(const RowGroup& group, const kernels::Workspace& workspace)
      : group_(group), workspace_(workspace) {
    program_->units = group.units;
    program_->tile_units = group.tile_units;
  }

  // The node that stands for the group. Notes which of its outputs stands for which member.
  std::unique_ptr<Node> MakeNode(Replacements& replacements) {
    const Node& last = *group_.members.back().node;
    auto fused = std::make_unique<Node>(
        Node{.name = last.name, .op = &FindOp("_RowTiles"), .written_op = last.written_op});
    fused->inputs = AddParameters();
    for (const auto& [node, rule, is_result] : group_.members) {
      const Endpoint copy = copies_[{{node}, true}] = Copy(*node, rule);
      if (!is_result) continue;
      replacements[{node}] = {fused.get(), static_cast<int>(program_->results.size())};
      program_->results.push_back(copy.node);
      program_->whole_results.push_back(node->outputs[0]);
      ++program_->reads[copy.node->id];
    }
    fused->attrs = {Tensor::FromResource(program_, workspace_.account())};
    InferNode(*fused, workspace_);
    return fused;
  }

 private:
  Shape TileShape(Shape shape) const {
    shape[0] = shape[0] / group_.units * group_.tile_units;
    return shape;
  }

  Endpoints AddParameters() {
    Endpoints inputs;
    for (const auto& [node, rule, is_result] : group_.members) {
      for (size_t i = 0; i < node->inputs.size(); ++i) {
        const Endpoint input = node->inputs[i];
        const bool splits = rule.splits[i];
        const bool is_respelled = rule.spells_shape && i + 1 == node->inputs.size();
        if (copies_.contains({input, splits}) || is_respelled ||
            (!splits && input.node->Is("Const")))
          continue;
        const TensorType& type = input.type();
        copies_[{input, splits}] =
            Add({.op = &FindOp("Placeholder"),
                 .attrs = {type.dtype, splits ? TileShape(type.shape) : type.shape}});
        program_->splits.push_back(splits);
        inputs.push_back(input);
      }
      copies_[{{node}, true}] = {};
    }
    return inputs;
  }

  Endpoint Copy(const Node& node, const RowRule& rule) {
    Node copy{.name = node.name, .op = node.op, .attrs = node.attrs, .written_op = node.written_op};
    if (node.Is("Reshape")) copy.attrs = BindAttrs(node.op->attrs, {});
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Endpoint input = node.inputs[i];
      if (rule.spells_shape && i + 1 == node.inputs.size()) {
        copy.inputs.push_back(
            Constant(Spelled(TileShape(node.outputs[0].shape), input.type().dtype)));
      } else {
        const auto known = copies_.find({input, rule.splits[i]});
        copy.inputs.push_back(known != copies_.end() ? known->second : Constant(*input.constant()));
      }
    }
    return Add(std::move(copy));
  }

  Tensor Spelled(const Shape& shape, DType dtype) const {
    Tensor dims = Tensor::Allocate(dtype, {shape.rank()}, workspace_.account());
    Dispatch<int32_t, int64_t>(
        dtype, [&]<class T>(T) { std::ranges::copy(shape, dims.mutable_data<T>()); });
    return dims;
  }

  Endpoint Constant(Tensor value) {
    return Add({.op = &FindOp("Const"), .attrs = {std::move(value)}});
  }

  Endpoint Add(Node node) {
    node.id = static_cast<int>(program_->nodes.size());
    InferNode(node, workspace_);
    for (const Endpoint input : node.inputs) ++program_->reads[input.node->id];
    program_->reads.push_back(0);
    return {program_->nodes.emplace_back(std::make_unique<Node>(std::move(node))).get()};
  }

  const RowGroup& group_;
  const kernels::Workspace& workspace_;
  const std::shared_ptr<RowProgram> program_ = std::make_shared<RowProgram>();
  // By the original, and whether a tile takes its rows.
  absl::flat_hash_map<std::pair<Endpoint, bool>, Endpoint> copies_;
};

// Moves nodes forward, but no further than it takes to put each after its inputs.
void Reorder(NodeList& nodes) {
  for (int id = 0; id < std::ssize(nodes); ++id) nodes[id]->id = id;
  NodeList ordered;
  std::vector<int> unplaced(nodes.size());
  for (int id = 0; id < std::ssize(nodes); ++id) unplaced[nodes.size() - 1 - id] = id;
  while (!unplaced.empty()) {
    std::unique_ptr<Node>& node = nodes[unplaced.back()];
    const size_t waiting = unplaced.size();
    if (node) {
      ForEachPredecessor(*node, [&](const Node& input) {
        if (nodes[input.id]) unplaced.push_back(input.id);
      });
    }
    if (unplaced.size() > waiting) continue;
    if (node) ordered.push_back(std::move(node));
    unplaced.pop_back();
  }
  nodes = std::move(ordered);
  for (int id = 0; id < std::ssize(nodes); ++id) nodes[id]->id = id;
}

}  // namespace

void TileRows(Draft& draft, const kernels::Workspace& workspace) {
  const std::vector<RowGroup> groups = FindRowGroups(draft);
  if (groups.empty()) return;
  Replacements replacements;
  NodeList replaced;
  for (const RowGroup& group : groups) {
    std::unique_ptr<Node> fused = Tiler(group, workspace).MakeNode(replacements);
    for (const RowGroup::Member& member : group.members)
      replaced.push_back(std::move(draft.nodes[member.node->id]));
    draft.nodes[group.members.back().node->id] = std::move(fused);
  }
  std::erase(draft.nodes, nullptr);
  const auto redirect = [&](Endpoints& values) {
    for (Endpoint& value : values) {
      if (const auto found = replacements.find(value); found != replacements.end())
        value = found->second;
    }
  };
  for (const auto& node : draft.nodes) redirect(node->inputs);
  redirect(draft.fetches);
  Reorder(draft.nodes);
  Prune(draft);
}

}  // namespace graphd::runtime
