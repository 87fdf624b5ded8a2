#pragma once

#include <google/protobuf/message.h>

#include <memory>
#include <string>
#include <variant>

namespace graphd::fuzz {

// One value of a message: a single field, or an item of a repeated one.
struct Field {
  using Descriptor = google::protobuf::FieldDescriptor;
  using Part = std::shared_ptr<const google::protobuf::Message>;
  // Flags and enumerations are integers.
  using Value = std::variant<int64_t, double, std::string, Part>;

  // One that holds its default value, and is the last if the field is repeated.
  static Field Add(google::protobuf::Message& message, const Descriptor* descriptor);

  Value Get() const;
  void Set(const Value& value) const;
  void Remove() const;
  bool Is(Descriptor::CppType type) const { return descriptor->cpp_type() == type; }

  google::protobuf::Message* message;
  const Descriptor* descriptor;
  int index;
};

}  // namespace graphd::fuzz
