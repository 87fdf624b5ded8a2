// Ops that make the serialised tensorflow.Summary messages which TensorBoard shows.

#include <absl/container/flat_hash_set.h>
#include <absl/strings/escaping.h>
#include <cmath>
#include <limits>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/pacer.h"
#include "runtime/ops/text.h"

namespace graphd::runtime {
namespace {

using std::string_view;

enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

// Field numbers: of Summary, of its Value, and of a histogram.
constexpr int kValueField = 1;
enum { kTagField = 1, kSimpleValueField = 2, kHistogramField = 5 };
enum {
  kMinField = 1,
  kMaxField,
  kCountField,
  kSumField,
  kSquaresField,
  kLimitsField,
  kBucketsField
};

std::string Varint(uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

template <class T>
std::string BytesOf(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

std::string Field(int field, string_view bytes) {
  return Varint(field << 3 | kDelimited) + Varint(bytes.size()).append(bytes);
}
std::string Field(int field, float number) {
  return Varint(field << 3 | kFixed32) + BytesOf(number);
}
std::string Field(int field, double number) {
  return number == 0 ? "" : Varint(field << 3 | kFixed64) + BytesOf(number);
}

std::string TaggedValue(string_view tag, const std::string& fields) {
  return Field(kValueField, (tag.empty() ? "" : Field(kTagField, tag)) + fields);
}

std::string Quoted(string_view tag) {
  constexpr size_t kMostQuoted = 200;
  return absl::CEscape(std::string(tag.substr(0, kMostQuoted)));
}

uint64_t TakeVarint(string_view& bytes) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  Fail(kBadValue, "Could not parse one of the summary inputs");
}

// Visits each occurrence of a field that holds a string or a message.
void ForEachField(string_view message, uint64_t field, absl::FunctionRef<void(string_view)> visit) {
  while (!message.empty()) {
    const uint64_t key = TakeVarint(message);
    const uint64_t type = key & 7;
    uint64_t size = type == kFixed64   ? 8
                    : type == kFixed32 ? 4
                                       : std::numeric_limits<uint64_t>::max();
    if (type == kVarint || type == kDelimited) size = TakeVarint(message);
    if (type == kVarint) continue;
    Require(size <= message.size(), kBadValue, "Could not parse one of the summary inputs");
    if (key == (field << 3 | kDelimited)) visit(message.substr(0, size));
    message.remove_prefix(size);
  }
}

void WriteSummary(KernelContext& context, absl::FunctionRef<void(Text&)> write) {
  context.SetOutput(
      0, MakeStrings({}, context.workspace(), [&](int64_t, Text& text) { write(text); }));
}

void InferScalars(InferContext& context) {
  Require(Merge(context.shape(0), context.shape(1)).has_value(), kShapeMismatch,
          "'tags' and 'values' must have one shape, got {} and {}", context.shape(0),
          context.shape(1));
  context.AddOutput(DType::kString, {});
}

void RunScalars(KernelContext& context) {
  const Tensor values = kernels::CastTo(DType::kFloat32, context.input(1), context.workspace());
  WriteSummary(context, [&](Text& text) {
    for (int64_t i = 0; i < values.size(); ++i) {
      text.Append(TaggedValue(context.input(0).data<string_view>()[i],
                              Field(kSimpleValueField, values.data<float>()[i])));
    }
  });
}

// The upper ends of TensorBoard's buckets, which grow by a tenth from 1e-12 on either side of 0.
std::vector<double> MakeBucketLimits() {
  std::vector<double> limits{0};
  for (double limit = 1e-12; limit < 1e20; limit *= 1.1)
    limits.insert(limits.end(), {limit, -limit});
  limits.insert(limits.end(),
                {std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()});
  std::ranges::sort(limits);
  return limits;
}

std::string Histogram(std::span<const double> values, const kernels::Workspace& workspace) {
  static const std::vector<double> limits = MakeBucketLimits();
  std::vector<double> counts(limits.size());
  double min = limits.back(), max = limits.front(), sum = 0, squares = 0;
  workspace.Serial().ForEachRange(std::ssize(values), 30, 1, [&](int64_t begin, int64_t end) {
    for (const double value : values.subspan(begin, end - begin)) {
      ++counts[std::upper_bound(limits.begin(), limits.end() - 1, value) - limits.begin()];
      min = std::min(min, value);
      max = std::max(max, value);
      sum += value;
      squares += value * value;
    }
  });
  std::string kept_limits, kept_counts;
  for (size_t i = 0; i < limits.size(); ++i) {
    // The last of a run of empty buckets stands for all.
    if (counts[i] == 0 && i + 1 < limits.size() && counts[i + 1] == 0) continue;
    kept_limits += BytesOf(limits[i]);
    kept_counts += BytesOf(counts[i]);
  }
  return Field(kMinField, min) + Field(kMaxField, max) +
         Field(kCountField, static_cast<double>(values.size())) + Field(kSumField, sum) +
         Field(kSquaresField, squares) + Field(kLimitsField, kept_limits) +
         Field(kBucketsField, kept_counts);
}

void InferHistogram(InferContext& context) {
  context.ShapeOfRank(0, 0);
  context.AddOutput(DType::kString, {});
}

void RunHistogram(KernelContext& context) {
  const auto tag = context.input(0).scalar<string_view>();
  const Tensor values = kernels::CastTo(DType::kFloat64, context.input(1), context.workspace());
  kernels::Pacer pacer(context.workspace());
  for (const double value : values.values<double>()) {
    pacer.Step();
    if (!std::isfinite(value))
      Fail(kBadValue, "{} in summary histogram for: {}", std::isnan(value) ? "Nan" : "Infinity",
           Quoted(tag));
  }
  const std::string histogram = Histogram(values.values<double>(), context.workspace());
  WriteSummary(context, [&](Text& text) {
    text.Append(TaggedValue(tag, Field(kHistogramField, histogram)));
  });
}

void RunMerge(KernelContext& context) {
  absl::flat_hash_set<string_view> tags;
  const auto check_tag = [&](string_view tag) {
    if (!tag.empty() && !tags.insert(tag).second)
      Fail(kBadValue, "Duplicate tag {} found in summary inputs", Quoted(tag));
  };
  WriteSummary(context, [&](Text& text) {
    for (const Tensor& input : context.inputs()) {
      for (const string_view summary : input.values<string_view>()) {
        ForEachField(summary, kValueField,
                     [&](string_view value) { ForEachField(value, kTagField, check_tag); });
        text.Append(summary);  // Joining messages merges them.
      }
    }
  });
}

const RegisterOps kOps{
    {.name = "ScalarSummary",
     .doc = "A Summary message with a number for each tag.",
     .inputs = {{"tags", kStrings}, {"values", kNumbers}},
     .infer = InferScalars,
     .kernel = RunScalars},
    {.name = "HistogramSummary",
     .doc = "A Summary message with a histogram of the values, which must be finite.",
     .inputs = {{"tag", kStrings}, {"values", kNumbers}},
     .infer = InferHistogram,
     .kernel = RunHistogram},
    {.name = "MergeSummary",
     .doc = "One Summary message of all those in the inputs, whose tags must differ.",
     .inputs = {{"inputs", kStrings, kList}},
     .infer = [](InferContext& context) { context.AddOutput(DType::kString, {}); },
     .kernel = RunMerge},
};

}  // namespace
}  // namespace graphd::runtime
