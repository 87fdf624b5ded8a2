#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "runtime/core/error.h"

namespace graphd {

// Numbered as graphd.v1.DataType is.
enum class DType : uint8_t {
  kBool = 1,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kString,    // Elements are std::string_view.
  kResource,  // A scalar that refers to an object, such as a variable.
};

// Storage only: arithmetic on these goes through float.
struct Float16 {
  uint16_t bits;
};
struct BFloat16 {
  uint16_t bits;
};

constexpr size_t SizeOf(DType dtype) {
  constexpr uint8_t kSizes[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, sizeof(std::string_view),
                                0};
  return kSizes[static_cast<int>(dtype)];
}

// NumPy's names: "float32", "uint8", "bool".
std::string_view ToString(DType dtype);
std::optional<DType> ParseDType(std::string_view name);

template <class T>
consteval DType DTypeOf() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::kBool;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr DType kNarrowest = std::is_signed_v<T> ? DType::kInt8 : DType::kUInt8;
    return static_cast<DType>(static_cast<int>(kNarrowest) + __builtin_ctz(sizeof(T)));
  } else if constexpr (std::is_same_v<T, Float16>) {
    return DType::kFloat16;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return DType::kBFloat16;
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::kFloat32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::kFloat64;
  } else {
    static_assert(std::is_same_v<T, std::string_view>, "not an element type of graphd");
    return DType::kString;
  }
}

class TypeSet {
 public:
  constexpr TypeSet(std::initializer_list<DType> dtypes) {
    for (DType dtype : dtypes) bits_ |= 1U << static_cast<int>(dtype);
  }
  constexpr bool contains(DType dtype) const { return (bits_ >> static_cast<int>(dtype)) & 1U; }
  constexpr TypeSet operator|(TypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }
  constexpr bool operator==(const TypeSet&) const = default;

 private:
  uint32_t bits_ = 0;
};

std::string ToString(TypeSet types);

inline constexpr TypeSet kBools{DType::kBool};
inline constexpr TypeSet kStrings{DType::kString};
inline constexpr TypeSet kResources{DType::kResource};
inline constexpr TypeSet kIndexTypes{DType::kInt32, DType::kInt64};
inline constexpr TypeSet kSignedIntegers = kIndexTypes | TypeSet{DType::kInt8, DType::kInt16};
inline constexpr TypeSet kUnsignedIntegers{DType::kUInt8, DType::kUInt16, DType::kUInt32,
                                           DType::kUInt64};
inline constexpr TypeSet kIntegers = kSignedIntegers | kUnsignedIntegers;
inline constexpr TypeSet kFloats{DType::kFloat16, DType::kBFloat16, DType::kFloat32,
                                 DType::kFloat64};
inline constexpr TypeSet kNumbers = kIntegers | kFloats;
inline constexpr TypeSet kValues = kNumbers | kBools | kStrings;
inline constexpr TypeSet kAnyType = kValues | kResources;

// Calls `visit(T{})` for the T among `Types` that `dtype` stands for.
template <class... Types, class Visitor>
void Dispatch(DType dtype, Visitor&& visit) {
  const bool found = ((dtype == DTypeOf<Types>() && (visit(Types{}), true)) || ...);
  if (!found) Fail(kTypeMismatch, "type {} is not supported here", ToString(dtype));
}

// Dispatch over every type that C++ has arithmetic for.
template <class Visitor>
void DispatchArithmetic(DType dtype, Visitor&& visit) {
  Dispatch<float, double, int32_t, int64_t, bool, int8_t, int16_t, uint8_t, uint16_t, uint32_t,
           uint64_t>(dtype, visit);
}

}  // namespace graphd

template <>
struct fmt::formatter<graphd::DType> : graphd::ToStringFormatter {};
template <>
struct fmt::formatter<graphd::TypeSet> : graphd::ToStringFormatter {};
