#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "runtime/graph/attr.h"
#include "runtime/kernels/elementwise/map_loops.h"

namespace graphd::runtime {

class Expansion;
class InferContext;
class KernelContext;
class Value;
struct Node;

enum ArgFlag : unsigned {
  // Has the same type as the op's other kT inputs.
  kT = 1U << 0,
  // Stands for any number of inputs. An op has one list at most.
  kList = 1U << 1,
  // The kernel takes any strides. Other inputs are made dense for it.
  kStrided = 1U << 2,
  // The kernel is right even if AllocateOutput returns this input's own memory.
  kOverwrite = 1U << 3,
  // Only the shape is read, so the op is a constant wherever that is known. Implies kStrided.
  kShapeOnly = 1U << 4,
};

struct Arg {
  std::string_view name;
  TypeSet types;
  unsigned flags = 0;
};

enum OpTrait : unsigned {
  // Reads or changes something besides its inputs: never folded, merged or skipped.
  kStateful = 1U << 0,
  // The kernel never sees a narrow type. Plans cast kT inputs of float16 and bfloat16 to float32,
  // 8- and 16-bit integers to int32 and uint32 to int64, and cast the results back.
  kWidens = 1U << 1,
  // With kWidens: only the narrow floats are cast.
  kTakesNarrowIntegers = 1U << 2,
};

// Everything about one op. It has either `infer` and `kernel`, or `expand`.
struct OpDef {
  std::string_view name;  // A leading underscore marks an op that only plans may use.
  std::string_view doc;   // One line.
  std::vector<Arg> inputs;
  std::vector<std::string_view> outputs = {"output"};  // Names, for the reference.
  std::vector<const AttrSpec*> attrs;
  unsigned traits = 0;

  // Checks the inputs and states each output's type and shape. It runs when the node is added, on
  // what is known then, and again on the real tensors unless nothing was open. So a kernel may
  // rely on every check here, and repeats none.
  std::function<void(InferContext&)> infer;
  // Not called when the op is stateless and all of its outputs are empty.
  std::function<void(KernelContext&)> kernel;
  // For an op that maps its broadcast inputs element by element: the node's loop, so that plans can
  // run a chain of them as one pass. It is null for a node that has none, or whose loop can fail.
  std::function<kernels::MapLoop(const Node&)> loop;
  // Where `loop` is null: one that is right for scalars. It may fail, as a division of integers
  // does.
  std::function<kernels::MapLoop(const Node&)> scalar_loop;
  // Spells the op in other ops.
  std::function<std::vector<Value>(Expansion&)> expand;

  bool Has(OpTrait trait) const { return (traits & trait) != 0; }
  // The declaration of input `index` of a node that has `count` inputs.
  const Arg& ArgAt(int index, int count) const;
  void CheckInputCount(int count) const;
};

// A constant of this type, at the foot of a file of records, adds them to the registry.
struct RegisterOps {
  RegisterOps(std::initializer_list<OpDef> ops);
};

const OpDef* TryFindOp(std::string_view name);
// Fails with kUnknownOp.
const OpDef& FindOp(std::string_view name);
// The ops that clients may use, by name.
std::vector<const OpDef*> PublicOps();

}  // namespace graphd::runtime
