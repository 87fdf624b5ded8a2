#pragma once

#include "client/workflow/base/files.h"
#include "client/workflow/file/setting.h"

namespace graphd::workflow {

// Of everything that is stored. It is also part of every key.
inline constexpr int kFormatVersion = 1;

// JSON files that carry the version. Reading fails with kUnsupported on another one.
Setting ReadVersioned(const fs::path& path);
void WriteVersioned(const fs::path& path, const Setting& contents);

// The key of results that follow from `recipe` alone.
std::string KeyOf(const Setting& recipe);

// What a folder of results says of itself, in its result.json.
struct Record {
  enum class State { kEmpty, kStarted, kFailed, kDone };

  // No key, if the folder has no readable record, or has lost a part of its finished results.
  static Record Read(const fs::path& folder);
  // The record holds for as long as the files `results` keep their sizes.
  void Write(const fs::path& folder, const Names& results = {}) const;

  std::string key;
  State state = State::kEmpty;
  std::string note;  // A summary, or the cause of the failure.
  fs::path folder;   // Where it was read from.
};

}  // namespace graphd::workflow
