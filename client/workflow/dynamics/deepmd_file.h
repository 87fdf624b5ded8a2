#pragma once

#include "client/workflow/base/files.h"
#include "client/workflow/file/setting.h"

namespace graphd::workflow {

struct DeepmdFile {
  // Fails, naming what it is, unless the file is a frozen se_e2_a model of energies.
  explicit DeepmdFile(const fs::path& path);

  std::string digest;
  Names type_map;
};

}  // namespace graphd::workflow
