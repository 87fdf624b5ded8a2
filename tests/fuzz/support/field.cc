#include "tests/fuzz/support/field.h"

// X(the type's constant, its name in the reflection's methods, its C++ type, how a Value holds it)
#define GRAPHD_SCALARS(X)              \
  X(INT32, Int32, int32_t, int64_t)    \
  X(INT64, Int64, int64_t, int64_t)    \
  X(UINT32, UInt32, uint32_t, int64_t) \
  X(UINT64, UInt64, uint64_t, int64_t) \
  X(BOOL, Bool, bool, int64_t)         \
  X(ENUM, EnumValue, int, int64_t)     \
  X(FLOAT, Float, float, double)       \
  X(DOUBLE, Double, double, double)    \
  X(STRING, String, std::string, std::string)

namespace graphd::fuzz {

Field Field::Add(google::protobuf::Message& message, const Descriptor* descriptor) {
  const auto& reflection = *message.GetReflection();
  if (!descriptor->is_repeated()) return {&message, descriptor, 0};
  switch (descriptor->cpp_type()) {
#define GRAPHD_ADD(kType, Name, T, Held)             \
  case Descriptor::CPPTYPE_##kType:                  \
    reflection.Add##Name(&message, descriptor, T{}); \
    break;
    GRAPHD_SCALARS(GRAPHD_ADD)
    default:
      reflection.AddMessage(&message, descriptor);
  }
  return {&message, descriptor, reflection.FieldSize(message, descriptor) - 1};
}

Field::Value Field::Get() const {
  const auto& reflection = *message->GetReflection();
  const bool repeated = descriptor->is_repeated();
  switch (descriptor->cpp_type()) {
#define GRAPHD_GET(kType, Name, T, Held)                                                          \
  case Descriptor::CPPTYPE_##kType:                                                               \
    return static_cast<Held>(repeated ? reflection.GetRepeated##Name(*message, descriptor, index) \
                                      : reflection.Get##Name(*message, descriptor));
    GRAPHD_SCALARS(GRAPHD_GET)
    default:
      const auto& part = repeated ? reflection.GetRepeatedMessage(*message, descriptor, index)
                                  : reflection.GetMessage(*message, descriptor);
      auto* const copy = part.New();
      copy->CopyFrom(part);
      return Part(copy);
  }
}

void Field::Set(const Value& value) const {
  const auto& reflection = *message->GetReflection();
  const bool repeated = descriptor->is_repeated();
  switch (descriptor->cpp_type()) {
#define GRAPHD_SET(kType, Name, T, Held)                                               \
  case Descriptor::CPPTYPE_##kType: {                                                  \
    const auto scalar = static_cast<T>(std::get<Held>(value));                         \
    return repeated ? reflection.SetRepeated##Name(message, descriptor, index, scalar) \
                    : reflection.Set##Name(message, descriptor, scalar);               \
  }
    GRAPHD_SCALARS(GRAPHD_SET)
    default:
      (repeated ? reflection.MutableRepeatedMessage(message, descriptor, index)
                : reflection.MutableMessage(message, descriptor))
          ->CopyFrom(*std::get<Part>(value));
  }
}

void Field::Remove() const {
  const auto& reflection = *message->GetReflection();
  if (!descriptor->is_repeated()) return reflection.ClearField(message, descriptor);
  for (int i = index + 1; i < reflection.FieldSize(*message, descriptor); ++i) {
    reflection.SwapElements(message, descriptor, i - 1, i);
  }
  reflection.RemoveLast(message, descriptor);
}

}  // namespace graphd::fuzz
