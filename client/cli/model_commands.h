#pragma once

#include <map>
#include <string>
#include <vector>

#include "graphd/graphd.h"

namespace graphd::cli {

struct RunArguments {
  std::string model;
  std::vector<std::string> feeds;    // NAME=FILE.npy
  std::vector<std::string> fetches;  // None means all.
  std::string signature;
  std::string out;
};

std::map<std::string, Tensor> ReadFeeds(const std::vector<std::string>& arguments);
Session OpenBriefSession(const std::string& target);
Model Import(Session& session, const RunArguments& arguments);
// If an input is missing, the failure lists all those that were not `given`.
Results ExecuteModel(Session& session, const Model& model,
                     const std::map<std::string, Tensor>& given, const Request& request);

// An empty target means $GRAPHD_TARGET, or else a private daemon.
void RunModel(const std::string& target, const RunArguments& arguments);
void DescribeModel(const std::string& target, const RunArguments& arguments);

}  // namespace graphd::cli
