#pragma once

#include "client/workflow/base/files.h"
#include "client/workflow/file/setting.h"

namespace graphd::workflow {

// Aliases and references can multiply a small file, or lead in circles.
inline constexpr int64_t kMostSettings = 1'000'000;
inline constexpr int64_t kCharactersPerSetting = 100;  // Long text counts as several.
inline constexpr int kDeepestNesting = 200;

// Also reads JSON, which is YAML. Fails, with the line, on bad syntax and on a repeated key.
Setting ParseYaml(const std::string& text, const std::string& origin);
inline Setting ReadYaml(const fs::path& path) { return ParseYaml(ReadText(path), path); }

}  // namespace graphd::workflow
