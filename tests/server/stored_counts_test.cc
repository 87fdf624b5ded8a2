#include <catch2/catch.hpp>
#include <limits>

#include "server/state/session_reader.h"

namespace graphd::server::state {
namespace {

struct OneBlob : BlobSource {
  std::string_view Get(const Digest&) override { return bytes; }

  std::string bytes;
};

TEST_CASE("A stored count that would overflow is refused as damage") {
  const int64_t count = GENERATE(std::numeric_limits<int64_t>::max(), int64_t{-1});
  stored::Graph graph;
  stored::TensorFlowGraph versioned;
  stored::TensorFlowGraph with_callables;
  graph.set_version(count);
  versioned.set_version(count);
  with_callables.set_callables_made(count);
  const auto restore = [](const google::protobuf::MessageLite& message, bool native) {
    stored::Session checkpoint;
    checkpoint.set_id("id");
    native ? checkpoint.set_graph("blob") : checkpoint.set_tensorflow_graph("blob");
    OneBlob blob;
    blob.bytes = Serialize(message);
    runtime::Master master({});
    KnownBases bases;
    Restore(checkpoint, blob, bases, master);
  };
  CHECK_THROWS_WITH(restore(graph, true), Catch::Contains("out of range"));
  CHECK_THROWS_WITH(restore(versioned, false), Catch::Contains("out of range"));
  CHECK_THROWS_WITH(restore(with_callables, false), Catch::Contains("out of range"));
}

}  // namespace
}  // namespace graphd::server::state
