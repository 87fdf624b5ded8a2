// Ops that split strings into words, and normalise them.

#include <absl/strings/ascii.h>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/pacer.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/text.h"

namespace graphd::runtime {
namespace {

using std::string_view;

const Attr<int64_t> kMaxSplit{"maxsplit", -1};
const Attr<bool> kSkipEmpty{"skip_empty", true};
const Attr<std::string> kEncoding{"encoding", ""};

constexpr string_view kSpaces = " \t\n\v\f\r";

using Emit = absl::FunctionRef<void(string_view)>;

void InferSplit(InferContext& context) {
  VectorLength(context, 0);
  context.ShapeOfRank(1, 0);
  context.AddOutput(DType::kInt64, {kUnknownDim, 2});
  context.AddOutput(DType::kString, {kUnknownDim});
  context.AddOutput(DType::kInt64, {2});
}

// Makes a sparse matrix with a row of words for each string: it counts them, and then writes them.
void OutputWords(KernelContext& context, absl::FunctionRef<void(string_view, Emit)> split) {
  const auto for_each_word = [&](absl::FunctionRef<void(int64_t, int64_t, string_view)> visit) {
    for (int64_t row = 0; row < context.input(0).size(); ++row) {
      context.workspace().CheckCancelled();
      int64_t column = 0;
      split(context.input(0).data<string_view>()[row],
            [&](string_view word) { visit(row, column++, word); });
    }
  };
  int64_t count = 0;
  int64_t width = 0;
  for_each_word([&](int64_t, int64_t column, string_view) {
    ++count;
    width = std::max(width, column + 1);
  });
  auto* indices = context.AllocateOutput(0, {count, 2}).mutable_data<int64_t>();
  auto* words = context.AllocateOutput(1, {count}).mutable_data<string_view>();
  for_each_word([&](int64_t row, int64_t column, string_view word) {
    *indices++ = row;
    *indices++ = column;
    *words++ = word;
  });
  context.SetOutput(2,
                    Tensor::Of<int64_t>({2}, {context.input(0).size(), width}, context.account()));
}

void SplitAtCharacters(KernelContext& context) {
  std::array<bool, 256> is_delimiter{};
  const auto delimiters = context.input(1).scalar<string_view>();
  for (const unsigned char byte : delimiters) is_delimiter[byte] = true;
  OutputWords(context, [&](string_view text, Emit emit) {
    for (size_t begin = 0, i = 0; !text.empty() && i <= text.size(); ++i) {
      if (delimiters.empty()) {
        if (i < text.size()) emit(text.substr(i, 1));
      } else if (i == text.size() || is_delimiter[static_cast<unsigned char>(text[i])]) {
        if (i > begin || !context.attr(kSkipEmpty)) emit(text.substr(begin, i - begin));
        begin = i + 1;
      }
    }
  });
}

string_view WithoutLeadingSpaces(string_view text) {
  return text.substr(std::min(text.find_first_not_of(kSpaces), text.size()));
}

void SplitAtSeparator(KernelContext& context) {
  const auto separator = context.input(1).scalar<string_view>();
  OutputWords(context, [&](string_view text, Emit emit) {
    for (int64_t splits = 0; splits != context.attr(kMaxSplit); ++splits) {
      if (separator.empty()) {
        text = WithoutLeadingSpaces(text);
        if (text.empty()) return;
        const std::string_view word = text.substr(0, text.find_first_of(kSpaces));
        emit(word);
        text = WithoutLeadingSpaces(text.substr(word.size()));
      } else {
        const size_t end = text.find(separator);
        if (end == text.npos) break;
        emit(text.substr(0, end));
        text.remove_prefix(end + separator.size());
      }
    }
    emit(text);
  });
}

void Strip(KernelContext& context) {
  kernels::Pacer pacer(context.workspace());
  std::ranges::transform(
      context.input(0).values<string_view>(), context.AllocateOutput(0).mutable_data<string_view>(),
      [&](string_view text) {
        pacer.Step(1 + std::ssize(text));
        return WithoutLeadingSpaces(text.substr(0, text.find_last_not_of(kSpaces) + 1));
      });
}

OpDef CaseOp(std::string_view name, std::string_view doc, char (*convert)(unsigned char)) {
  const auto infer = [](InferContext& context) {
    Require(context.attr(kEncoding).empty(), kUnsupported,
            "only ASCII letters change their case; 'encoding' must be empty");
    LikeFirstInput(context);
  };
  const auto kernel = [convert](KernelContext& context) {
    context.SetOutput(
        0, MakeStrings(context.output_shape(0), context.workspace(), [&](int64_t i, Text& text) {
          for (const char byte : context.input(0).data<string_view>()[i]) {
            const char converted = convert(byte);
            text.Append({&converted, 1});
          }
        }));
  };
  return {.name = name,
          .doc = doc,
          .inputs = {{"input", kStrings}},
          .attrs = {&kEncoding},
          .infer = infer,
          .kernel = kernel};
}

const RegisterOps kOps{
    {.name = "StringSplit",
     .doc = "A sparse matrix of the words between any of the delimiter's bytes; without one, of "
            "bytes.",
     .inputs = {{"input", kStrings}, {"delimiter", kStrings}},
     .outputs = {"indices", "values", "shape"},
     .attrs = {&kSkipEmpty},
     .infer = InferSplit,
     .kernel = SplitAtCharacters},
    {.name = "StringSplitV2",
     .doc = "A sparse matrix of the words between separators; without one, between white space.",
     .inputs = {{"input", kStrings}, {"sep", kStrings}},
     .outputs = {"indices", "values", "shape"},
     .attrs = {&kMaxSplit},
     .infer = InferSplit,
     .kernel = SplitAtSeparator},
    {.name = "StringStrip",
     .doc = "Each string without white space at its ends.",
     .inputs = {{"input", kStrings}},
     .infer = LikeFirstInput,
     .kernel = Strip},
    CaseOp("StringLower", "Each string with its ASCII letters in lower case.", absl::ascii_tolower),
    CaseOp("StringUpper", "Each string with its ASCII letters in upper case.", absl::ascii_toupper),
};

}  // namespace
}  // namespace graphd::runtime
