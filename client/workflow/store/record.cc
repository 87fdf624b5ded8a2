#include "client/workflow/store/record.h"

#include <algorithm>

#include "client/workflow/file/yaml.h"

namespace graphd::workflow {
namespace {

constexpr std::string_view kRecordFile = "result.json";
const Names kStateNames = {"empty", "started", "failed", "done"};

bool HasFiles(const fs::path& folder, const Setting& sizes) {
  return std::ranges::all_of(sizes.Entries(), [&](const Setting& file) {
    std::error_code missing;
    return static_cast<int64_t>(fs::file_size(folder / file.key, missing)) == file.Integer();
  });
}

}  // namespace

Setting ReadVersioned(const fs::path& path) {
  Setting contents = ReadYaml(path);
  Require(contents["format"].Integer() == kFormatVersion, kUnsupported,
          "{} is of format {}, and this graphctl reads format {}; use another folder, with -d",
          path.string(), contents["format"].Text(), kFormatVersion);
  return contents;
}

void WriteVersioned(const fs::path& path, const Setting& contents) {
  Setting versioned = Setting::Map({{"format", kFormatVersion}});
  versioned.Override(contents);
  WriteFile(path, ToJson(versioned) + '\n');
}

std::string KeyOf(const Setting& recipe) {
  return Digest(ToJson(Setting::List({kFormatVersion, recipe})));
}

Record Record::Read(const fs::path& folder) {
  if (!fs::exists(folder / kRecordFile)) return {};
  try {
    const Setting record = ReadVersioned(folder / kRecordFile);
    if (!HasFiles(folder, record.Get("files"))) return {};
    const auto state = std::ranges::find(kStateNames, record["state"].Choice(kStateNames));
    return {record["key"].Text(), static_cast<State>(state - kStateNames.begin()),
            record["note"].Text(), folder};
  } catch (const Error& error) {
    if (error.Is(kUnsupported)) throw;
    return {};
  }
}

void Record::Write(const fs::path& folder, const Names& results) const {
  Setting sizes = Setting::Map();
  for (const std::string& name : results) sizes.Set(name, fs::file_size(folder / name));
  WriteVersioned(folder / kRecordFile,
                 Setting::Map({{"key", key},
                               {"state", kStateNames[static_cast<int>(state)]},
                               {"note", note},
                               {"files", sizes}}));
}

}  // namespace graphd::workflow
