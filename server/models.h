#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/import/model.h"
#include "runtime/session/master.h"

namespace graphd::server {

// Adds the model's function to the session's graph, and one call of it on new placeholders. Several
// `devices` each get a stretch of the model, with about equal shares of the weights.
runtime::ModelNames AddModel(runtime::Session& session, runtime::Model model,
                             const std::string& name, const std::vector<DeviceId>& devices,
                             Cancellation& cancellation);

// Reads a model that the operator named, and offers it to sessions under `name`.
void LoadSharedModel(runtime::Master& master, const std::string& name,
                     const std::filesystem::path& path);

}  // namespace graphd::server
