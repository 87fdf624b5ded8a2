#include "proto/wire/model_files.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "proto/wire/chunks.h"

namespace graphd::wire {

namespace fs = std::filesystem;

fs::path MainFileOf(const fs::path& model) {
  std::error_code ignored;
  if (!fs::is_directory(model, ignored)) return model;
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (fs::exists(model / name, ignored)) return model / name;
  }
  Fail(kBadFile, "cannot read {}: it is a folder without a saved_model.pb", model.string());
}

fs::path FileBeside(const fs::path& model, const fs::path& name) {
  Require(name.is_relative() && std::ranges::count(name, fs::path("..")) == 0 &&
              name.native().find('\0') == std::string::npos,
          kBadFile, "the model names a file outside its folder: {}", name.string());
  return model.parent_path() / name;
}

void ReadInChunks(const fs::path& path,
                  absl::FunctionRef<bool(int64_t size, const std::string& chunk)> take) {
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path, error));
  Require(!error, kBadFile, "cannot read {}: {}", path.string(), error.message());
  std::ifstream file(path, std::ios::binary);
  std::string chunk;
  int64_t left = size;
  do {
    chunk.resize(std::min(left, kChunkBytes));
    if (!file.read(chunk.data(), std::ssize(chunk))) {
      Fail(kBadFile, "cannot read {}: {}", path.string(), std::strerror(errno));
    }
    left -= std::ssize(chunk);
  } while (take(size, chunk) && left > 0);
}

}  // namespace graphd::wire
