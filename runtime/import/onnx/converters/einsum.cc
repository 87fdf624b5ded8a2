// Einsum, as transposes, sums and batched matrix products.

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <set>

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

// A character for each axis: a letter, or for an axis under "..." its distance from the last such.
using Labels = std::string;

struct Term {
  Value value;
  Labels labels;
};

bool Has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

Labels Filter(Labels labels, const Labels& others, bool in_others) {
  std::erase_if(labels, [&](char label) { return Has(others, label) != in_others; });
  return labels;
}
Labels Common(const Labels& a, const Labels& b) { return Filter(a, b, true); }
Labels Without(const Labels& a, const Labels& b) { return Filter(a, b, false); }

int CountLetters(const std::string& text) {
  return static_cast<int>(std::ranges::count_if(text, absl::ascii_isalpha));
}

Labels ParseLabels(const std::string& text, int ellipsis_rank) {
  Labels labels = text;
  if (const size_t ellipsis = text.find("..."); ellipsis != std::string::npos) {
    labels.erase(ellipsis, 3);
    for (int i = 0; i < ellipsis_rank; ++i) labels.insert(ellipsis, 1, static_cast<char>(i));
  }
  const int others = static_cast<int>(text.size()) - CountLetters(text);
  Require(others == (text.find("...") != std::string::npos ? 3 : 0), kBadFile,
          "a term of the equation has more than letters and one ellipsis");
  return labels;
}

// Without "->", the result has the letters that occur once, in order.
std::string ImpliedResult(const std::string& operands) {
  std::string result = "...";
  for (const char label : std::set(operands.begin(), operands.end())) {
    if (absl::ascii_isalpha(label) && std::ranges::count(operands, label) == 1) result += label;
  }
  return result;
}

std::vector<int64_t> AxesOf(const Term& term, const Labels& labels) {
  std::vector<int64_t> axes;
  for (const char label : labels) axes.push_back(static_cast<int64_t>(term.labels.find(label)));
  return axes;
}

Term SumAllBut(const Term& term, const Labels& kept) {
  const std::vector<int64_t> axes = AxesOf(term, Without(term.labels, kept));
  if (axes.empty()) return term;
  Builder& builder = term.value.builder();
  return {builder.Op("Sum", {term.value, builder.Ints(axes)}), Common(term.labels, kept)};
}

// Keeps only the diagonal of axes that have one label.
Term WithoutRepeats(Term term) {
  for (int64_t axis = std::ssize(term.labels) - 1; axis > 0; --axis) {
    const auto first = static_cast<int64_t>(term.labels.find(term.labels[axis]));
    if (first == axis) continue;
    const Value on_diagonal =
        Apply("Equal", {Coordinates(term.value, first), Coordinates(term.value, axis)});
    const Value masked = Select(on_diagonal, term.value, ZeroLike(term.value));
    term.value = Apply("Sum", {masked, masked.builder().Int(axis)});
    term.labels.erase(axis, 1);
  }
  return term;
}

Value AsMatrices(const Term& term, const Labels& batch, const Labels& rows, const Labels& columns) {
  const Value ordered = Transpose(term.value, AxesOf(term, batch + rows + columns));
  if (rows.size() == 1 && columns.size() == 1) return ordered;
  std::vector<int64_t> ends = Iota(1, std::ssize(batch) + 1);
  ends.insert(ends.end(), {std::ssize(batch) + std::ssize(rows), std::ssize(term.labels)});
  return MergeAxes(ordered, ends);
}

// Multiplies two terms, and sums over the labels that are not `kept`.
Term Contract(Term a, Term b, const Labels& kept) {
  a = SumAllBut(a, b.labels + kept);
  b = SumAllBut(b, a.labels + kept);
  const Labels shared = Common(a.labels, b.labels);
  const Labels batch = Common(shared, kept);
  const Labels inner = Without(shared, kept);
  const Labels rows = Without(a.labels, shared);
  const Labels columns = Without(b.labels, shared);
  Builder& builder = a.value.builder();
  Value product = builder.Op(
      "BatchMatMulV2", {AsMatrices(a, batch, rows, inner), AsMatrices(b, batch, inner, columns)});
  if (rows.size() != 1 || columns.size() != 1) {
    const Value shape = builder.Op(
        "ConcatV2", {DimsOf(product, Iota(0, std::ssize(batch))), DimsOf(a.value, AxesOf(a, rows)),
                     DimsOf(b.value, AxesOf(b, columns)), builder.Int(0)});
    product = builder.Op("Reshape", {product, shape});
  }
  return {product, batch + rows + columns};
}

Values Einsum(OnnxNode& node) {
  const std::vector<std::string> sides =
      absl::StrSplit(absl::StrReplaceAll(node.String("equation"), {{" ", ""}}), "->");
  const std::vector<std::string> operands = absl::StrSplit(sides[0], ',');
  const Values inputs = node.inputs();
  Require(sides.size() <= 2 && operands.size() == inputs.size(), kBadFile,
          "the equation does not fit {} inputs", inputs.size());
  std::vector<Term> terms;
  Labels later;  // Of the terms that are still to be multiplied.
  int ellipsis_rank = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int unnamed = RankOf(inputs[i]) - CountLetters(operands[i]);
    ellipsis_rank = std::max(ellipsis_rank, unnamed);
    terms.push_back({inputs[i], ParseLabels(operands[i], unnamed)});
    Require(std::ssize(terms[i].labels) == RankOf(inputs[i]), kBadFile,
            "the equation does not fit input {}, of shape {}", i, inputs[i].shape());
    terms[i] = WithoutRepeats(terms[i]);
    later += terms[i].labels;
  }
  const Labels result =
      ParseLabels(sides.size() == 2 ? sides[1] : ImpliedResult(sides[0]), ellipsis_rank);
  Require(Without(result, later).empty(), kBadFile, "the result has a label that no input has");
  Require(std::set(result.begin(), result.end()).size() == result.size(), kBadFile,
          "the result repeats a label");

  std::optional<Term> product;
  for (const Term& term : terms) {
    later.erase(0, term.labels.size());
    product = product ? Contract(*product, term, result + later) : term;
  }
  const Term total = SumAllBut(*product, result);
  return {Transpose(total.value, AxesOf(total, result))};
}

}  // namespace

std::vector<Converter> EinsumConverters() { return {{"Einsum", Einsum}}; }

}  // namespace graphd::runtime::onnx_import
