#include "server/cluster/programs.h"

#include <absl/container/flat_hash_set.h>

#include "proto/wire/chunks.h"
#include "runtime/graph/segment.h"
#include "runtime/session/waiting.h"
#include "server/state/graph_writer.h"

namespace graphd::server::cluster {
namespace {

class StreamSink : public state::BlobSink {
 public:
  explicit StreamSink(absl::FunctionRef<void(const pb::InstallRequest&)> write) : write_(write) {}

  state::Digest Put(std::string_view bytes) override {
    state::Digest digest = state::DigestOf(bytes);
    if (!sent_.insert(digest).second) return digest;
    wire::ForEachChunk(bytes, [&](std::string_view chunk) {
      message_.mutable_blob()->assign(chunk);
      message_.set_more(chunk.end() != bytes.end());
      write_(message_);
      return true;
    });
    return digest;
  }

 private:
  const absl::FunctionRef<void(const pb::InstallRequest&)> write_;
  absl::flat_hash_set<state::Digest> sent_;
  pb::InstallRequest message_;
};

}  // namespace

pb::Reference Programs::Find(const runtime::Node& segment, const std::shared_ptr<Lease>& lease,
                             runtime::Environment& environment) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Entry>& known = entries_[segment.attr(runtime::kFunctionAttr)];
  if (!known) known = std::make_shared<Entry>();
  const std::shared_ptr<Entry> entry = known;
  lock.unlock();
  const auto installing = runtime::Lock(entry->installing, environment.cancellation);
  Require(!lease->over, kUnknownLease, "it has been replaced");
  if (!entry->program || entry->program->lost()) {
    entry->program.emplace(Install(segment, lease, environment.workspace()));
  }
  return entry->program->reference();
}

void Programs::Sweep() {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [](const auto& entry) { return entry.first.expired(); });
}

RemoteObject Programs::Install(const runtime::Node& segment, const std::shared_ptr<Lease>& lease,
                               const kernels::Workspace& workspace) {
  RemoteObject program(lease);
  link_.NewExchange(*lease, workspace).Send(&pb::Worker::Stub::AsyncInstall, [&](auto write) {
    StreamSink sink(write);
    pb::InstallRequest last;
    last.set_function(state::GraphWriter(sink).Put(*segment.attr(runtime::kFunctionAttr)));
    *last.mutable_program() = program.reference();
    for (const auto& pass : segment.attr(runtime::kSegmentPassesOff)) last.add_passes_off(pass);
    write(last);
  });
  return program;
}

}  // namespace graphd::server::cluster
