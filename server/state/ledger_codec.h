#pragma once

#include "graphd/stored/state.pb.h"
#include "runtime/session/snapshot.h"

namespace graphd::server::state {

stored::Ledger Encode(runtime::Ledger ledger);
runtime::Ledger Decode(const stored::Ledger& message);

}  // namespace graphd::server::state
