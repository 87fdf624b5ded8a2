#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <string_view>

namespace graphd {

// The kinds of failure, numbered as gRPC numbers its status codes.
enum class Code {
  kCancelled = 1,
  kUnknown = 2,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kAlreadyExists = 6,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kAborted = 10,
  kOutOfRange = 11,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,
  kDataLoss = 15,
  kUnauthenticated = 16,
};

// A stable name for a cause of failure. Programs act on these, and master.proto lists them.
struct Reason {
  std::string_view name;
  Code code;
};

inline constexpr Reason kBadRequest{"BAD_REQUEST", Code::kInvalidArgument};
inline constexpr Reason kTypeMismatch{"TYPE_MISMATCH", Code::kInvalidArgument};
inline constexpr Reason kShapeMismatch{"SHAPE_MISMATCH", Code::kInvalidArgument};
inline constexpr Reason kBadSize{"BAD_SIZE", Code::kInvalidArgument};
inline constexpr Reason kBadAttribute{"BAD_ATTRIBUTE", Code::kInvalidArgument};
inline constexpr Reason kBadValue{"BAD_VALUE", Code::kInvalidArgument};
inline constexpr Reason kIndexOutOfRange{"INDEX_OUT_OF_RANGE", Code::kInvalidArgument};
inline constexpr Reason kDivisionByZero{"DIVISION_BY_ZERO", Code::kInvalidArgument};
inline constexpr Reason kCycle{"CYCLE", Code::kInvalidArgument};
inline constexpr Reason kMissingFeed{"MISSING_FEED", Code::kInvalidArgument};
inline constexpr Reason kUnknownDevice{"UNKNOWN_DEVICE", Code::kInvalidArgument};
inline constexpr Reason kBadFile{"BAD_FILE", Code::kInvalidArgument};
inline constexpr Reason kUnknownOp{"UNKNOWN_OP", Code::kNotFound};
inline constexpr Reason kUnknownNode{"UNKNOWN_NODE", Code::kNotFound};
inline constexpr Reason kUnknownHandle{"UNKNOWN_HANDLE", Code::kNotFound};
inline constexpr Reason kHandleReleased{"HANDLE_RELEASED", Code::kNotFound};
inline constexpr Reason kHandleNotMade{"HANDLE_NOT_MADE", Code::kNotFound};
inline constexpr Reason kUnknownPartialRun{"UNKNOWN_PARTIAL_RUN", Code::kNotFound};
inline constexpr Reason kUnknownSession{"UNKNOWN_SESSION", Code::kNotFound};
inline constexpr Reason kSessionClosed{"SESSION_CLOSED", Code::kNotFound};
inline constexpr Reason kSessionExpired{"SESSION_EXPIRED", Code::kNotFound};
inline constexpr Reason kNameTaken{"NAME_TAKEN", Code::kAlreadyExists};
inline constexpr Reason kUninitialized{"UNINITIALIZED", Code::kFailedPrecondition};
inline constexpr Reason kOutOfMemory{"OUT_OF_MEMORY", Code::kResourceExhausted};
inline constexpr Reason kLimitExceeded{"LIMIT_EXCEEDED", Code::kResourceExhausted};
inline constexpr Reason kAnswerDropped{"ANSWER_DROPPED", Code::kAborted};
inline constexpr Reason kUnsupported{"UNSUPPORTED", Code::kUnimplemented};
inline constexpr Reason kCancelled{"CANCELLED", Code::kCancelled};
inline constexpr Reason kDeadlineExceeded{"DEADLINE_EXCEEDED", Code::kDeadlineExceeded};
inline constexpr Reason kUnreachable{"UNREACHABLE", Code::kUnavailable};
inline constexpr Reason kInternal{"INTERNAL", Code::kInternal};

// The one exception of graphd. The server turns it into a status, and the client turns that back.
class Error : public std::exception {
 public:
  Error(Reason reason, std::string message, std::string node = {});

  // Describes the exception that is being handled, whatever its type.
  static Error Current();

  Code code() const { return code_; }
  const std::string& reason() const { return reason_; }
  bool Is(Reason reason) const { return reason_ == reason.name; }
  // The node at fault; empty when there is none.
  const std::string& node() const { return node_; }
  const char* what() const noexcept override { return message_.c_str(); }

  // The same error, with "CONTEXT: " before its message.
  Error Within(std::string_view context) const;
  // The same error, blamed on a node. An inner node that is already blamed stays so.
  Error AtNode(std::string_view name, std::string_view op) const;

 private:
  Code code_;
  std::string reason_;
  std::string message_;
  std::string node_;
};

[[noreturn]] void FailWith(Reason reason, fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn]] void Fail(Reason reason, fmt::format_string<const Args&...> format,
                       const Args&... args) {
  FailWith(reason, format, fmt::make_format_args(args...));
}

// Fails unless `condition` holds. The arguments are evaluated either way: keep them cheap.
template <class... Args>
void Require(bool condition, Reason reason, fmt::format_string<const Args&...> format,
             const Args&... args) {
  if (!condition) [[unlikely]] {
    FailWith(reason, format, fmt::make_format_args(args...));
  }
}

// Lets fmt print any type of ours that has a ToString overload.
struct ToStringFormatter {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
  static auto format(const auto& value, fmt::format_context& context) {
    return fmt::format_to(context.out(), "{}", ToString(value));
  }
};

}  // namespace graphd
