#pragma once

#include <string>

namespace graphd::cli {

// An empty target means $GRAPHD_TARGET, or else a private daemon.
void ListSessions(const std::string& target);
void CloseSession(const std::string& target, const std::string& label);
void ListDevices(const std::string& target);
// Every op in a line, or all about the one that is named.
void ListOps(const std::string& target, const std::string& name);
// The reference page.
void ListOpsAsMarkdown(const std::string& target);

}  // namespace graphd::cli
