#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <filesystem>
#include <string>

// Reading the files of a model, which a client does to send them and the daemon for --model.
namespace graphd::wire {

// The path itself, or for a folder the saved_model.pb or saved_model.pbtxt in it.
std::filesystem::path MainFileOf(const std::filesystem::path& model);

// Where the file is that `model` calls `name`. Fails on a name that is absolute or has a "..".
// Only the spelling counts, so the files may be links, as in a Hugging Face cache.
std::filesystem::path FileBeside(const std::filesystem::path& model,
                                 const std::filesystem::path& name);

// Calls `take` with the file's size and each chunk, at least once and for as long as it returns
// true. Fails with kBadFile.
void ReadInChunks(const std::filesystem::path& path,
                  absl::FunctionRef<bool(int64_t size, const std::string& chunk)> take);

}  // namespace graphd::wire
