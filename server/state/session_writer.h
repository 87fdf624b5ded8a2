#pragma once

#include <optional>

#include "runtime/session/master.h"
#include "server/state/graph_writer.h"
#include "server/state/page_writer.h"

namespace graphd::server::state {

// Writes the checkpoints of one session into its folder. After a failure it is of no further use.
class SessionWriter : BlobSink {
 public:
  SessionWriter(SessionFolder& folder, const runtime::Session& session);

  // With a `last_epoch`, it is the last checkpoint before the daemon stops. Returns the bytes that
  // were written.
  int64_t Write(const runtime::Master::Summary& summary, runtime::Snapshot snapshot,
                std::optional<int64_t> last_epoch, Cancellation& cancellation);

 private:
  Digest Put(std::string_view bytes) override;

  SessionFolder& folder_;
  Cancellation* cancellation_ = nullptr;
  RecordingSink graph_blobs_{*this};
  GraphWriter graph_;
  PageWriter pages_;
};

// The checkpoint of the variables that a tenant's TensorFlow sessions share, as the daemon stops.
int64_t WriteSharedVariables(SessionFolder& folder, const runtime::Tenant& tenant,
                             const runtime::DeviceSet& devices, int64_t epoch);

}  // namespace graphd::server::state
