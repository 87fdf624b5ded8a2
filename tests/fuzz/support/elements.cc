#include "tests/fuzz/support/elements.h"

#include <onnx/onnx_pb.h>

#include <cstring>

#include "inputs.pb.h"
#include "runtime/checkpoint/types.h"
#include "tests/fuzz/support/mutator.h"

namespace graphd::fuzz {
namespace {

constexpr int64_t kMostElements = 1 << 16;

struct Elements {
  std::string* bytes;
  DType dtype;
};

// Zero stands for a type that is not a plain number.
DType TypeOfOnnx(int type) {
  using enum DType;
  constexpr DType kTypes[] = {{},      kFloat32, kUInt8, kInt8, kUInt16,  kInt16,
                              kInt32,  kInt64,   {},     kBool, kFloat16, kFloat64,
                              kUInt32, kUInt64,  {},     {},    kBFloat16};
  return type >= 0 && type < std::ssize(kTypes) ? kTypes[type] : DType{};
}

DType TypeOfTensorFlow(tensorflow::DataType type) {
  try {
    return runtime::checkpoint::DecodeType(type);
  } catch (const Error&) {
    return {};
  }
}

std::optional<Elements> ElementsOf(Message& message) {
  Elements elements{};
  if (auto* own = As<v1::Tensor>(message); own && !own->data().empty()) {
    elements = {own->mutable_data(), static_cast<DType>(own->dtype())};
  } else if (auto* onnx = As<onnx::TensorProto>(message); onnx && !onnx->raw_data().empty()) {
    elements = {onnx->mutable_raw_data(), TypeOfOnnx(onnx->data_type())};
  } else if (auto* tf = As<tensorflow::TensorProto>(message); tf && !tf->tensor_content().empty()) {
    elements = {tf->mutable_tensor_content(), TypeOfTensorFlow(tf->dtype())};
  }
  if (elements.dtype < DType::kBool || elements.dtype >= DType::kString) return std::nullopt;
  return elements;
}

// Negative if there are too many, or if the shape is bad.
int64_t Count(const auto& dims) {
  double count = 1;
  for (const int64_t dim : dims) count *= static_cast<double>(dim);
  return count >= 0 && count <= kMostElements ? static_cast<int64_t>(count) : -1;
}

template <class List>
void Repeat(List& list, int64_t count) {
  if (list.empty() || count < 0) return;
  while (list.size() > count) list.RemoveLast();
  for (int i = 0; list.size() < count; ++i) list.Add(typename List::value_type(list[i]));
}

void Fit(Message& message) {
  int64_t count = -1;
  if (auto* own = As<v1::Tensor>(message)) {
    count = Count(own->shape());
    Repeat(*own->mutable_strings(), std::min<int64_t>(count, 1000));
    if (own->ByteSizeLong() < 64 && own->data().empty() && own->strings().empty() &&
        own->ints().empty() && own->floats().empty() && own->bools().empty() &&
        own->uint64s().empty()) {
      own->set_data(std::string(count > 0 ? 1 : 0, '\0'));
    }
  } else if (auto* onnx = As<onnx::TensorProto>(message)) {
    count = Count(onnx->dims());
    Repeat(*onnx->mutable_float_data(), count);
    Repeat(*onnx->mutable_double_data(), count);
    Repeat(*onnx->mutable_int64_data(), count);
    if (TypeOfOnnx(onnx->data_type()) != DType{}) Repeat(*onnx->mutable_int32_data(), count);
  } else if (auto* tf = As<tensorflow::TensorProto>(message)) {
    std::vector<int64_t> dims;
    for (const auto& dim : tf->tensor_shape().dim()) dims.push_back(dim.size());
    count = Count(dims);
  }
  const std::optional<Elements> elements = count >= 0 ? ElementsOf(message) : std::nullopt;
  if (!elements) return;
  std::string& bytes = *elements->bytes;
  const size_t wanted = count * SizeOf(elements->dtype);
  while (bytes.size() < wanted) bytes += bytes;
  bytes.resize(wanted);
}

}  // namespace

void FitTensors(Message& root) { ForEachMessage(root, Fit); }

bool ChangeElements(Message& tensor, Dice& dice) {
  const std::optional<Elements> elements = ElementsOf(tensor);
  if (!elements || elements->bytes->size() < SizeOf(elements->dtype)) return false;
  std::string& bytes = *elements->bytes;
  const size_t size = SizeOf(elements->dtype);
  char* const element = &bytes[dice.Below(bytes.size() / size) * size];
  const auto change = [&]<class T>(T value, auto odd) {
    std::memcpy(&value, element, size);
    value = static_cast<T>(odd(value, dice));
    std::memcpy(element, &value, size);
  };
  if (elements->dtype == DType::kFloat32) {
    change(float{}, OddNumber);
  } else if (elements->dtype == DType::kFloat64) {
    change(double{}, OddNumber);
  } else {
    change(int64_t{}, OddInteger);
  }
  if (dice.OneIn(5)) bytes = std::string(element, size);
  return true;
}

void ReplaceElements(Message& tensor, int64_t from, int64_t to) {
  const std::optional<Elements> elements = ElementsOf(tensor);
  if (!elements || !kIndexTypes.contains(elements->dtype)) return;
  std::string& bytes = *elements->bytes;
  const size_t size = SizeOf(elements->dtype);
  for (size_t i = 0; i + size <= bytes.size(); i += size) {
    if (std::memcmp(&bytes[i], &from, size) == 0) std::memcpy(&bytes[i], &to, size);
  }
}

}  // namespace graphd::fuzz
