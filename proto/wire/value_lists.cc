#include "proto/wire/value_lists.h"

#include <Eigen/Core>
#include <utility>

namespace graphd::wire {
namespace {

// Calls `visit` with a value of the C++ type that has the bits of `dtype`.
template <class Visitor>
void DispatchNumber(DType dtype, Visitor visit) {
  if (dtype == DType::kFloat16) return visit(Eigen::half());
  if (dtype == DType::kBFloat16) return visit(Eigen::bfloat16());
  DispatchArithmetic(dtype, visit);
}

// A list of the message, by its accessors.
template <class Element>
struct List {
  using Field = google::protobuf::RepeatedField<Element>;
  const Field& (v1::Tensor::*read)() const;
  Field* (v1::Tensor::*write)();
};

template <class T>
auto ListFor() {
  if constexpr (std::is_same_v<T, bool>) {
    return List<bool>{&v1::Tensor::bools, &v1::Tensor::mutable_bools};
  } else if constexpr (std::is_same_v<T, uint64_t>) {
    return List<uint64_t>{&v1::Tensor::uint64s, &v1::Tensor::mutable_uint64s};
  } else if constexpr (std::is_integral_v<T>) {
    return List<int64_t>{&v1::Tensor::ints, &v1::Tensor::mutable_ints};
  } else {
    return List<double>{&v1::Tensor::floats, &v1::Tensor::mutable_floats};
  }
}

void RequireOnlyThisList(int64_t count, std::string_view list, DType dtype,
                         const v1::Tensor& message) {
  Require(count == CountListed(message) && message.data().empty(), kTypeMismatch,
          "the elements of a {} tensor go in {}, and nowhere else", dtype, list);
}

std::string_view PlacesFor(DType dtype) {
  if (dtype == DType::kBool) return "`bools` or `data`";
  if (dtype == DType::kUInt64) return "`uint64s` or `data`";
  return kIntegers.contains(dtype) ? "`ints` or `data`" : "`floats` or `data`";
}

}  // namespace

int64_t CountListed(const v1::Tensor& message) {
  return int64_t{message.bools_size()} + message.ints_size() + message.uint64s_size() +
         message.floats_size() + message.strings_size();
}

void EncodeList(const Tensor& tensor, v1::Tensor& message) {
  if (tensor.dtype() == DType::kString) {
    for (const auto string : tensor.values<std::string_view>()) {
      message.add_strings(string.data(), string.size());
    }
    return;
  }
  DispatchNumber(tensor.dtype(), [&]<class T>(T) {
    auto& list = *(message.*ListFor<T>().write)();
    using Element = typename std::remove_reference_t<decltype(list)>::value_type;
    for (int64_t i = 0; i < tensor.size(); ++i) list.Add(static_cast<Element>(tensor.data<T>()[i]));
  });
}

Tensor DecodeList(DType dtype, Shape shape, const v1::Tensor& message, const Account& account) {
  if (dtype == DType::kString) {
    RequireOnlyThisList(message.strings_size(), "`strings`", dtype, message);
    return Tensor::Of<std::string_view>(
        std::move(shape), {message.strings().begin(), message.strings().end()}, account);
  }
  Tensor tensor;
  DispatchNumber(dtype, [&]<class T>(T) {
    const auto& list = (message.*ListFor<T>().read)();
    RequireOnlyThisList(list.size(), PlacesFor(dtype), dtype, message);
    Require(shape.num_elements() == list.size(), kBadSize, "shape {} does not fit {} elements",
            shape, list.size());
    tensor = Tensor::Allocate(dtype, shape, account);
    for (int i = 0; i < list.size(); ++i) {
      if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
        Require(std::in_range<T>(list[i]), kBadValue, "{} does not fit type {}", list[i], dtype);
      }
      tensor.mutable_data<T>()[i] = static_cast<T>(list[i]);
    }
  });
  return tensor;
}

}  // namespace graphd::wire
