#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runtime/import/model.h"
#include "runtime/session/master.h"

namespace graphd::server {

// Adds the model's function to the session's graph, and one call of it on new placeholders.
runtime::ModelNames AddModel(runtime::Session& session, runtime::Model model,
                             const std::string& name, std::optional<DeviceId> device,
                             Cancellation& cancellation);

// Reads a model that the operator named, and offers it to sessions under `name`.
void LoadSharedModel(runtime::Master& master, const std::string& name,
                     const std::filesystem::path& path);

}  // namespace graphd::server
