#pragma once

#include <utility>
#include <vector>

#include "runtime/graph/graph.h"
#include "runtime/session/answer_store.h"
#include "runtime/session/random_streams.h"
#include "runtime/session/variable_store.h"

namespace graphd::runtime {

// A session's state between two steps. It shares the tensors, and copies none.
struct Snapshot {
  Graph::Size graph;  // The graph only grows, so this tells which of its nodes belong.
  std::vector<std::pair<Name, Tensor>> handles;
  std::vector<VariableStore::State> variables;
  RandomStreams::Positions random_positions;
};

// The names that a session has given out or seen, and the answers that clients may ask for again.
// It is of use only if no call comes after it: a crash starts a new epoch instead.
struct Ledger {
  Namer::Counts counts;
  std::vector<UsedNames::Stretch> handles;
  std::vector<UsedNames::Stretch> partial_runs;
  AnswerStore::Contents requests;
};

}  // namespace graphd::runtime
