#pragma once

#include "client/cli/inspect/subject.h"

namespace graphd::cli {

struct ProfileArguments {
  int runs =
      0;  // By default 10 of a model, and 1 in a live session, where a run may change things.
  bool by_node = false;
  std::string trace;  // A file for the last run, in the JSON that Perfetto opens.
};

void Profile(const std::string& target, const SubjectArguments& subject_arguments,
             const ProfileArguments& arguments);

}  // namespace graphd::cli
