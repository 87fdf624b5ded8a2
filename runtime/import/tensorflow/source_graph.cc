#include "runtime/import/tensorflow/source_graph.h"

#include <absl/strings/str_join.h>

#include <mutex>

#include "runtime/import/tensorflow/block.h"
#include "runtime/import/tensorflow/converters.h"
#include "runtime/import/tensorflow/step_order.h"
#include "runtime/import/tensorflow/tensors.h"

namespace graphd::runtime::tf_import {
namespace {

// Until this version of GraphDef, a placeholder's shape of [] stood for an unknown one.
constexpr int kLastVersionWithoutScalars = 21;

void OpenOldPlaceholders(tensorflow::GraphDef& graph) {
  if (graph.versions().producer() > kLastVersionWithoutScalars) return;
  for (tensorflow::NodeDef& node : *graph.mutable_node()) {
    if (node.op() != "Placeholder" || !node.attr().contains("shape")) continue;
    if (node.attr().at("shape").shape().dim().empty()) node.mutable_attr()->erase("shape");
  }
}

// What the usual attributes say; DT_INVALID if they say nothing.
tensorflow::DataType StatedType(SourceTensor tensor) {
  const SourceNode& node = *tensor.node;
  for (const char* name : {"output_types", "component_types", "Tout", "dtypes", "T"}) {
    const auto& types = node.attr(name).list();
    if (tensor.index < types.type_size()) return types.type(tensor.index);
  }
  for (const char* name : {"dtype", "out_type", "DstT", "T"}) {
    if (node.attr(name).has_type()) return node.attr(name).type();
  }
  return tensorflow::DT_INVALID;
}

// Reading a variable is stateful, but no reason to run.
bool HasEffect(const Node& node) {
  return node.stateful && !node.Is("ReadVariableOp") && !node.Is("VarHandleOp");
}

}  // namespace

// What a step names.
struct SourceGraph::Ends {
  Ends(const NodeSet& nodes, const Step& step) {
    for (const std::string& name : step.feeds) {
      feeds.push_back(nodes.FindTensor(name));
      Require(fed.insert(feeds.back()).second, kBadRequest, "tensor '{}' is fed twice", name);
    }
    for (const std::string& name : step.fetches) {
      fetches.push_back(nodes.FindTensor(name));
      if (!fed.contains(fetches.back())) roots.push_back(fetches.back().node);
    }
    for (const std::string& name : step.targets) {
      targets.push_back(nodes.FindTensor(name).node);
      if (!fed.contains({targets.back()})) roots.push_back(targets.back());
    }
  }

