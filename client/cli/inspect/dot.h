#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "graphd/v1/master.pb.h"

namespace graphd::cli {

using NodeInfo = v1::DescribeSessionResponse::NodeInfo;

// A graph, a function or a plan.
struct Scope {
  std::string title;
  std::vector<NodeInfo> nodes;
  // Tensors that leave it, each with its caption.
  std::vector<std::pair<std::string, std::string>> results;
};

// In Graphviz's language. The scopes after the first are drawn in boxes.
std::string AsDot(const std::vector<Scope>& scopes);

// In the format that the file's extension names; all but .dot and .gv need the program `dot`.
void WritePicture(const std::vector<Scope>& scopes, const std::filesystem::path& path);

}  // namespace graphd::cli
