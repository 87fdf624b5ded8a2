#include "client/workflow/atoms/selection.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <numeric>

#include "client/workflow/base/text.h"

namespace graphd::workflow {

FrameSlice::FrameSlice(const Setting& written) {
  bool valid = true;
  for (const std::string& part : Names(absl::StrSplit(written.Text(), ':'))) {
    int32_t number = 0;
    valid &= part.empty() || absl::SimpleAtoi(part, &number);
    parts_.push_back(part.empty() ? std::nullopt : std::optional(number));
  }
  if (!valid || written.text.empty() || parts_.size() > 3 ||
      (parts_.size() == 3 && parts_[2] == 0)) {
    written.Refuse("'{}' must be a number or START:STOP:STEP, got '{}'", written.key, written.text);
  }
}

std::vector<Structure> FrameSlice::Of(std::vector<Structure> frames) const {
  const int64_t count = std::ssize(frames);
  const auto from_start = [&](int64_t index) { return index < 0 ? index + count : index; };
  if (parts_.size() == 1) {
    const int64_t index = from_start(*parts_[0]);
    Require(index >= 0 && index < count, kBadValue, "there is no frame {} among {}", *parts_[0],
            count);
    return {std::move(frames[index])};
  }
  const int64_t step = parts_.size() == 3 ? parts_[2].value_or(1) : 1;
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = low + count;
  const auto bound = [&](std::optional<int64_t> index, int64_t fallback) {
    return index ? std::clamp(from_start(*index), low, high) : fallback;
  };
  const int64_t stop = bound(parts_[1], step > 0 ? high : low);
  std::vector<Structure> chosen;
  for (int64_t i = bound(parts_[0], step > 0 ? low : high); step > 0 ? i < stop : i > stop;
       i += step) {
    chosen.push_back(std::move(frames[i]));
  }
  return chosen;
}

AtomSelection::AtomSelection(const Setting& written) : text_(written.Text()) {
  Names words = absl::StrSplit(text_, absl::ByAnyChar(" ,"), absl::SkipEmpty());
  by_height_ = words.size() == 2 && words[0] == "lowest";
  if (by_height_) words = {"1:" + words[1]};
  for (const std::string& word : words) {
    const Names ends = absl::StrSplit(word, ':');
    auto& [first, last] = ranges_.emplace_back();
    if (ends.size() > 2 || !absl::SimpleAtoi(ends.front(), &first) ||
        !absl::SimpleAtoi(ends.back(), &last) || first < 1 || last < first) {
      written.Refuse(R"('{}' must be like "1:4 7", counted from 1, or "lowest 8"; got '{}')",
                     written.key, text_);
    }
  }
}

std::vector<size_t> AtomSelection::Of(const Structure& structure) const {
  std::vector<size_t> order(structure.size());
  std::iota(order.begin(), order.end(), 0);
  if (by_height_) {
    std::ranges::stable_sort(order, {}, [&](size_t atom) { return structure.positions[atom][2]; });
  }
  std::vector<size_t> chosen;
  for (const auto& [first, last] : ranges_) {
    Require(last <= order.size(), kBadValue, "the constraint '{}' does not fit {}", text_,
            Counted(order.size(), "atom"));
    chosen.insert(chosen.end(), order.data() + first - 1, order.data() + last);
  }
  return chosen;
}

}  // namespace graphd::workflow
