#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "runtime/checkpoint/file.h"

namespace graphd::runtime::checkpoint {

// A name in an open folder. It stays there, whatever becomes of the path that led to it.
struct Place {
  std::shared_ptr<const File> folder;
  std::string name;
  std::string path;  // For messages.
};

// The one folder in which graphs may touch files. A path is absolute or relative to it, and one
// that leads elsewhere fails with kPathDenied. The kernel enforces that as it opens the path, so
// changing a link meanwhile gains nothing.
class DataDir {
 public:
  // Fails with kPathDenied if `root` is empty.
  explicit DataDir(const std::string& root);

  // Never waits, not even for a FIFO.
  File OpenForReading(const std::string& path) const;
  // Of a file that need not exist.
  Place PlaceOf(const std::string& path) const;
  // Makes the folder that a file is to lie in, but none above that, as TensorFlow does.
  void MakeFolderFor(const std::string& path) const;
  // Removes the folder that a file lay in, if that is empty and is not the root.
  void RemoveFolderOf(const std::string& path) const;
  // From the root, and without links: the same for any two spellings.
  std::filesystem::path Resolve(const std::string& path) const;

 private:
  // Returns -1 and leaves `errno` on any failure but a denial.
  int TryOpen(const std::filesystem::path& resolved, int flags, const std::string& path) const;
  File Open(const std::filesystem::path& resolved, int flags, const std::string& path) const;

  const std::filesystem::path root_;
  const File folder_;
};

}  // namespace graphd::runtime::checkpoint
