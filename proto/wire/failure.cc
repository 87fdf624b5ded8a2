#include "proto/wire/failure.h"

#include <absl/strings/escaping.h>
#include <google/protobuf/stubs/common.h>

#include <algorithm>

namespace graphd::wire {
namespace {

constexpr size_t kMaxNodeBytes = 1024;
constexpr size_t kMaxMessageBytes = 4096;

// Keeps both ends: a message starts with the place and ends with the cause.
std::string Fit(std::string_view given, size_t limit) {
  std::string text = AsUtf8(std::string(given));
  // gRPC spends three bytes on each that is not plain ASCII.
  if (std::ranges::any_of(text, [](char c) { return c < ' ' || c > '~' || c == '%'; })) limit /= 3;
  if (text.size() <= limit) return text;
  const auto character_at = [&](size_t position) {
    while ((text[position] & 0xC0) == 0x80) --position;
    return position;
  };
  return text.substr(0, character_at(limit / 2)) + "..." +
         text.substr(character_at(text.size() - limit / 2));
}

}  // namespace

Failure Encode(const Error& error) {
  Failure failure;
  failure.set_code(static_cast<int>(error.code()));
  failure.set_reason(error.reason());
  failure.set_message(Fit(error.what(), kMaxMessageBytes));
  failure.set_node(Fit(error.node(), kMaxNodeBytes));
  return failure;
}

Error Decode(const Failure& failure) {
  return {{failure.reason(), static_cast<Code>(failure.code())}, failure.message(), failure.node()};
}

std::string AsUtf8(std::string text) {
  return google::protobuf::internal::IsStructurallyValidUTF8(text) ? text : absl::CHexEscape(text);
}

}  // namespace graphd::wire
