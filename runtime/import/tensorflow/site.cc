#include "runtime/import/tensorflow/site.h"

#include "runtime/import/tensorflow/tensors.h"

namespace graphd::runtime::tf_import {
namespace {

// Functions that each call the last one twice would otherwise never finish.
constexpr int64_t kMaxNodesTranslated = 1 << 22;
constexpr size_t kMaxPrefixLength = 400;

// A reference variable may be assigned another shape; only its rank is relied on.
Shape DeclaredShape(const SourceNode& variable) {
  const Shape shape = DecodeShape(variable.attr("shape").shape());
  if (variable.op() == "Variable" && shape.rank() == 0) return Shape::UnknownRank();
  return IsReferenceVariable(variable) && shape.has_rank() ? Shape::OfRank(shape.rank()) : shape;
}

}  // namespace

Site::Site(const Site& outer, ListBuilder& builder, std::string prefix)
    : translation_(outer.translation_),
      builder_(builder),
      prefix_(prefix.size() <= kMaxPrefixLength
                  ? std::move(prefix)
                  : fmt::format("{:x}/", std::hash<std::string>()(prefix))),
      depth_(outer.depth_ + 1) {
  Require(depth_ < 2 * kMaxFunctionNesting, kLimitExceeded,
          "functions, branches and loops nest too deeply; is a function recursive?");
}

void Site::Begin(const SourceNode& node) {
  builder_.workspace().CheckCancelled();
  Require(++translation_.nodes_translated <= kMaxNodesTranslated, kLimitExceeded,
          "with its functions inlined, the step has more than {} nodes", kMaxNodesTranslated);
  builder_.set_node_name(prefix_ + node.name());
}

Value Site::Use(const Operand& operand) {
  if (operand.value) return *operand.value;
  if (!IsReferenceVariable(*operand.variable)) return HandleOf(operand);
  if (const std::optional<Value> constant = ConstantOf(*operand.variable)) return *constant;
  return builder_.Op("ReadVariableOp", {HandleOf(operand)});
}

Values Site::Use(const Operands& operands) {
  Values values;
  for (const Operand& operand : operands) values.push_back(Use(operand));
  return values;
}

Value Site::HandleOf(const Operand& operand) {
  if (operand.variable == nullptr) return *operand.value;
  const SourceNode& variable = *operand.variable;
  if (const auto known = handles_.find(&variable); known != handles_.end()) return known->second;
  const std::string& container = variable.attr("container").s();
  const Value handle = builder_.Op("VarHandleOp", {},
                                   {{"dtype", DecodeType(variable.attr("dtype").type())},
                                    {"shape", DeclaredShape(variable)},
                                    {"container", container == "localhost" ? "" : container},
                                    {"shared_name", VariableName(variable)}});
  handles_.emplace(&variable, handle);
  return handle;
}

std::optional<Value> Site::ConstantOf(const SourceNode& variable) {
  const Tensor value = translation_.constant_of ? translation_.constant_of(variable) : Tensor();
  return value ? std::optional(builder_.Constant(value)) : std::nullopt;
}

bool IsReferenceVariable(const SourceNode& node) {
  return node.op() == "VariableV2" || node.op() == "Variable";
}

const std::string& VariableName(const SourceNode& node) {
  const std::string& shared_name = node.attr("shared_name").s();
  return shared_name.empty() ? node.name() : shared_name;
}

}  // namespace graphd::runtime::tf_import
