// Several nodes as one, tile by tile. Only a pass of a plan makes this.

#include "runtime/graph/kernel_context.h"
#include "runtime/graph/row_program.h"

namespace graphd::runtime {
namespace {

const Attr<Tensor> kProgram{"program"};

const RowProgram& ProgramOf(const auto& context) {
  return static_cast<const RowProgram&>(*context.attr(kProgram).resource());
}

void InferRowTiles(InferContext& context) {
  for (const TensorType& type : ProgramOf(context).whole_results) context.AddOutput(type);
}

void RunRowTiles(KernelContext& context) {
  std::vector<Tensor> outputs;
  for (int i = 0; i < context.num_outputs(); ++i) outputs.push_back(context.AllocateOutput(i));
  ProgramOf(context).Run(context.inputs(), outputs, context.workspace());
}

const RegisterOps kOps{
    {.name = "_RowTiles",
     .doc = "Ops that treat rows apart, on one tile of rows after another.",
     .inputs = {{"inputs", kNumbers | kBools, kList | kStrided}},
     .outputs = {"results..."},
     .attrs = {&kProgram},
     .infer = InferRowTiles,
     .kernel = RunRowTiles},
};

}  // namespace
}  // namespace graphd::runtime
