#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/model_commands.h"
#include "graphd/graphd.h"

namespace graphd::cli {

// A model's file, or else a live session: by its name, or by the id in a file or $GRAPHD_SESSION.
struct SubjectArguments : RunArguments {
  std::string session_name;
  std::string session_file;
};

// What is drawn or profiled.
struct Subject {
  static Subject Open(const std::string& target, const SubjectArguments& arguments);

  // One of a model's inputs, or any tensor of a session.
  Output Input(const std::string& name);

  Session session;
  std::optional<Model> model;
  std::vector<Output> fetches;
};

}  // namespace graphd::cli
