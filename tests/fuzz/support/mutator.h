#pragma once

#include <absl/functional/function_ref.h>
#include <google/protobuf/message.h>

#include <span>
#include <vector>

#include "tests/fuzz/support/odd_values.h"

// Changes to any message that keep it well-formed.
namespace graphd::fuzz {

using google::protobuf::Message;

// Makes one change in one of the messages, or the same change throughout all of them.
void Mutate(const std::vector<Message*>& roots, Dice& dice);

// Serialises into libFuzzer's buffer and returns the size; `old_size` if there is no room.
size_t Store(const Message& message, std::span<char> buffer, size_t old_size);

// The root and all that it holds.
void ForEachMessage(Message& root, absl::FunctionRef<void(Message&)> visit);

template <class T>
T* As(Message& message) {
  return message.GetDescriptor() == T::descriptor() ? static_cast<T*>(&message) : nullptr;
}

}  // namespace graphd::fuzz
