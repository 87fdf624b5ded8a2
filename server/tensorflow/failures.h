#pragma once

#include "runtime/core/error.h"

namespace graphd::server::tf {

// An error with the code that TensorFlow would give it, and a text from which Python finds the op.
Error AsTensorFlows(const Error& error);

}  // namespace graphd::server::tf
