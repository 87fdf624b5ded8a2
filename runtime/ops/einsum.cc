// Einsum, as transposes, sums and batched matrix products.

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <set>

#include "runtime/graph/infer_context.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

const Attr<std::string> kEquation{"equation"};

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
  Require(others == (text.find("...") != std::string::npos ? 3 : 0), kBadAttribute,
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
    term.value = EnsureDim(term.value, axis, DimOf(term.value, first));
    std::vector<int64_t> order = Iota(0, std::ssize(term.labels));
    std::erase_if(order, [&](int64_t other) { return other == first || other == axis; });
    order.insert(order.end(), {first, axis});
    const Value diagonal = Apply("MatrixDiagPart", {Transpose(term.value, order)});
    term.labels.erase(axis, 1);
    order = Iota(0, std::ssize(term.labels) - 1);
    order.insert(order.begin() + first, std::ssize(order));
    term.value = Transpose(diagonal, order);
  }
  return term;
}

Labels WithoutRepeats(const Labels& labels) {
  Labels distinct;
  for (const char label : labels) {
    if (!Has(distinct, label)) distinct += label;
  }
  return distinct;
}

// The reverse, which gradients need: an axis whose label repeats becomes a diagonal among zeros.
Value OntoDiagonals(const Term& term, const Labels& labels) {
  Value value = term.value;
  for (int64_t axis = 1; axis < std::ssize(labels); ++axis) {
    const auto first = static_cast<int64_t>(labels.find(labels[axis]));
    if (first == axis) continue;
    value = ExpandDims(value, axis);
    const Value positions = Positions(DimOf(value, first));
    const Value on_diagonal = Apply("Equal", {AlongAxis(positions, first, RankOf(value)),
                                              AlongAxis(positions, axis, RankOf(value))});
    value = Select(on_diagonal, value, ZeroLike(value));
  }
  return value;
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
  // Once they are merged, the product can check only their total size.
  for (const char label : inner.size() > 1 ? inner : "") {
    b.value = EnsureDim(b.value, b.labels.find(label), DimOf(a.value, a.labels.find(label)));
  }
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

// Needs the ranks of the inputs.
std::vector<Value> Einsum(Expansion& expansion) {
  const std::vector<std::string> sides =
      absl::StrSplit(absl::StrReplaceAll(expansion.attr(kEquation), {{" ", ""}}), "->");
  const std::vector<std::string> operands = absl::StrSplit(sides[0], ',');
  const std::vector<Value> inputs = InputsOf(expansion);
  Require(sides.size() <= 2 && operands.size() == inputs.size(), kBadAttribute,
          "the equation does not fit {} inputs", inputs.size());
  std::vector<Term> terms;
  Labels later;  // Of the terms that are still to be multiplied.
  int ellipsis_rank = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int unnamed = RankOf(inputs[i]) - CountLetters(operands[i]);
    ellipsis_rank = std::max(ellipsis_rank, unnamed);
    terms.push_back({inputs[i], ParseLabels(operands[i], unnamed)});
    Require(std::ssize(terms[i].labels) == RankOf(inputs[i]), kBadAttribute,
            "the equation does not fit input {}, of shape {}", i, inputs[i].shape());
    terms[i] = WithoutRepeats(terms[i]);
    later += terms[i].labels;
  }
  const Labels spelled =
      ParseLabels(sides.size() == 2 ? sides[1] : ImpliedResult(sides[0]), ellipsis_rank);
  Require(spelled.size() <= kMaxRank, kBadAttribute, "the result has {} axes", spelled.size());
  const Labels result = WithoutRepeats(spelled);
  Require(Without(result, later).empty(), kBadAttribute,
          "the result has a label that no input has");

  std::optional<Term> product;
  for (const Term& term : terms) {
    later.erase(0, term.labels.size());
    product = product ? Contract(*product, term, result + later) : term;
  }
  const Term total = SumAllBut(*product, result);
  return {OntoDiagonals({Transpose(total.value, AxesOf(total, result)), result}, spelled)};
}

std::vector<Value> ExpandEinsum(Expansion& expansion) {
  const std::vector<Value> inputs = InputsOf(expansion);
  if (std::ranges::all_of(inputs, [](Value input) { return input.shape().has_rank(); }))
    return Einsum(expansion);
  return {Apply("_Einsum", inputs, {{"equation", expansion.attr(kEquation)}})};
}

const RegisterOps kOps{
    {.name = "Einsum",
     .doc = "Products and sums over the axes that an equation such as \"ij,jk->ik\" labels.",
     .inputs = {{"inputs", kNumbers, kT | kList}},
     .attrs = {&kEquation},
     .expand = ExpandEinsum},
    {.name = "_Einsum",
     .doc = "Einsum, for inputs whose ranks are known only when it runs.",
     .inputs = {{"first", kNumbers, kT}, {"others", kNumbers, kT | kList}},
     .attrs = {&kEquation},
     .infer = [](InferContext& rule) { rule.AddOutput(rule.dtype(0), Shape::UnknownRank()); },
     .kernel = Eagerly(Einsum)},
};

}  // namespace
}  // namespace graphd::runtime
