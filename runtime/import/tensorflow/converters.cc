#include "runtime/import/tensorflow/converters.h"

#include <absl/strings/ascii.h>

#include "runtime/import/tensorflow/attributes.h"
#include "runtime/import/tensorflow/constant_variables.h"
#include "runtime/import/tensorflow/tensors.h"

namespace graphd::runtime::tf_import {
namespace {

using Converter = Operands (*)(const SourceNode& node, const Operands& inputs, Site& site);

// Python reads the last part of a handle as the name of a device.
constexpr std::string_view kHandleDevice = "/job:localhost/replica:0/task:0/device:CPU:0";

// Ops on reference variables are ours on resources.
const OpDef* FindCounterpart(const std::string& op) {
  if (op.starts_with('_')) return nullptr;
  if (const OpDef* same = TryFindOp(op)) return same;
  if (op == "IsVariableInitialized") return TryFindOp("VarIsInitializedOp");
  return TryFindOp(op.starts_with("Assign") ? op + "VariableOp" : "Resource" + op);
}

// Our ops would take complex numbers for the floats that carry them.
void RequireRealTypes(const SourceNode& node) {
  const auto is_complex = [](int type) {
    return IsComplex(static_cast<tensorflow::DataType>(type));
  };
  for (const auto& [name, value] : node.def.attr()) {
    Require(!is_complex(value.type()) && std::ranges::none_of(value.list().type(), is_complex),
            kUnsupported, "graphd does not compute with complex numbers");
  }
}

Operands Apply(const OpDef& op, const SourceNode& node, const Operands& inputs, Site& site) {
  RequireRealTypes(node);
  const int count = static_cast<int>(inputs.size());
  op.CheckInputCount(count);
  Values values;
  for (int i = 0; i < count; ++i) {
    const bool takes_handle = op.ArgAt(i, count).types == kResources;
    values.push_back(takes_handle ? site.HandleOf(inputs[i]) : site.Use(inputs[i]));
  }
  Builder& builder = site.builder();
  const Values outputs =
      builder.MultiOp(op.name, values, AttributesFor(op, node, builder.workspace()));
  if (op.name == node.op() || !outputs.empty() || inputs.empty()) return AsOperands(outputs);
  // An update of a reference gives the reference back.
  return {{builder.Op("ReadVariableOp", {values[0]}), inputs[0].variable}};
}

Operands Constant(const SourceNode& node, const Operands&, Site& site) {
  Builder& builder = site.builder();
  return {{builder.Constant(
      node.value ? node.value : DecodeTensor(node.attr("value").tensor(), builder.workspace()))}};
}

Operands Placeholder(const SourceNode& node, const Operands&, Site& site) {
  const TensorType type = PlaceholderType(node);
  const std::string name = tensorflow::DataType_Name(node.attr("dtype").type());
  Require(site.translation().allows_unfed, kMissingFeed,
          "You must feed a value for placeholder tensor '{}' with dtype {} and shape {}",
          node.name(), absl::AsciiStrToLower(name.substr(name.find('_') + 1)), type.shape);
  return {{site.builder().Op("Placeholder", {}, {{"dtype", type.dtype}, {"shape", type.shape}})}};
}

Operands NameVariable(const SourceNode& node, const Operands&, Site&) {
  return {{.variable = &node}};
}

// TensorFlow's "VARIABLE/read" shares the variable's memory, and programs count on its users seeing
// the updates that they wait for. Any other Identity takes the value as it is now.
Operands PassOn(const SourceNode& node, const Operands& inputs, Site& site) {
  Operands outputs = inputs;
  for (Operand& output : outputs) {
    if (output.variable == nullptr || !IsReferenceVariable(*output.variable)) continue;
    if (node.op() == "RefIdentity" || node.name() == output.variable->name() + "/read") continue;
    output = {site.Use(output)};
  }
  return outputs;
}

Operands Nothing(const SourceNode&, const Operands&, Site&) { return {}; }

// Python cannot read the resource that GetSessionHandleV2 stands for, so both give the string.
Operands GetHandle(const SourceNode& node, const Operands& inputs, Site& site) {
  RequireRealTypes(node);
  return {{site.builder().Op("GetSessionHandle", site.Use(inputs),
                             {{"before", node.name()}, {"after", std::string(kHandleDevice)}})}};
}

Operands GetOptional(const SourceNode& node, const Operands& inputs, Site& site) {
  const auto& types = node.attr("output_types").list();
  const auto& shapes = node.attr("output_shapes").list();
  Require(types.type_size() == 1 && shapes.shape_size() == 1, kUnsupported,
          "an optional holds one tensor");
  return {{site.builder().Op(
      "OptionalGetValue", site.Use(inputs),
      {{"dtype", DecodeType(types.type(0))}, {"shape", DecodeShape(shapes.shape(0))}})}};
}

// Gradients add up lists and optionals as they do tensors.
Operands MaybeOfVariants(const SourceNode& node, const Operands& inputs, Site& site) {
  const bool variants = node.attr("T").type() == tensorflow::DT_VARIANT;
  return Apply(FindOp(variants ? "_Variant" + node.op() : node.op()), node, inputs, site);
}

Converter FindConverter(std::string_view op) {
  static const absl::flat_hash_map<std::string_view, Converter> converters = {
      {"AddN", MaybeOfVariants},
      {"Const", Constant},
      {"ControlTrigger", Nothing},
      {"DebugGradientIdentity", PassOn},
      {"DeepCopy", PassOn},
      {"DisableCopyOnRead", Nothing},
      {"GetSessionHandle", GetHandle},
      {"GetSessionHandleV2", GetHandle},
      {"GuaranteeConst", PassOn},
      {"HostConst", Constant},
      {"Identity", PassOn},
      {"IdentityN", PassOn},
      {"NoOp", Nothing},
      {"OptionalGetValue", GetOptional},
      {"Placeholder", Placeholder},
      {"PlaceholderV2", Placeholder},
      {"PlaceholderWithDefault", PassOn},
      {"PreventGradient", PassOn},
      {"RefIdentity", PassOn},
      {"Snapshot", PassOn},
      {"StackCloseV2", Nothing},
      {"StopGradient", PassOn},
      {"TensorArrayCloseV3", Nothing},
      {"VarHandleOp", NameVariable},
      {"Variable", NameVariable},
      {"VariableV2", NameVariable},
      {"ZerosLike", MaybeOfVariants},
  };
  const auto found = converters.find(op);
  return found != converters.end() ? found->second : nullptr;
}

using CallConverter = decltype(&ConvertCall);

CallConverter FindCallConverter(std::string_view op, const Library& library) {
  static const absl::flat_hash_map<std::string_view, CallConverter> converters = {
      {"Case", ConvertCase},
      {"StatelessCase", ConvertCase},
      {"If", ConvertIf},
      {"StatelessIf", ConvertIf},
      {"While", ConvertWhile},
      {"StatelessWhile", ConvertWhile},
      {"PartitionedCall", ConvertCall},
      {"StatefulPartitionedCall", ConvertCall},
  };
  if (const auto found = converters.find(op); found != converters.end()) return found->second;
  return library.contains(op) ? ConvertCall : nullptr;
}

}  // namespace

Operands Convert(const SourceNode& node, const Operands& inputs, Wanted wanted, Site& site) {
  if (const std::optional<Value> read = ReadConstantVariable(node, inputs, site)) return {{read}};
  if (const Converter convert = FindConverter(node.op())) return convert(node, inputs, site);
  if (const CallConverter convert = FindCallConverter(node.op(), site.translation().library)) {
    return convert(node, inputs, wanted, site);
  }
  const OpDef* op = FindCounterpart(node.op());
  Require(op != nullptr, kUnsupported, "graphd has no op {}", node.op());
  return Apply(*op, node, inputs, site);
}

bool CanConvert(const std::string& op, const Library& library) {
  return FindConverter(op) != nullptr || FindCallConverter(op, library) != nullptr ||
         FindCounterpart(op) != nullptr;
}

TensorType PlaceholderType(const SourceNode& node) {
  const tensorflow::AttrValue& shape = node.attr("shape");
  const tensorflow::DataType type = node.attr("dtype").type();
  return {CarrierType(type), shape.has_shape() && !IsComplex(type) ? DecodeShape(shape.shape())
                                                                   : Shape::UnknownRank()};
}

}  // namespace graphd::runtime::tf_import
