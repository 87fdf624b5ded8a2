#pragma once

#include "client/workflow/file/setting.h"

namespace graphd::workflow {

// One folder of results, and the operation that fills it.
struct Entry {
  std::string folder;
  Setting operation;  // A reference.
  // Of a mode that repeats: it starts afresh, and only once the entry before it is done.
  bool is_pass = false;
};

// What the file's `sessions` and its mode ask for, in order.
std::vector<Entry> ReadEntries(const Setting& file);

// Fails unless `name` is that of one folder, and so cannot lead out of its parent.
void RequireFolderName(const std::string& name, const Setting& at);

}  // namespace graphd::workflow
