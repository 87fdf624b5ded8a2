#include "client/workflow/dynamics/checkpoint.h"

#include "client/workflow/store/record.h"

namespace graphd::workflow {
namespace {

std::string HeaderFor(std::string_view contents) {
  return fmt::format("graphd checkpoint, format {}, SHA-256 {}\n", kFormatVersion,
                     Digest(contents));
}

}  // namespace

void WriteCheckpoint(const fs::path& folder, const State<Tensor>& state) {
  std::string contents;
  for (const auto& entry : state) contents.append(entry.second.data<char>(), entry.second.bytes());
  WriteFile(CheckpointPath(folder), HeaderFor(contents) + contents);
}

std::optional<State<Tensor>> ReadCheckpoint(const fs::path& folder, State<Tensor> like) {
  if (!fs::exists(CheckpointPath(folder))) return std::nullopt;
  const std::string file = ReadBytes(CheckpointPath(folder));
  const std::string_view contents = std::string_view(file).substr(file.find('\n') + 1);
  if (!file.starts_with(HeaderFor(contents))) return std::nullopt;
  std::span rest = std::as_bytes(std::span(contents));
  for (auto& [name, value] : like) {
    if (std::ssize(rest) < value.bytes()) return std::nullopt;
    value = Tensor::FromBytes(value.dtype(), value.shape(), rest.first(value.bytes()));
    rest = rest.subspan(value.bytes());
  }
  return rest.empty() ? std::optional(like) : std::nullopt;
}

fs::path CheckpointPath(const fs::path& folder) { return folder / "checkpoint.bin"; }

}  // namespace graphd::workflow
