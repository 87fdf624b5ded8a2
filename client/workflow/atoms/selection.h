#pragma once

#include "client/workflow/atoms/structure.h"
#include "client/workflow/file/setting.h"

namespace graphd::workflow {

// Some frames of a file, as Python would index them: "-1", ":", "10::2".
class FrameSlice {
 public:
  explicit FrameSlice(const Setting& written);

  // Fails on a single index that is out of range.
  std::vector<Structure> Of(std::vector<Structure> frames) const;

 private:
  std::vector<std::optional<int64_t>> parts_;
};

// Some atoms of a structure: "1:4 7", counted from one with both ends, or "lowest 8" by height.
class AtomSelection {
 public:
  AtomSelection() = default;  // None.
  explicit AtomSelection(const Setting& written);

  const std::string& text() const { return text_; }
  // Counted from zero. Fails if the structure has too few.
  std::vector<size_t> Of(const Structure& structure) const;

 private:
  std::string text_;
  bool by_height_ = false;
  std::vector<std::pair<size_t, size_t>> ranges_;
};

}  // namespace graphd::workflow
