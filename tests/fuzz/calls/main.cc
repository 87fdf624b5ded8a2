// The fuzzer of all that reaches the daemon. Its seeds decide what it works on: requests and ops,
// ONNX models, TensorFlow's graphs and models, or checkpoints.

#include <google/protobuf/stubs/logging.h>
#include <onnx/onnx_pb.h>

#include "tests/fuzz/calls/graph_mutations.h"
#include "tests/fuzz/calls/player.h"
#include "tests/fuzz/support/findings.h"
#include "tests/fuzz/support/mutator.h"

namespace graphd::fuzz {
namespace {

Conversation Parse(const char* data, size_t size) {
  const google::protobuf::LogSilencer silence;
  Conversation conversation;
  if (!conversation.ParseFromArray(data, static_cast<int>(size))) conversation.Clear();
  return conversation;
}

// Null unless the conversation ends with a Run that brings its nodes.
v1::RunRequest* LastRun(Conversation& conversation) {
  if (conversation.calls().empty()) return nullptr;
  Call& last = *conversation.mutable_calls()->rbegin();
  return last.run().has_graph() ? last.mutable_run() : nullptr;
}

void MutateOnce(Conversation& conversation, Dice& dice) {
  if (v1::RunRequest* run = LastRun(conversation); run != nullptr && dice.OneIn(5)) {
    return MutateGraph(*run->mutable_graph(), dice);
  }
  for (Call& call : *conversation.mutable_calls()) {
    onnx::ModelProto model;
    if (!call.import_model().has_onnx() || !model.ParseFromString(call.import_model().onnx()))
      continue;
    Import& import = *call.mutable_import_model();
    if (dice.OneIn(64)) {
      import.set_other(std::string(import.onnx()));  // From now on it changes byte by byte.
      return;
    }
    std::vector<Message*> roots = {&model};
    for (Call& other : *conversation.mutable_calls()) {
      if (other.has_run()) roots.push_back(other.mutable_run());
    }
    Mutate(roots, dice);
    return import.set_onnx(model.SerializeAsString());
  }
  Mutate({&conversation}, dice);
}

}  // namespace
}  // namespace graphd::fuzz

using namespace graphd::fuzz;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const HangWatch watch;
  Play(Parse(data, size));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t room, unsigned seed) {
  Conversation conversation = Parse(data, size);
  Dice dice(seed);
  do MutateOnce(conversation, dice);
  while (dice.OneIn(3));
  return Store(conversation, {data, room}, size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const char* data, size_t size, const char* other_data,
                                            size_t other_size, char* out, size_t room,
                                            unsigned seed) {
  Conversation conversation = Parse(data, size);
  Conversation other = Parse(other_data, other_size);
  Dice dice(seed);
  if (LastRun(conversation) != nullptr && LastRun(other) != nullptr && dice.OneIn(3)) {
    Graft(*LastRun(conversation), *LastRun(other), dice);
  } else if (!other.calls().empty() && dice.OneIn(16)) {
    *conversation.add_calls() = dice.Among(other.calls());
  } else {
    MutateOnce(conversation, dice);
  }
  return Store(conversation, {out, room}, 0);
}
