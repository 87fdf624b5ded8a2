#include "runtime/checkpoint/slice.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <bit>

#include "runtime/kernels/movement/views.h"

namespace graphd::runtime::checkpoint {
namespace {

using Extent = tensorflow::TensorSliceProto::Extent;

constexpr int64_t kWholeAxis = -1;

bool HasLength(const Extent& extent) { return extent.has_length_case() == Extent::kLength; }

// Big-endian, in N bytes that start with N ones and a zero, so that keys sort as their numbers do.
void AppendOrdered(int64_t number, std::string& key) {
  if (number == kWholeAxis) return key.push_back('\x7f');
  const int count = static_cast<int>(std::bit_width(static_cast<uint64_t>(number))) / 7 + 1;
  std::string bytes(count, '\0');
  for (int i = count - 1; number != 0; --i, number >>= 8) bytes[i] = static_cast<char>(number);
  for (int bit = 0; bit < count; ++bit) {
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] | 0x80 >> bit % 8);
  }
  key += bytes;
}

}  // namespace

std::optional<Slice> Slice::Within(const Shape& whole, const tensorflow::TensorSliceProto& box) {
  if (box.extent_size() != whole.rank()) return std::nullopt;
  Slice slice = AllOf(whole);
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const Extent& extent = box.extent(axis);
    const int64_t start = slice.start[axis] = extent.start();
    const int64_t length = slice.shape[axis] = HasLength(extent) ? extent.length() : whole[axis];
    if (start < 0 || length < 0 || length > whole[axis] - start) return std::nullopt;
  }
  return slice;
}

std::optional<Slice> Slice::Intersect(const Slice& other) const {
  Slice common = *this;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const int64_t end = std::min(start[axis] + shape[axis], other.start[axis] + other.shape[axis]);
    common.start[axis] = std::max(start[axis], other.start[axis]);
    common.shape[axis] = end - common.start[axis];
    if (common.shape[axis] <= 0) return std::nullopt;
  }
  return common;
}

Tensor Slice::ViewOf(const Slice& part, Tensor tensor) const {
  for (int axis = 0; axis < whole.rank(); ++axis) {
    tensor = kernels::Narrowed(tensor, axis, part.start[axis] - start[axis], part.shape[axis]);
  }
  return tensor;
}

SliceSpec::SliceSpec(std::string_view text) {
  const auto require = [&](bool condition) {
    Require(condition, kBadValue, "'{}' is not a shape and a slice within it, such as '4 6 0,2:-'",
            text);
  };
  const auto number = [&](const std::string& digits) {
    int64_t value = 0;
    require(absl::SimpleAtoi(digits, &value) && value >= 0);
    return value;
  };
  const std::vector<std::string> words = absl::StrSplit(std::string(text), ' ');
  Shape whole;
  for (size_t i = 0; i + 1 < words.size(); ++i) whole.push_back(number(words[i]));
  whole.Validate();
  const std::vector<std::string> ranges = absl::StrSplit(words.back(), ':');
  for (const std::string& range : ranges) {
    Extent& extent = *box.add_extent();
    if (range == "-") continue;
    const std::vector<std::string> bounds = absl::StrSplit(range, ',');
    require(bounds.size() == 2 && number(bounds[1]) > 0);
    extent.set_start(number(bounds[0]));
    extent.set_length(number(bounds[1]));
  }
  const std::optional<Slice> within = Slice::Within(whole, box);
  require(within.has_value());
  slice = within.value_or(Slice());
}

// A zero, the name with its 0x00 and 0xff escaped, an end mark, the rank after its own length in
// bytes, and each axis's start and length.
std::string SliceKey(std::string_view name, const tensorflow::TensorSliceProto& box) {
  std::string key(1, '\0');
  for (const char c : name) {
    key += c;
    if (c == '\0' || c == '\xff') key += static_cast<char>(~c);
  }
  key += {'\0', '\1'};
  if (!box.extent().empty()) key += '\1';
  key += static_cast<char>(box.extent_size());
  for (const Extent& extent : box.extent()) {
    AppendOrdered(extent.start(), key);
    AppendOrdered(HasLength(extent) ? extent.length() : kWholeAxis, key);
  }
  return key;
}

}  // namespace graphd::runtime::checkpoint
