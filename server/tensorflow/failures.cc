#include "server/tensorflow/failures.h"

#include <absl/strings/str_replace.h>

namespace graphd::server::tf {
namespace {

Code CodeOf(const Error& error) {
  if (error.Is(kUnknownSession) || error.Is(kSessionClosed) || error.Is(kSessionExpired)) {
    return Code::kAborted;
  }
  const bool is_misuse = error.Is(kUnknownHandle) || error.Is(kHandleReleased) ||
                         error.Is(kHandleNotMade) || error.Is(kUnknownPartialRun);
  return is_misuse ? Code::kInvalidArgument : error.code();
}

// Programs look for some of TensorFlow's own phrases.
std::string TextOf(const Error& error) {
  const std::string text = error.what();
  if (error.Is(kUninitialized)) return "Attempting to use uninitialized value: " + text;
  if (error.Is(kUnknownPartialRun))
    return "Must run 'setup' before performing partial runs! " + text;
  if (error.Is(kMissingFeed) && text.find("You must feed") == std::string::npos) {
    return "You must feed a value for placeholder tensor: " + text;
  }
  if (error.Is(kCancelled)) return "Session has been closed, or the call was cancelled.";
  return absl::StrReplaceAll(text, {{"the partial run's setup", "partial_run_setup."},
                                    {"already been fed", "already been fed."},
                                    {"already been fetched", "already been fetched."}});
}

}  // namespace

Error AsTensorFlows(const Error& error) {
  // The node goes first, since a long text is cut short.
  const std::string node = error.node().empty() ? "" : "[[{{node " + error.node() + "}}]] ";
  return {{error.reason(), CodeOf(error)}, node + TextOf(error), error.node()};
}

}  // namespace graphd::server::tf
