#include "proto/wire/failure.h"

#include <absl/strings/escaping.h>
#include <google/protobuf/stubs/common.h>

#include <algorithm>

namespace graphd::wire {
namespace {

constexpr size_t kMaxNodeBytes = 1024;
constexpr size_t kMaxMessageBytes = 4096;

// Keeps both ends: a message starts with the place and ends with the cause.
std::string Shorten(std::string text, size_t limit) {
  if (text.size() > limit) text.replace(limit / 2, text.size() - limit + 3, "...");
  return text;
}

std::string Fit(std::string_view text, size_t limit) {
  // gRPC spends three bytes on each that is not plain ASCII, and so does escaping, or four.
  const auto is_costly = [](char byte) { return byte < ' ' || byte > '~' || byte == '%'; };
  const size_t cost = text.size() + 3 * std::ranges::count_if(text, is_costly);
  if (cost <= limit) return AsUtf8(std::string(text));
  return Shorten(absl::CHexEscape(Shorten(std::string(text), limit)), limit);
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
