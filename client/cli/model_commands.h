#pragma once

#include <string>
#include <vector>

namespace graphd::cli {

struct RunArguments {
  std::string model;
  std::vector<std::string> feeds;    // NAME=FILE.npy
  std::vector<std::string> fetches;  // None means all.
  std::string signature;
  std::string out;
};

// An empty target means $GRAPHD_TARGET, or else a private daemon.
void RunModel(const std::string& target, const RunArguments& arguments);
void DescribeModel(const std::string& target, const RunArguments& arguments);

}  // namespace graphd::cli
