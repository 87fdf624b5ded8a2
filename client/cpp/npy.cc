#include "graphd/npy.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <string>

namespace graphd {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxHeaderBytes = 1 << 20;
constexpr size_t kHeaderAlignment = 64;

constexpr std::pair<DType, std::string_view> kTypeCodes[] = {
    {DType::kBool, "b1"},    {DType::kInt8, "i1"},    {DType::kInt16, "i2"},
    {DType::kInt32, "i4"},   {DType::kInt64, "i8"},   {DType::kUInt8, "u1"},
    {DType::kUInt16, "u2"},  {DType::kUInt32, "u4"},  {DType::kUInt64, "u8"},
    {DType::kFloat16, "f2"}, {DType::kFloat32, "f4"}, {DType::kFloat64, "f8"}};

struct Header {
  DType dtype;
  Shape shape;
  bool big_endian;
  bool fortran_order;
};

std::string ReadHeaderText(std::istream& file) {
  std::string start(kMagic.size() + 2, '\0');
  file.read(start.data(), std::ssize(start));
  Require(!start.starts_with("PK"), kBadFile, "it is an .npz archive; save one array with np.save");
  Require(start.starts_with(kMagic), kBadFile, "it is not a .npy file");
  const int version = start[kMagic.size()];
  Require(version >= 1 && version <= 3, kBadFile, "its .npy version, {}, is unknown", version);
  uint32_t length = 0;
  file.read(reinterpret_cast<char*>(&length), version == 1 ? 2 : 4);
  std::string text(std::min<size_t>(length, kMaxHeaderBytes), '\0');
  Require(length == text.size() && file.read(text.data(), length), kBadFile,
          "its header is damaged");
  // The header is a Python dict. Without these, it has one spelling.
  std::erase_if(text, [](char c) { return std::strchr(" \t\r\n'\"L", c) != nullptr; });
  return text;
}

std::string_view ValueOf(std::string_view header, std::string_view key, const char* ends) {
  const size_t start = header.find(key);
  Require(start != std::string_view::npos, kBadFile, "its header lacks '{}'", key);
  header.remove_prefix(start + key.size());
  return header.substr(0, header.find_first_of(ends));
}

Shape ParseShape(std::string_view text) {
  Shape shape;
  for (const char* next = text.begin(); next != text.end();) {
    int64_t dim = -1;
    next = std::from_chars(next, text.end(), dim).ptr;
    Require(dim >= 0 && (next == text.end() || *next++ == ','), kBadFile,
            "its shape ({}) is damaged", text);
    shape.push_back(dim);
  }
  return shape;
}

Header ParseHeader(std::string_view text) {
  const std::string_view descr = ValueOf(text, "descr:", ",}");
  const std::string_view code =
      descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  const auto* type =
      std::ranges::find(kTypeCodes, code, &std::pair<DType, std::string_view>::second);
  Require(type != std::end(kTypeCodes), kBadFile,
          "its element type, {}, is not a bool, an integer or a float of up to 64 bits", descr);
  const std::string_view order = ValueOf(text, "fortran_order:", ",}");
  Require(order == "True" || order == "False", kBadFile, "its fortran_order is damaged");
  return {type->first, ParseShape(ValueOf(text, "shape:(", ")")), descr.starts_with('>'),
          order == "True"};
}

Tensor FromFortranOrder(const Tensor& stored) {
  Tensor tensor = Tensor::Allocate(stored.dtype(), stored.shape());
  const auto element = static_cast<int64_t>(SizeOf(stored.dtype()));
  const Dims strides = tensor.strides();
  Dims index(stored.rank());
  for (int64_t from = 0, to = 0; from < stored.size(); ++from) {
    std::memcpy(tensor.mutable_data() + to * element, stored.data() + from * element, element);
    for (int axis = 0; axis < stored.rank(); ++axis) {
      to += strides[axis];
      if (++index[axis] < stored.dim(axis)) break;
      to -= std::exchange(index[axis], 0) * strides[axis];
    }
  }
  return tensor;
}

void RequireWhole(const Header& header, uintmax_t there) {
  const uintmax_t bytes = header.shape.num_elements() * SizeOf(header.dtype);
  Require(there >= bytes, kBadFile,
          "it is cut short: {} of shape {} takes {} bytes, but there are {}", header.dtype,
          header.shape, bytes, there);
}

Tensor Read(std::istream& file, const std::filesystem::path& path) {
  const Header header = ParseHeader(ReadHeaderText(file));
  // Before the memory is taken, except from a pipe, which has no size.
  std::error_code no_size;
  const uintmax_t size = std::filesystem::file_size(path, no_size);
  if (!no_size) RequireWhole(header, size - file.tellg());
  Tensor tensor = Tensor::Allocate(header.dtype, header.shape);
  char* const bytes = tensor.mutable_data<char>();
  file.read(bytes, tensor.bytes());
  RequireWhole(header, file.gcount());
  const auto element = static_cast<int64_t>(SizeOf(header.dtype));
  for (int64_t i = 0; header.big_endian && i < tensor.bytes(); i += element) {
    std::reverse(bytes + i, bytes + i + element);
  }
  if (header.dtype == DType::kBool) {
    std::transform(bytes, bytes + tensor.bytes(), bytes, [](char byte) { return byte != 0; });
  }
  return header.fortran_order ? FromFortranOrder(tensor) : tensor;
}

std::string HeaderFor(const Tensor& tensor) {
  const auto* type =
      std::ranges::find(kTypeCodes, tensor.dtype(), &std::pair<DType, std::string_view>::first);
  Require(type != std::end(kTypeCodes) && tensor.dense(), kUnsupported,
          "a .npy file cannot hold this {} tensor", tensor.dtype());
  std::string dims;
  for (const int64_t dim : tensor.shape()) dims += fmt::format("{}, ", dim);
  std::string text =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({})}}", type->second, dims);
  text.append(kHeaderAlignment - (kMagic.size() + 5 + text.size()) % kHeaderAlignment, ' ');
  text += '\n';
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size()) +
         static_cast<char>(text.size() >> 8) + text;
}

}  // namespace

Tensor ReadNpy(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  Require(file.is_open(), kBadFile, "cannot read {}: {}", path.string(), std::strerror(errno));
  try {
    return Read(file, path);
  } catch (const Error& error) {
    Fail(kBadFile, "cannot read {}: {}", path.string(), error.what());
  }
}

void WriteNpy(const std::filesystem::path& path, const Tensor& tensor) {
  const std::string header = HeaderFor(tensor);
  const std::filesystem::path partial = path.string() + ".partial";
  std::ofstream file(partial, std::ios::binary);
  (file << header).write(tensor.data<char>(), tensor.bytes());
  file.close();
  if (file && std::rename(partial.c_str(), path.c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
  std::remove(partial.c_str());
  Fail(kBadFile, "cannot write {}: {}", path.string(), cause);
}

}  // namespace graphd
