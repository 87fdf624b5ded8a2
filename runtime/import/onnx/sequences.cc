#include "runtime/import/onnx/sequences.h"

namespace graphd::runtime::onnx_import {

bool Elements::Admit(const Elements& other) {
  Require(dtype == other.dtype, kBadFile, "a sequence cannot hold both {} and {}", dtype,
          other.dtype);
  const std::optional<Shape> before = shape;
  if (other.shape) shape = shape ? Generalize(*shape, *other.shape) : other.shape;
  return shape != before;
}

Value Sequences::Describe(Value list, Elements elements) {
  elements_.insert_or_assign(list.endpoint(), std::move(elements));
  return list;
}

Elements Sequences::Of(Value value) const {
  Require(Is(value), kBadFile, "expected a sequence, got a tensor");
  return elements_.at(value.endpoint());
}

Elements Sequences::TypeOf(Value value) const {
  const Elements elements = Of(value);
  return {elements.dtype, elements.shape};
}

}  // namespace graphd::runtime::onnx_import
