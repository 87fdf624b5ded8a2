// Ops that check values, or show them.

#include <chrono>
#include <cmath>
#include <cstdio>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/pacer.h"
#include "runtime/ops/text.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kSummarize{"summarize", 3};
const Attr<int64_t> kFirstN{"first_n", -1};
const Attr<std::string> kMessage{"message", ""};
const Attr<std::string> kOutputStream{"output_stream", "stderr"};
const Attr<std::string> kEnd{"end", "\n"};

// What one node may write to the log, and put into an error, which travels in gRPC's metadata.
constexpr int64_t kMostPrintedBytes = 64 << 10;
constexpr int64_t kMostMessageBytes = 2 << 10;

std::string Shortened(std::string_view text, int64_t most) {
  return std::string(text.substr(0, most)) + (std::ssize(text) > most ? "..." : "");
}

// The inputs after the first, each in brackets.
std::string DescribeData(const KernelContext& context, std::string_view gap, int64_t most) {
  const int64_t summarize = context.attr(kSummarize);
  Text text(context.workspace());
  for (int i = 1; i < context.num_inputs(); ++i) {
    if (i > 1) text.Append(gap);
    text.Append("[");
    AppendFirstElements(context.input(i), summarize < 0 ? most : std::min(summarize, most), text);
    text.Append("]");
  }
  return Shortened(text.view(), most);
}

void InferAssert(InferContext& context) {
  const Shape& shape = context.shape(0);
  Require(Merge(shape, {}) || Merge(shape, {1}), kShapeMismatch,
          "'condition' must be a scalar, got shape {}", shape);
}

void RunAssert(KernelContext& context) {
  if (context.input(0).scalar<bool>()) return;
  Fail(kBadValue, "assertion failed: {}", DescribeData(context, " ", kMostMessageBytes));
}

// Names the kinds of numbers in the tensor that are not finite.
template <class T>
std::string DescribeFaults(std::span<const T> numbers, bool tells_signs,
                           const kernels::Workspace& workspace) {
  // A flag that is an integer lets the loop use vectors.
  int any = 0;
  kernels::ForEachStretch(std::ssize(numbers), workspace, [&](int64_t begin, int64_t end) {
    int some = 0;
    for (const T x : numbers.subspan(begin, end - begin)) some |= static_cast<int>(x - x != 0);
    any |= some;
  });
  if (any == 0) return "";
  kernels::Pacer pacer(workspace);
  const auto has = [&](auto predicate) {
    return std::ranges::any_of(numbers, pacer.Paced(predicate));
  };
  std::vector<std::string> kinds;
  if (!tells_signs && has([](T x) { return std::isinf(x); })) kinds.emplace_back("Inf");
  if (tells_signs && has([](T x) { return std::isinf(x) && x < 0; })) kinds.emplace_back("-Inf");
  if (tells_signs && has([](T x) { return std::isinf(x) && x > 0; })) kinds.emplace_back("+Inf");
  if (has([](T x) { return std::isnan(x); })) kinds.emplace_back("NaN");
  if (kinds.size() == 3) return "-Inf, +Inf, and NaN";
  return kinds.size() == 2 ? kinds[0] + " and " + kinds[1] : kinds[0];
}

OpDef CheckNumericsOp(std::string_view name, std::string_view doc, bool tells_signs) {
  const auto kernel = [tells_signs](KernelContext& context) {
    const Tensor& given = context.input(0);
    const Tensor x = kernels::CastTo(kernels::WideType(given.dtype()), given, context.workspace());
    std::string faults;
    Dispatch<float, double>(x.dtype(), [&]<class T>(T) {
      faults = DescribeFaults(x.values<T>(), tells_signs, context.workspace());
    });
    if (!faults.empty())
      Fail(kBadValue, "{} : Tensor had {} values",
           Shortened(context.attr(kMessage), kMostMessageBytes), faults);
    context.SetOutput(0, context.TakeInput(0));
  };
  return {.name = name,
          .doc = doc,
          .inputs = {{"tensor", kFloats}},
          .attrs = {&kMessage},
          .traits = kStateful,
          .infer = LikeFirstInput,
          .kernel = kernel};
}

// In one call, so that the lines of different threads do not mix.
void WriteToStandardError(std::string_view text, std::string_view end) {
  const std::string line = Shortened(text, kMostPrintedBytes) + Shortened(end, kMostMessageBytes);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void RunPrint(KernelContext& context) {
  const int64_t first_n = context.attr(kFirstN);
  // The position of the node's own stream counts its runs.
  if (first_n < 0 ||
      std::cmp_less(context.session().AdvanceRandom(context.node_name(), 1), first_n)) {
    WriteToStandardError(context.attr(kMessage) + DescribeData(context, "", kMostPrintedBytes),
                         "\n");
  }
  context.SetOutput(0, context.TakeInput(0));
}

void InferPrintString(InferContext& context) {
  context.ShapeOfRank(0, 0);
  const std::string& stream = context.attr(kOutputStream);
  Require(stream == "stderr" || stream == "stdout" || stream.starts_with("log("), kUnsupported,
          "the daemon prints only to its standard error, not to '{}'", stream);
}

void RunTimestamp(KernelContext& context) {
  const std::chrono::duration<double> seconds = std::chrono::system_clock::now().time_since_epoch();
  *context.AllocateOutput(0).mutable_data<double>() = seconds.count();
}

const RegisterOps kOps{
    {.name = "Assert",
     .doc = "Fails unless the condition holds, and then shows the first elements of `data`.",
     .inputs = {{"condition", kBools}, {"data", kValues, kList}},
     .outputs = {},
     .attrs = {&kSummarize},
     .traits = kStateful,
     .infer = InferAssert,
     .kernel = RunAssert},
    CheckNumericsOp("CheckNumerics", "The input, which must be finite.", false),
    CheckNumericsOp("CheckNumericsV2", "CheckNumerics, whose error tells the signs of infinities.",
                    true),
    {.name = "Print",
     .doc = "The input. Also writes up to 64 KiB of `data` to the daemon's standard error.",
     .inputs = {{"input", kValues, kStrided}, {"data", kValues, kList}},
     .attrs = {&kMessage, &kFirstN, &kSummarize},
     .traits = kStateful,
     .infer = LikeFirstInput,
     .kernel = RunPrint},
    {.name = "PrintV2",
     .doc = "Writes up to 64 KiB of a string to the daemon's standard error.",
     .inputs = {{"input", kStrings}},
     .outputs = {},
     .attrs = {&kOutputStream, &kEnd},
     .traits = kStateful,
     .infer = InferPrintString,
     .kernel =
         [](KernelContext& context) {
           WriteToStandardError(context.input(0).scalar<std::string_view>(), context.attr(kEnd));
         }},
    {.name = "Timestamp",
     .doc = "The seconds since 1970 began in UTC.",
     .traits = kStateful,
     .infer = [](InferContext& context) { context.AddOutput(DType::kFloat64, {}); },
     .kernel = RunTimestamp},
};

}  // namespace
}  // namespace graphd::runtime
