#pragma once

#include <filesystem>
#include <string>

#include "client/cpp/session_core.h"

namespace graphd::client {

// Streams a model's file, and those that the daemon then asks for, which must lie under the
// model's folder by their names. They may be links to elsewhere, as in a Hugging Face cache.
v1::Model UploadModel(SessionCore& session, const std::filesystem::path& path,
                      const std::string& device);

}  // namespace graphd::client
