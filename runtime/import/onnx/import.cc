#include "runtime/import/onnx/import.h"

#include <set>

#include "runtime/import/onnx/scope.h"
#include "runtime/import/onnx/survey.h"
#include "runtime/import/onnx/tensors.h"

namespace graphd::runtime {
namespace onnx_import {
namespace {

// A symbolic dimension is an unknown one.
Shape DeclaredShape(const onnx::TypeProto::Tensor& type) {
  if (!type.has_shape()) return Shape::UnknownRank();
  Shape shape;
  for (const auto& dim : type.shape().dim()) {
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value() : kUnknownDim);
  }
  return shape;
}

Value AddParameter(const onnx::ValueInfoProto& input, ListBuilder& builder) {
  Require(input.has_type(), kBadFile, "input '{}' has no type", input.name());
  Require(input.type().has_tensor_type(), kUnsupported, "input '{}' is not a dense tensor",
          input.name());
  const onnx::TypeProto::Tensor& type = input.type().tensor_type();
  builder.set_node_name(input.name());
  return builder.Op("Placeholder", {},
                    {{"dtype", ElementType(type.elem_type())}, {"shape", DeclaredShape(type)}});
}

// Older files list their initializers as inputs too. Those stay constants.
std::vector<const onnx::ValueInfoProto*> InputsToFeed(const onnx::GraphProto& graph) {
  std::set<std::string_view> initialized;
  for (const auto& tensor : graph.initializer()) initialized.insert(tensor.name());
  for (const auto& sparse : graph.sparse_initializer()) initialized.insert(sparse.values().name());
  std::vector<const onnx::ValueInfoProto*> inputs;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (!initialized.contains(input.name())) inputs.push_back(&input);
  }
  return inputs;
}

// Only the element type binds: exporters often state an output's shape for their example alone.
void CheckDeclaredType(const onnx::ValueInfoProto& output, Value value) {
  Require(!Sequences::Is(value), kUnsupported, "output '{}' is not a tensor", output.name());
  const int declared = output.type().tensor_type().elem_type();
  if (declared == onnx::TensorProto::UNDEFINED) return;
  Require(ElementType(declared) == value.dtype(), kBadFile,
          "output '{}' is declared as {}, but is computed as {}", output.name(),
          ElementType(declared), value.dtype());
}

Model Translate(const onnx::GraphProto& graph, Translation translation,
                const kernels::Workspace& workspace) {
  Require(graph.output_size() > 0, kBadFile, "the model has no outputs");
  Model model{.function = {.name = graph.name()}};
  ListBuilder builder(model.function.nodes, workspace);
  Scope scope(translation, builder);
  for (const onnx::ValueInfoProto* input : InputsToFeed(graph)) {
    const Value parameter = AddParameter(*input, builder);
    scope.Define(input->name(), parameter);
    model.function.parameters.push_back(parameter.endpoint().node);
    model.input_names.push_back(input->name());
  }
  const Values results = scope.Translate(graph);
  for (int i = 0; i < graph.output_size(); ++i) {
    CheckDeclaredType(graph.output(i), results[i]);
    model.function.results.push_back(results[i].endpoint());
    model.output_names.push_back(graph.output(i).name());
  }
  return model;
}

Model Import(Tensor file, const FileSource& external_files, const kernels::Workspace& workspace) {
  const ModelFile parsed(std::as_bytes(file.values<uint8_t>()));
  const Survey survey(parsed.proto);
  const Tensors tensors(survey.tensors(), parsed, file, external_files, workspace);
  file = {};
  return Translate(parsed.proto.graph(), {survey, tensors}, workspace);
}

}  // namespace
}  // namespace onnx_import

Model ImportOnnx(Tensor file, const FileSource& external_files,
                 const kernels::Workspace& workspace) {
  try {
    return onnx_import::Import(std::move(file), external_files, workspace);
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    throw Error(kBadFile, error.what(), error.node());  // A bad shape or type is the file's fault.
  }
}

}  // namespace graphd::runtime
