#pragma once

#include "graphd/v1/master.pb.h"
#include "tests/fuzz/support/odd_values.h"

// Changes to a Run's graph that take knowledge of ops.
namespace graphd::fuzz {

// Changes a node's op, gives it one of its attributes, or has it read a view of an input.
void MutateGraph(v1::Graph& graph, Dice& dice);

// Adds the nodes of `other` to `run`, with one of them reading what `run` fetched.
void Graft(v1::RunRequest& run, v1::RunRequest other, Dice& dice);

}  // namespace graphd::fuzz
