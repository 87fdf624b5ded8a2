#pragma once

#include <catch2/catch.hpp>
#include <string>

#include "runtime/core/error.h"

namespace graphd::testing {

// Matches an Error of the given reason whose message contains `text`.
class FailureMatcher : public Catch::MatcherBase<Error> {
 public:
  explicit FailureMatcher(Reason reason, std::string text = {})
      : reason_(reason), text_(std::move(text)) {}

  bool match(const Error& error) const override {
    return error.Is(reason_) && error.code() == reason_.code &&
           std::string_view(error.what()).find(text_) != std::string_view::npos;
  }
  std::string describe() const override {
    return fmt::format("is {} and says \"{}\"", reason_.name, text_);
  }

 private:
  Reason reason_;
  std::string text_;
};

}  // namespace graphd::testing

// CHECK_FAILS(expression, reason[, text])
#define CHECK_FAILS(expression, ...) \
  CHECK_THROWS_MATCHES(expression, ::graphd::Error, ::graphd::testing::FailureMatcher(__VA_ARGS__))
