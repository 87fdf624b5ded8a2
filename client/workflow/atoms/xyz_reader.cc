#include <algorithm>
#include <cmath>

#include "client/workflow/atoms/xyz.h"
#include "client/workflow/atoms/xyz_header.h"
#include "client/workflow/base/text.h"
#include "runtime/core/error.h"

namespace graphd::workflow {
namespace {

using Row = std::span<const std::string_view>;

// Null if there is none of these names.
const Property* FindProperty(const XyzColumns& columns,
                             std::initializer_list<std::string_view> names,
                             std::initializer_list<size_t> counts) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(columns.properties, name, &Property::name);
    if (found == columns.properties.end()) continue;
    Require(std::ranges::count(counts, found->count) > 0, kBadFile,
            "the property '{}' must have {}, got {}", name, Counted(*counts.begin(), "column"),
            found->count);
    return &*found;
  }
  return nullptr;
}

// The properties that mean something here.
struct Layout {
  explicit Layout(const XyzColumns& columns)
      : species(FindProperty(columns, {"species", "element", "symbols"}, {1})),
        atomic_number(FindProperty(columns, {"z", "numbers"}, {1})),
        position(FindProperty(columns, {"pos", "positions"}, {3})),
        momentum(FindProperty(columns, {"momenta"}, {3})),
        force(FindProperty(columns, {"forces", "force"}, {3})),
        mass(FindProperty(columns, {"masses"}, {1})),
        mobility(FindProperty(columns, {"move_mask"}, {1, 3})) {
    if (species == nullptr) species = FindProperty(columns, {"type"}, {1});
    Require(position != nullptr && (species != nullptr || atomic_number != nullptr), kBadFile,
            "Properties must have 'species' and 'pos'");
  }

  const Property* species;
  const Property* atomic_number;
  const Property* position;
  const Property* momentum;
  const Property* force;
  const Property* mass;
  const Property* mobility;
};

Vector3 VectorOf(Row row, const Property& property) {
  return {XyzNumber(row[property.first]), XyzNumber(row[property.first + 1]),
          XyzNumber(row[property.first + 2])};
}

// Zero if the word is no such number.
int64_t CountOf(std::string_view word) {
  const double number = ParseNumber(word).value_or(0);
  return number >= 1 && number <= INT32_MAX && number == std::trunc(number) ? std::lround(number)
                                                                            : 0;
}

class Reader {
 public:
  Reader(std::string_view text, std::span<const Element* const> numbered)
      : rest_(text), numbered_(numbered) {}

  int64_t line() const { return line_; }

  std::vector<Structure> ReadAll() {
    std::vector<Structure> frames;
    while (!rest_.empty()) {
      const std::string_view text = NextLine();
      const std::vector<std::string_view> words =
          Words(text, " \t\x1a");  // With DOS's end of file.
      if (words.empty()) continue;
      const int64_t atoms = CountOf(words[0]);
      Require(atoms > 0 && (words.size() == 1 || (words.size() < 4 && !ParseNumber(words[1]))),
              kBadFile, "a frame starts with its number of atoms, got '{}'{}", text.substr(0, 80),
              frames.empty() ? "" : "; has the frame before more atoms than it says?");
      frames.push_back(ReadFrame(atoms));
    }
    Require(!frames.empty(), kBadFile, "the file has no structure");
    return frames;
  }

 private:
  std::string_view NextLine() {
    const std::string_view text = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(text.size() + 1, rest_.size()));
    ++line_;
    return text;
  }

  Structure ReadFrame(int64_t atoms) {
    Structure frame;
    const XyzColumns columns = ReadXyzHeader(NextLine(), frame);
    const Layout layout(columns);
    while (std::ssize(frame.elements) < atoms) {
      Require(!rest_.empty(), kBadFile, "the file ends after {} of the frame's {} atoms",
              frame.size(), atoms);
      const std::vector<std::string_view> row = Words(NextLine());
      if (row.empty()) continue;
      Require(columns.declared ? row.size() == columns.total() : row.size() >= columns.total(),
              kBadFile, "atom {} of {} must have {} columns, got {}", frame.size() + 1, atoms,
              columns.total(), row.size());
      AddAtom(row, layout, frame);
    }
    return frame;
  }

  void AddAtom(Row row, const Layout& layout, Structure& frame) const {
    frame.elements.push_back(ElementOf(row, layout));
    frame.positions.push_back(VectorOf(row, *layout.position));
    if (layout.momentum != nullptr) frame.momenta.push_back(VectorOf(row, *layout.momentum));
    if (layout.force != nullptr) frame.forces.push_back(VectorOf(row, *layout.force));
    if (layout.mass != nullptr) {
      frame.masses.push_back(XyzNumber(row[layout.mass->first]));
      Require(frame.masses.back() > 0, kBadFile, "a mass must be above zero");
    }
    if (const Property* mask = layout.mobility) {
      Vector3& mobility = frame.mobility.emplace_back();
      for (size_t i = 0; i < 3; ++i)
        mobility[i] = XyzFlag(row[mask->first + i % mask->count]) ? 1 : 0;
    }
  }

  const Element* ElementOf(Row row, const Layout& layout) const {
    const bool by_number = layout.atomic_number != nullptr;
    const std::string_view word = row[(by_number ? layout.atomic_number : layout.species)->first];
    if (const Element* element = by_number ? FindElement(CountOf(word)) : FindElement(word)) {
      return element;
    }
    const int64_t type = by_number ? 0 : CountOf(word);
    Require(type > 0, kBadFile, "'{}' is not an element", word);
    Require(type <= std::ssize(numbered_), kBadFile,
            "the species is the number {}; give the elements of 1, 2... as read_stru's 'type_list'",
            word);
    return numbered_[type - 1];
  }

  std::string_view rest_;
  const std::span<const Element* const> numbered_;
  int64_t line_ = 0;
};

}  // namespace

std::vector<Structure> ReadXyz(const fs::path& path, std::span<const Element* const> numbered) {
  const std::string text = ReadText(path);
  Reader reader(text, numbered);
  try {
    return reader.ReadAll();
  } catch (const Error& error) {
    throw error.Within(fmt::format("{}:{}", path.string(), std::max<int64_t>(reader.line(), 1)));
  }
}

}  // namespace graphd::workflow
