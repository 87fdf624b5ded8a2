#pragma once

#include <filesystem>

#include "runtime/core/tensor.h"

namespace graphd {

// NumPy's .npy files of numbers and bools, in either storage order and byte order.
// Fails with kBadFile, naming the file and the cause.
Tensor ReadNpy(const std::filesystem::path& path);

// Replaces the file only once the new one is whole. NumPy has no bfloat16.
void WriteNpy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace graphd
