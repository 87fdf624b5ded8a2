#include "runtime/core/dtype.h"

#include <array>
#include <utility>

namespace graphd {
namespace {

constexpr std::array<std::string_view, 16> kNames = {
    "invalid", "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",  "uint16",
    "uint32",  "uint64", "float16", "bfloat16", "float32", "float64", "string", "resource"};

}  // namespace

std::string_view ToString(DType dtype) { return kNames[static_cast<int>(dtype)]; }

std::optional<DType> ParseDType(std::string_view name) {
  for (size_t i = 1; i < kNames.size(); ++i) {
    if (kNames[i] == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

std::string ToString(TypeSet types) {
  if (types == kAnyType) return "any";
  if (types == kValues) return "any value";
  constexpr std::pair<TypeSet, std::string_view> kFamilies[] = {
      {kNumbers, "number"}, {kIntegers, "integer"}, {kFloats, "float"}};
  std::string text;
  TypeSet named{};
  const auto name = [&](TypeSet part, std::string_view word) {
    if ((types | part) != types || (named | part) == named) return;
    named = named | part;
    text += text.empty() ? "" : " or ";
    text += word;
  };
  for (const auto& [family, word] : kFamilies) name(family, word);
  for (size_t i = 1; i < kNames.size(); ++i) name({static_cast<DType>(i)}, kNames[i]);
  return text;
}

}  // namespace graphd
