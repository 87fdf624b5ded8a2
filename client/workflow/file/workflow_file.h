#pragma once

#include "client/workflow/base/files.h"
#include "client/workflow/file/setting.h"

namespace graphd::workflow {

// The file with its references resolved, after `feeds` ("KEY=VALUE") have replaced placeholders.
// Fails on a feed that the file never uses.
Setting ReadWorkflowFile(const fs::path& path, const Names& feeds);

}  // namespace graphd::workflow
