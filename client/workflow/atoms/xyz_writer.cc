#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "client/workflow/atoms/xyz.h"

namespace graphd::workflow {
namespace {

void AppendNumber(std::string& text, double number, Digits digits) {
  constexpr ptrdiff_t kWidth = 18;
  char buffer[400];
  char* const end =
      digits == Digits::kExact
          ? std::to_chars(buffer, std::end(buffer), number).ptr
          : std::to_chars(buffer, std::end(buffer), number, std::chars_format::fixed, 12).ptr;
  text.append(std::max<ptrdiff_t>(kWidth - (end - buffer), 1), ' ').append(buffer, end);
}

std::string Quoted(const std::string& text) {
  if (!text.empty() && text.find_first_of(" \t\"'\\=[]{}") == std::string::npos) return text;
  return '"' + absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}) + '"';
}

// One column serves unless an atom is frozen in some directions only.
size_t MobilityColumns(const Structure& structure) {
  const auto partly = [](const Vector3& m) { return m[0] != m[1] || m[0] != m[2]; };
  return structure.mobility.empty() ? 0 : std::ranges::any_of(structure.mobility, partly) ? 3 : 1;
}

char Flag(bool value) { return value ? 'T' : 'F'; }

std::string Header(const Structure& structure, size_t mobility_columns) {
  std::string line;
  if (structure.cell != Matrix3{}) line = "Lattice=\"" + FormatMatrix(structure.cell) + "\" ";
  line += "Properties=species:S:1:pos:R:3";
  if (!structure.momenta.empty()) line += ":momenta:R:3";
  if (!structure.forces.empty()) line += ":forces:R:3";
  if (!structure.masses.empty()) line += ":masses:R:1";
  if (mobility_columns > 0) line += fmt::format(":move_mask:L:{}", mobility_columns);
  for (const auto& [key, value] : structure.info) line += ' ' + Quoted(key) + '=' + Quoted(value);
  const auto& [a, b, c] = structure.periodic;
  return fmt::format("{}\n{} pbc=\"{} {} {}\"\n", structure.size(), line, Flag(a), Flag(b),
                     Flag(c));
}

}  // namespace

std::string FormatXyz(const Structure& structure, Digits digits) {
  const size_t mobility_columns = MobilityColumns(structure);
  std::string text = Header(structure, mobility_columns);
  for (size_t atom = 0; atom < structure.size(); ++atom) {
    text += fmt::format("{:2}", structure.elements[atom]->symbol);
    for (const auto* vectors : {&structure.positions, &structure.momenta, &structure.forces}) {
      if (vectors->empty()) continue;
      for (const double number : (*vectors)[atom]) AppendNumber(text, number, digits);
    }
    if (!structure.masses.empty()) AppendNumber(text, structure.masses[atom], digits);
    for (size_t i = 0; i < mobility_columns; ++i)
      text += {' ', Flag(structure.mobility[atom][i] != 0)};
    text += '\n';
  }
  return text;
}

std::string FormatMatrix(const Matrix3& matrix) {
  std::string text;
  for (const Vector3& row : matrix) text += fmt::format(" {:#} {:#} {:#}", row[0], row[1], row[2]);
  return text.substr(1);
}

}  // namespace graphd::workflow
