#include "runtime/core/error.h"

#include <new>
#include <utility>

// Clang mangles this name in another way than GCC, which built the library of fmt 9.
#if defined(__clang__) && FMT_VERSION < 100000
#include <fmt/format.h>
template void fmt::detail::vformat_to(buffer<char>&, fmt::string_view, fmt::format_args,
                                      locale_ref);
#endif

namespace graphd {

Error::Error(Reason reason, std::string message, std::string node)
    : code_(reason.code),
      reason_(reason.name),
      message_(std::move(message)),
      node_(std::move(node)) {}

Error Error::Current() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {kOutOfMemory, "the machine is out of memory"};
  } catch (const std::exception& error) {
    return {kInternal, error.what()};
  }
}

Error Error::Within(std::string_view context) const {
  Error error = *this;
  error.message_ = fmt::format("{}: {}", context, message_);
  return error;
}

Error Error::AtNode(std::string_view name, std::string_view op) const {
  Error error = Within(fmt::format("node '{}' ({})", name, op));
  if (error.node_.empty()) error.node_ = name;
  return error;
}

void FailWith(Reason reason, fmt::string_view format, fmt::format_args args) {
  throw Error(reason, fmt::vformat(format, args));
}

}  // namespace graphd
