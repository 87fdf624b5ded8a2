#pragma once

#include <span>

#include "client/workflow/atoms/structure.h"
#include "client/workflow/base/files.h"

// Plain and extended XYZ.
namespace graphd::workflow {

// Fails with the line and the cause. `numbered` has the elements of the types 1, 2..., for a file
// whose species are numbers.
std::vector<Structure> ReadXyz(const fs::path& path, std::span<const Element* const> numbered = {});

enum class Digits { kTwelveDecimals, kExact };

std::string FormatXyz(const Structure& structure, Digits digits = Digits::kTwelveDecimals);
// Row by row, for a value of `info`.
std::string FormatMatrix(const Matrix3& matrix);

}  // namespace graphd::workflow
