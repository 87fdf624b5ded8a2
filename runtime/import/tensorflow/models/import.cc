#include "runtime/import/tensorflow/models/import.h"

#include <set>

#include "runtime/import/tensorflow/models/saved_variables.h"
#include "runtime/import/tensorflow/models/survey.h"
#include "runtime/import/tensorflow/site.h"
#include "runtime/import/tensorflow/tensors.h"

namespace graphd::runtime::tf_import {
namespace {

// A VarHandleOp for each variable, by the variable's name.
using Handles = std::map<std::string, const Node*>;

const std::string& TextOf(const Node& node, std::string_view attr) {
  return std::get<std::string>(node.AttrNamed(attr));
}

void FindHandles(const Function& function, Handles& handles) {
  for (const auto& node : function.nodes) {
    if (node->Is("VarHandleOp")) handles.emplace(TextOf(*node, "shared_name"), node.get());
    for (const Function* callee : node->Callees()) FindHandles(*callee, handles);
  }
}

// So that two models in one session share no variable.
void PutVariablesIn(const std::string& container, tensorflow::GraphDef& graph) {
  for (tensorflow::NodeDef& node : *graph.mutable_node()) {
    if (node.op() != "VarHandleOp" && node.op() != "VariableV2" && node.op() != "Variable")
      continue;
    (*node.mutable_attr())["container"].set_s(container);
  }
}

void InitializeOnce(const Node& handle, SavedVariables& saved, ListBuilder& builder) {
  const std::string& name = TextOf(handle, "shared_name");
  const TensorType& type = *handle.outputs[0].held;
  builder.set_node_name(name);
  const Value variable = builder.Op("VarHandleOp", {},
                                    {{"dtype", type.dtype},
                                     {"shape", type.shape},
                                     {"container", TextOf(handle, "container")},
                                     {"shared_name", name}});
  builder.MultiOp("InitializeVariable",
                  {variable, builder.Constant(saved.ValueOf(name, type.dtype))});
}

// Gives the variables their saved values unless they have some, and then calls `body`.
Function WithInitializers(Function body, const Handles& handles, SavedVariables& saved,
                          const kernels::Workspace& workspace) {
  Function function;
  ListBuilder builder(function.nodes, workspace);
  Values arguments;
  for (const Node* parameter : body.parameters) {
    const TensorType& type = parameter->outputs[0];
    builder.set_node_name(parameter->name);
    arguments.push_back(
        builder.Op("Placeholder", {}, {{"dtype", type.dtype}, {"shape", type.shape}}));
    function.parameters.push_back(arguments.back().endpoint().node);
  }
  for (const auto& handle : handles) InitializeOnce(*handle.second, saved, builder);
  builder.set_node_name("model");
  const FunctionPtr callee = FinishFunction(std::move(body));
  for (const Value result : builder.MultiOp("Call", arguments, {{"f", callee}})) {
    function.results.push_back(result.endpoint());
  }
  return function;
}

// Takes every variable for a constant at first. One whose handle is needed all the same may
// change, so the next round leaves it a variable.
Function Translate(const SourceGraph& graph, const Interface& interface, SavedVariables& saved,
                   const kernels::Workspace& workspace) {
  std::set<std::string> changing;
  const auto constant_of = [&](const SourceNode& variable) {
    const std::string& name = VariableName(variable);
    if (changing.contains(name)) return Tensor();
    return saved.ValueOf(name, DecodeType(variable.attr("dtype").type()));
  };
  const SourceGraph::Step step{.feeds = interface.inputs.tensors,
                               .fetches = interface.outputs.tensors,
                               .constant_of = constant_of};
  while (true) {
    Function function = graph.Translate(step, workspace).function;
    Handles handles;
    FindHandles(function, handles);
    if (handles.empty()) return function;
    const size_t known = changing.size();
    for (const auto& handle : handles) changing.insert(handle.first);
    if (changing.size() == known) {
      return WithInitializers(std::move(function), handles, saved, workspace);
    }
  }
}

// A bad shape, type or name is the file's fault.
template <class Work>
auto BlamingTheFile(Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument && error.code() != Code::kNotFound) throw;
    throw Error(kBadFile, error.what(), error.node());
  }
}

}  // namespace

Model Import(Tensor file, const ImportOptions& options, const FileSource& other_files,
             const kernels::Workspace& workspace) {
  ModelFile parsed(Tensor(std::move(file)));  // Frees the bytes once they are parsed.
  ConstantPool constants;
  const Intake intake{constants, workspace};
  SourceGraph graph;
  PutVariablesIn(options.name, *parsed.meta_graph.mutable_graph_def());
  BlamingTheFile([&] { graph.Extend(*parsed.meta_graph.mutable_graph_def(), intake); });
  const Interface interface = ChooseInterface(parsed, graph, options);
  return BlamingTheFile([&] {
    SavedVariables saved(PlanRestore(graph, parsed.meta_graph.saver_def().restore_op_name()),
                         other_files, intake);
    try {
      return Model{Translate(graph, interface, saved, workspace), interface.inputs.names,
                   interface.outputs.names};
    } catch (const Error&) {
      // Not beforehand: a translation also skips a function's unused results and dead branches.
      workspace.CheckCancelled();
      RequireKnownOps(graph, interface);
      throw;
    }
  });
}

}  // namespace graphd::runtime::tf_import
