// Ops between numbers and text.

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/pacer.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/text.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kPrecision{"precision", -1};
const Attr<int64_t> kWidth{"width", -1};
const Attr<bool> kScientific{"scientific", false};
const Attr<bool> kShortest{"shortest", false};
const Attr<std::string> kFill{"fill", ""};
const Attr<DType> kOutType{"out_type", DType::kFloat32};
const Attr<std::string> kTemplate{"template", "%s"};
const Attr<std::string> kPlaceholder{"placeholder", "%s"};
const Attr<int64_t> kSummarize{"summarize", 3};

// As printf takes it.
template <class Context>
std::string FormatFor(const Context& context, DType dtype) {
  constexpr int64_t kMostCharacters = 1 << 16;
  const int64_t width = context.attr(kWidth);
  const int64_t precision = context.attr(kPrecision);
  const bool scientific = context.attr(kScientific);
  const bool shortest = context.attr(kShortest);
  const std::string& fill = context.attr(kFill);
  Require(std::max(width, precision) <= kMostCharacters, kBadAttribute,
          "'width' and 'precision' must be at most {}", kMostCharacters);
  Require(fill.size() <= 1 && fill.find_first_not_of(" +-0#") == fill.npos, kBadAttribute,
          "'fill' must be one of \" +-0#\", got '{}'", fill);
  Require(!(scientific && shortest), kBadAttribute,
          "'scientific' and 'shortest' exclude each other");
  Require(kFloats.contains(dtype) || !(scientific || shortest || precision >= 0), kBadAttribute,
          "{} has no precision or notation to choose", dtype);
  if (dtype == DType::kBool) return "%s";
  const std::string format = "%" + fill + (width > 0 ? std::to_string(width) : "");
  if (!kFloats.contains(dtype)) return format + (dtype == DType::kString ? 's' : 'd');
  return format + (precision >= 0 ? "." + std::to_string(precision) : "") +
         (scientific ? 'e'
          : shortest ? 'g'
                     : 'f');
}

void InferAsString(InferContext& context) {
  FormatFor(context, context.dtype(0));
  context.AddOutput(DType::kString, context.shape(0));
}

void RunAsString(KernelContext& context) {
  Tensor x = context.input(0);
  const std::string spelling = FormatFor(context, x.dtype());
  const absl::UntypedFormatSpec format(spelling);
  if (kNumbers.contains(x.dtype()))
    x = kernels::CastTo(kernels::WideType(x.dtype()), x, context.workspace());
  std::string piece;
  Dispatch<float, double, int32_t, int64_t, uint64_t, bool, std::string_view>(
      x.dtype(), [&]<class T>(T) {
        context.SetOutput(
            0, MakeStrings(x.shape(), context.workspace(), [&](int64_t i, Text& text) {
              const T element = x.data<T>()[i];
              if constexpr (std::is_same_v<T, bool>) {
                piece = element ? "true" : "false";
              } else {
                const std::conditional_t<std::is_arithmetic_v<T>, T, std::string> argument(element);
                piece.clear();
                Require(absl::FormatUntyped(&piece, format, {absl::FormatArg(argument)}),
                        kBadAttribute, "cannot format as '{}'", spelling);
              }
              text.Append(piece);
            }));
      });
}

template <class T>
bool Parse(absl::string_view text, T* number) {
  if constexpr (std::is_same_v<T, float>) {
    return absl::SimpleAtof(text, number);
  } else if constexpr (std::is_same_v<T, double>) {
    return absl::SimpleAtod(text, number);
  } else {
    return absl::SimpleAtoi(text, number);
  }
}

void InferToNumber(InferContext& context) {
  constexpr TypeSet kParsed =
      kIndexTypes | TypeSet{DType::kUInt32, DType::kUInt64, DType::kFloat32, DType::kFloat64};
  context.AddOutput(TypeAttr(context, kOutType, kParsed), context.shape(0));
}

void RunToNumber(KernelContext& context) {
  constexpr size_t kMostQuoted = 100;
  Tensor& numbers = context.AllocateOutput(0);
  Dispatch<float, double, int32_t, int64_t, uint32_t, uint64_t>(numbers.dtype(), [&]<class T>(T) {
    T* next = numbers.mutable_data<T>();
    kernels::Pacer pacer(context.workspace());
    for (const std::string_view string : context.input(0).values<std::string_view>()) {
      pacer.Step(1 + std::ssize(string));
      const absl::string_view text(string.data(), string.size());
      if (Parse(text, next++)) continue;
      Fail(kBadValue, "could not correctly convert string: {}",
           absl::CEscape(text.substr(0, kMostQuoted)));
    }
  });
}

// The text around the placeholders.
template <class Context>
std::vector<std::string> SplitTemplate(const Context& context) {
  std::vector<std::string> pieces =
      absl::StrSplit(context.attr(kTemplate), context.attr(kPlaceholder));
  Require(std::ssize(pieces) == context.num_inputs() + 1, kBadAttribute,
          "the template has {} placeholders for {} inputs", pieces.size() - 1,
          context.num_inputs());
  return pieces;
}

void InferFormat(InferContext& context) {
  SplitTemplate(context);
  context.AddOutput(DType::kString, {});
}

void RunFormat(KernelContext& context) {
  const std::vector<std::string> pieces = SplitTemplate(context);
  context.SetOutput(0, MakeStrings({}, context.workspace(), [&](int64_t, Text& text) {
                      for (int i = 0; i < context.num_inputs(); ++i) {
                        text.Append(pieces[i]);
                        AppendEdges(context.input(i), context.attr(kSummarize), text);
                      }
                      text.Append(pieces.back());
                    }));
}

const RegisterOps kOps{
    {.name = "AsString",
     .doc = "Each element as text, as printf would write it.",
     .inputs = {{"input", kValues}},
     .attrs = {&kPrecision, &kScientific, &kShortest, &kWidth, &kFill},
     .infer = InferAsString,
     .kernel = RunAsString},
    {.name = "StringToNumber",
     .doc = "The number that each string spells.",
     .inputs = {{"string_tensor", kStrings}},
     .attrs = {&kOutType},
     .infer = InferToNumber,
     .kernel = RunToNumber},
    {.name = "StringFormat",
     .doc = "The template with a tensor in each placeholder, showing the ends of each axis.",
     .inputs = {{"inputs", kValues, kList}},
     .attrs = {&kTemplate, &kPlaceholder, &kSummarize},
     .infer = InferFormat,
     .kernel = RunFormat},
};

}  // namespace
}  // namespace graphd::runtime
