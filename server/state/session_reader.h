#pragma once

#include "runtime/session/master.h"
#include "server/state/value_codec.h"

namespace graphd::server::state {

// Whether the checkpoint is TensorFlow's, and from before a crash. Its client could not be told of
// a rollback, and recovers by itself from a session that is gone.
bool IsVoid(const stored::Session& checkpoint, int64_t epoch);

// Gives the master the session, or the tenant its variables. Fails if the checkpoint is damaged, or
// needs what the master lacks: its model as it was, a device, or memory.
void Restore(const stored::Session& checkpoint, BlobSource& blobs, KnownBases& bases,
             runtime::Master& master);

}  // namespace graphd::server::state
