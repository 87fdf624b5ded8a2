#pragma once

#include "inputs.pb.h"
#include "runtime/session/master.h"

// Damage reaches the parsers of both formats, since no checksum stands in its way.
namespace graphd::fuzz {

// Reads every tensor of a checkpoint of TensorFlow's, whole and in slices.
void ReadBundle(const Bundle& bundle);

// Restores a session as a daemon does from its --state-dir.
void RestoreSession(const SavedSession& saved, runtime::Master& master);

}  // namespace graphd::fuzz
