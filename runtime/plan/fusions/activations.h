#pragma once

#include <optional>

#include "runtime/kernels/windows/finish.h"
#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

struct SpelledActivation {
  kernels::Activation activation;
  Endpoint operand;
  int uses;  // Of the operand, by the pattern.
};

// The activation that `last` completes, if nothing else uses the steps within it.
std::optional<SpelledActivation> ActivationEndingAt(const Rewriter& rewriter, const Node& last);

}  // namespace graphd::runtime
