#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace graphd::runtime::checkpoint {

// The bytes of a file, wherever they lie.
class Source {
 public:
  virtual ~Source() = default;
  virtual int64_t size() const = 0;
  // The range must lie within the size.
  virtual void Read(int64_t offset, std::span<char> bytes) const = 0;
};

// An open file or folder. Failures call it by `path`.
class File : public Source {
 public:
  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  ~File() override;

  int descriptor() const { return descriptor_; }

  // Fails on anything but a regular file.
  int64_t size() const override;
  void Read(int64_t offset, std::span<char> bytes) const override;
  void Append(std::string_view bytes) const;
  // Returns once the contents are on the disk.
  void Sync() const;

 private:
  int descriptor_;
  std::string path_;
};

// Fails with the reason that fits `errno`: "cannot VERB PATH: ...".
[[noreturn]] void FailWithErrno(std::string_view verb, const std::string& path);

}  // namespace graphd::runtime::checkpoint
