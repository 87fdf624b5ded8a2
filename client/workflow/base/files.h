#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// Failures here are kBadFile, and name the file and the cause.
namespace graphd::workflow {

namespace fs = std::filesystem;

std::string ReadBytes(const fs::path& path);
// As UTF-8 with plain newlines, from a file that an editor may have saved in Windows' ways.
std::string ReadText(const fs::path& path);
// Replaces the file only once the new one is whole.
void WriteFile(const fs::path& path, std::string_view bytes);

// SHA-256, in hexadecimal.
std::string Digest(std::string_view bytes);

// A file that grows. What Append has taken survives a kill.
class GrowingFile {
 public:
  // Cuts off all past `bytes`, or makes the file.
  GrowingFile(fs::path path, int64_t bytes);

  void Append(std::string_view text);
  int64_t bytes() const { return bytes_; }

 private:
  fs::path path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  int64_t bytes_;
};

// Keeps other processes out of a folder, until it goes or its process ends.
class FolderLock {
 public:
  // Nothing, if another has the folder.
  static std::optional<FolderLock> Try(const fs::path& folder);

 private:
  explicit FolderLock(FILE* file) : file_(file, std::fclose) {}

  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

}  // namespace graphd::workflow
