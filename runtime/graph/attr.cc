#include "runtime/graph/attr.h"

#include <absl/hash/hash.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <bit>

#include "runtime/graph/constant_pool.h"
#include "runtime/graph/node.h"

namespace graphd::runtime {
namespace {

// TensorFlow spells out what follows from the inputs: "T", "N", "Tidx", "SrcT". We infer those.
bool IsImplied(std::string_view name) {
  return name == "N" || name == "SrcT" || name == "Index" || name == "index_type" ||
         name.starts_with('T') || name.starts_with('_');
}

// Accepts the spellings that a dynamically typed client cannot tell apart.
AttrValue Coerce(AttrValue value, const AttrSpec& spec) {
  const AttrValue& kind = spec.fallback;
  if (value.index() == kind.index()) return value;
  if (const auto* number = std::get_if<int64_t>(&value)) {
    if (std::holds_alternative<double>(kind)) return static_cast<double>(*number);
  } else if (const auto* ints = std::get_if<std::vector<int64_t>>(&value)) {
    if (std::holds_alternative<Shape>(kind)) return Shape(std::span(*ints));
    if (std::holds_alternative<std::vector<double>>(kind)) {
      return std::vector<double>(ints->begin(), ints->end());
    }
    if (std::holds_alternative<std::vector<std::string>>(kind) && ints->empty()) {
      return std::vector<std::string>();
    }
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    if (const auto dtype = ParseDType(*text); dtype && std::holds_alternative<DType>(kind)) {
      return *dtype;
    }
  }
  Fail(kBadAttribute, "attribute '{}' must be of kind {}, got {} {}", spec.name, KindName(kind),
       KindName(value), ToString(value));
}

[[noreturn]] void FailUnknown(std::string_view name, const std::vector<const AttrSpec*>& specs) {
  std::vector<std::string> known;
  for (const AttrSpec* spec : specs) known.emplace_back(spec->name);
  Fail(kBadAttribute, "unknown attribute '{}'; the op has {}", name,
       known.empty() ? "none" : absl::StrJoin(known, ", "));
}

// Large constants that are equal share a buffer.
bool GoesByContent(const Tensor& tensor) {
  return tensor.dense() && tensor.bytes() < ConstantPool::kSmallestSharedBytes;
}

}  // namespace

std::string_view KindName(const AttrValue& value) {
  constexpr std::string_view kNames[] = {"bool",      "int",         "float",       "string",
                                         "type",      "shape",       "tensor",      "function",
                                         "list(int)", "list(float)", "list(string)"};
  static_assert(std::size(kNames) == std::variant_size_v<AttrValue>);
  return kNames[value.index()];
}

std::string ToString(const AttrValue& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::string>) {
          return '"' + held + '"';
        } else if constexpr (std::is_same_v<T, Tensor>) {
          return fmt::format("{}{}", held.dtype(), held.shape());
        } else if constexpr (std::is_same_v<T, FunctionPtr>) {
          return held ? held->name : "";
        } else if constexpr (requires { typename T::value_type; }) {
          return fmt::format("[{}]", absl::StrJoin(held, ","));
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

bool Identical(const AttrValue& a, const AttrValue& b) {
  if (a.index() != b.index()) return false;
  // Floats compare by their bits, or 0.0 would pass for -0.0.
  constexpr auto kBits = [](double number) { return std::bit_cast<uint64_t>(number); };
  return std::visit(
      [&]<class T>(const T& held) {
        const T& other = std::get<T>(b);
        if constexpr (std::is_same_v<T, Tensor>) {
          return GoesByContent(held) && GoesByContent(other) ? graphd::Identical(held, other)
                                                             : IsSameView(held, other);
        } else if constexpr (std::is_same_v<T, double>) {
          return kBits(held) == kBits(other);
        } else if constexpr (std::is_same_v<T, std::vector<double>>) {
          return std::ranges::equal(held, other, {}, kBits, kBits);
        } else {
          return held == other;
        }
      },
      a);
}

size_t HashOf(const AttrValue& value) {
  return std::visit(
      []<class T>(const T& held) -> size_t {
        if constexpr (std::is_same_v<T, Tensor>) {
          if (!GoesByContent(held)) {
            return absl::HashOf(held.buffer().get(), held.offset(), held.shape().dims());
          }
          return absl::HashOf(absl::string_view(held.template data<char>(), held.bytes()),
                              held.shape().dims());
        } else if constexpr (std::is_same_v<T, Shape>) {
          return absl::HashOf(held.dims());
        } else {
          return absl::HashOf(held);
        }
      },
      value);
}

std::vector<AttrValue> BindAttrs(const std::vector<const AttrSpec*>& specs, NamedAttrs given) {
  for (const auto& [name, value] : given) {
    if (std::ranges::find(specs, name, &AttrSpec::name) == specs.end() && !IsImplied(name)) {
      FailUnknown(name, specs);
    }
  }
  std::vector<AttrValue> values;
  values.reserve(specs.size());
  for (const AttrSpec* spec : specs) {
    const auto found = std::ranges::find(given, spec->name, &NamedAttrs::value_type::first);
    if (found != given.end()) {
      values.push_back(Coerce(std::move(found->second), *spec));
    } else {
      Require(!spec->required, kBadAttribute, "attribute '{}' is missing", spec->name);
      values.push_back(spec->fallback);
    }
  }
  return values;
}

}  // namespace graphd::runtime
