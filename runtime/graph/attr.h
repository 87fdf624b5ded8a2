#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/core/tensor.h"

namespace graphd::runtime {

struct Function;
using FunctionPtr = std::shared_ptr<const Function>;

using AttrValue =
    std::variant<bool, int64_t, double, std::string, DType, Shape, Tensor, FunctionPtr,
                 std::vector<int64_t>, std::vector<double>, std::vector<std::string>>;

// Attributes as a caller gives them.
using NamedAttrs = std::vector<std::pair<std::string, AttrValue>>;

// The declaration of an attribute. Its address is its identity, so a kernel reads it without
// comparing names.
struct AttrSpec {
  std::string_view name;
  AttrValue fallback;  // Also gives the kind, even when the attribute is required.
  bool required;
};

template <class T>
struct Attr : AttrSpec {
  explicit Attr(std::string_view name) : AttrSpec{name, AttrValue(std::in_place_type<T>), true} {}
  Attr(std::string_view name, T fallback) : AttrSpec{name, std::move(fallback), false} {}
};

// "int", "list(float)".
std::string_view KindName(const AttrValue& value);
std::string ToString(const AttrValue& value);
bool Identical(const AttrValue& a, const AttrValue& b);
// A large tensor hashes by its address, which equal constants share.
size_t HashOf(const AttrValue& value);

// One value for each of `specs`, in their order. Fails on a missing, unknown or mistyped one.
std::vector<AttrValue> BindAttrs(const std::vector<const AttrSpec*>& specs, NamedAttrs given);

}  // namespace graphd::runtime