  std::vector<SourceTensor> feeds;
  std::vector<SourceTensor> fetches;
  std::vector<const SourceNode*> targets;
  absl::flat_hash_set<SourceTensor> fed;
  std::vector<const SourceNode*> roots;  // The nodes that must run.
};

int64_t SourceGraph::Extend(tensorflow::GraphDef& graph, const Intake& intake) {
  OpenOldPlaceholders(graph);
  const std::lock_guard lock(mutex_);
  Library added = ReadNewFunctions(*graph.mutable_library(), library_, intake);
  nodes_.Add(*graph.mutable_node(), intake);
  library_.merge(added);
  return ++version_;
}

TranslatedStep SourceGraph::Translate(const Step& step, const kernels::Workspace& workspace) const {
  const std::shared_lock lock(mutex_);
  TranslatedStep translated;
  NodeList& nodes = translated.function.nodes;
  ListBuilder builder(nodes, workspace);
  Translation translation{
      .library = library_, .allows_unfed = step.partial, .constant_of = step.constant_of};
  Site site(translation, builder);

  std::optional<StepOrder> order;
  size_t first_unplaced = 0;
  absl::flat_hash_map<const SourceNode*, const Node*> last_nodes;
  Block block(site, [&](const std::vector<const SourceNode*>& sources) {
    if (first_unplaced < nodes.size()) last_nodes[sources.back()] = nodes.back().get();
    std::optional<DeviceId> device;
    for (const SourceNode* source : sources) {
      if (!step.place || source->def.device().empty()) continue;
      device = Blaming(*source, "", [&] { return step.place(source->def.device()); });
    }
    for (; first_unplaced < nodes.size(); ++first_unplaced) nodes[first_unplaced]->device = device;
    if (order) order->Note(sources);
  });

  const Ends ends(nodes_, step);
  for (const SourceTensor feed : ends.feeds) {
    const TensorType type = Blaming(*feed.node, "", [&] { return FeedType(feed, workspace); });
    site.Begin(*feed.node);
    const Value value =
        builder.Op("Placeholder", {}, {{"dtype", type.dtype}, {"shape", type.shape}});
    translated.function.parameters.push_back(value.endpoint().node);
    block.Define(feed, {value});
  }
  first_unplaced = nodes.size();
  if (step.partial) order.emplace(nodes, builder);

  const Operands results = block.Translate(Schedule(ends.roots, ends.fed), ends.fetches);
  for (size_t i = 0; i < results.size(); ++i) {
    site.Begin(*ends.fetches[i].node);
    const Value value = site.Use(results[i]);
    translated.function.results.push_back(
        (order ? order->After(*ends.fetches[i].node, value) : value).endpoint());
  }
  for (const SourceNode* target : ends.targets) {
    if (order) {
      translated.targets.push_back(&order->Completion(*target));
    } else if (last_nodes.contains(target)) {
      translated.targets.push_back(last_nodes.at(target));
    }
  }
  for (const auto& node : nodes) {
    if (!order && HasEffect(*node)) translated.targets.push_back(node.get());
    if (node->Is("Placeholder") && node->id >= std::ssize(ends.feeds)) {
      translated.function.parameters.push_back(node.get());
    }
  }
  return translated;
}

// Only a placeholder states its type. That of any other tensor shows when it is translated.
TensorType SourceGraph::FeedType(SourceTensor feed, const kernels::Workspace& workspace) const {
  if (feed.node->op().starts_with("Placeholder")) return PlaceholderType(*feed.node);
  NodeList scratch;
  ListBuilder builder(scratch, workspace);
  Translation translation{.library = library_, .allows_unfed = true};
  Site site(translation, builder);
  try {
    const Operands operands = Block(site).Translate(Schedule({&feed.node, 1}, {}), {&feed, 1});
    return {site.Use(operands[0]).dtype(), Shape::UnknownRank()};
  } catch (const Error&) {
    workspace.CheckCancelled();
    // It comes from an op that we lack, such as a queue's.
    return {CarrierType(StatedType(feed)), Shape::UnknownRank()};
  }
}

void SourceGraph::Prune(const Step& step, tensorflow::GraphDef& pruned) const {
  const std::shared_lock lock(mutex_);
  const Ends ends(nodes_, step);
  for (const SourceNode* node : NeededNodes(ends.roots, ends.fed)) *pruned.add_node() = node->def;
}

bool SourceGraph::IsComplex(const std::string& tensor) const {
  const std::shared_lock lock(mutex_);
  return tf_import::IsComplex(StatedType(nodes_.FindTensor(tensor)));
}

std::string SourceGraph::Label(const std::string& name, std::string_view op) const {
  const std::shared_lock lock(mutex_);
  const SourceNode* node = nodes_.TryFindNode(name);
  return node == nullptr
             ? fmt::format("{} = {}()", name, op)
             : fmt::format("{} = {}({})", name, node->op(), absl::StrJoin(node->def.input(), ", "));
}

SourceGraph::Size SourceGraph::size() const {
  const std::shared_lock lock(mutex_);
  return {version_, std::ssize(nodes_.nodes()), std::ssize(library_)};
}

}  // namespace graphd::runtime::tf_import
