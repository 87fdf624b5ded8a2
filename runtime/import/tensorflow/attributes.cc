#include "runtime/import/tensorflow/attributes.h"

#include "runtime/import/tensorflow/tensors.h"

namespace graphd::runtime::tf_import {
namespace {

// Types are listed by their names, and bools as integers. An empty list is of the op's kind.
AttrValue DecodeList(const tensorflow::AttrValue::ListValue& list, const AttrSpec& spec) {
  if (std::holds_alternative<std::vector<double>>(spec.fallback)) {
    return std::vector<double>(list.f().begin(), list.f().end());
  }
  if (std::holds_alternative<std::vector<std::string>>(spec.fallback)) {
    std::vector<std::string> strings(list.s().begin(), list.s().end());
    for (const int type : list.type()) {
      strings.emplace_back(ToString(DecodeType(static_cast<tensorflow::DataType>(type))));
    }
    return strings;
  }
  std::vector<int64_t> numbers(list.i().begin(), list.i().end());
  numbers.insert(numbers.end(), list.b().begin(), list.b().end());
  return numbers;
}

AttrValue Decode(const tensorflow::AttrValue& value, const AttrSpec& spec,
                 const kernels::Workspace& workspace) {
  switch (value.value_case()) {
    case tensorflow::AttrValue::kB:
      return value.b();
    case tensorflow::AttrValue::kI:
      return int64_t{value.i()};
    case tensorflow::AttrValue::kF:
      return double{value.f()};
    case tensorflow::AttrValue::kS:
      return value.s();
    case tensorflow::AttrValue::kType:
      return DecodeType(value.type());
    case tensorflow::AttrValue::kShape:
      return DecodeShape(value.shape());
    case tensorflow::AttrValue::kTensor:
      return DecodeTensor(value.tensor(), workspace);
    case tensorflow::AttrValue::kList:
      return DecodeList(value.list(), spec);
    default:
      Fail(kUnsupported, "attribute '{}' is of a kind that is not supported", spec.name);
  }
}

}  // namespace

NamedAttrs AttributesFor(const OpDef& op, const SourceNode& node,
                         const kernels::Workspace& workspace) {
  NamedAttrs attrs;
  for (const AttrSpec* spec : op.attrs) {
    const auto found = node.def.attr().find(std::string(spec->name));
    if (found == node.def.attr().end()) continue;
    attrs.emplace_back(spec->name, Decode(found->second, *spec, workspace));
  }
  return attrs;
}

}  // namespace graphd::runtime::tf_import
