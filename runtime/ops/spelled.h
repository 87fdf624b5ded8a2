#pragma once

#include "runtime/graph/idioms.h"

namespace graphd::runtime {

// Records of element-wise ops that are spelled in other ones. A function of narrow floats is
// computed in float32, and rounded once.
OpDef SpelledOp(std::string_view name, std::string_view doc, Value (*function)(Value),
                TypeSet types = kFloats);
OpDef SpelledOp(std::string_view name, std::string_view doc, Value (*function)(Value, Value),
                TypeSet types = kFloats, std::array<std::string_view, 2> inputs = {"x", "y"});

// As float32 if it is a narrower float.
Value WidenFloat(Value x);

// The value, which must have a size on an axis that is an int64 scalar.
Value EnsureDim(Value value, int64_t axis, Value size);

// A kernel that runs the ops of an expansion as they are added. So the expansion sees every
// shape and value, and may depend on them.
std::function<void(KernelContext&)> Eagerly(std::function<std::vector<Value>(Expansion&)> expand);

}  // namespace graphd::runtime
