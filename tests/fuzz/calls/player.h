#pragma once

#include "inputs.pb.h"

namespace graphd::fuzz {

// Serves the calls as the daemon does, in this process, under a memory limit and a deadline. It is
// a finding if one fails as INTERNAL, or if a byte is still charged once the sessions are closed.
void Play(Conversation conversation);

}  // namespace graphd::fuzz
