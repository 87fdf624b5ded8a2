#pragma once

#include <filesystem>
#include <string>

#include "client/cpp/session_core.h"
#include "graphd/model.h"

namespace graphd::client {

// Streams a model's file, and those that the daemon then asks for, which must lie under the
// model's folder by their names. They may be links to elsewhere, as in a Hugging Face cache.
v1::Model UploadModel(SessionCore& session, const std::filesystem::path& model_path,
                      const ImportOptions& options);

}  // namespace graphd::client
