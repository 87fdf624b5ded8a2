#include "runtime/import/tensorflow/models/saved_variables.h"

namespace graphd::runtime::tf_import {
namespace {

constexpr char kPrefix[] = "variables/variables";

class FileInMemory : public checkpoint::Source {
 public:
  explicit FileInMemory(Tensor bytes) : bytes_(std::move(bytes)) {}

  int64_t size() const override { return bytes_.size(); }
  void Read(int64_t offset, std::span<char> bytes) const override {
    std::copy_n(bytes_.data<char>() + offset, bytes.size(), bytes.data());
  }

 private:
  const Tensor bytes_;
};

}  // namespace

const Tensor& SavedVariables::ValueOf(const std::string& variable, DType dtype) {
  if (const auto known = values_.find(variable); known != values_.end()) return known->second;
  const auto item = plan_.find(variable);
  Require(item != plan_.end(), kBadFile,
          "the model has no value for variable '{}'; freeze the graph, or save the variable with "
          "it as a SavedModel",
          variable);
  if (!reader_) {
    const auto open = [this](const std::string& path) {
      return std::make_unique<FileInMemory>(files_(path));
    };
    reader_.emplace(kPrefix, open, intake_.workspace);
  }
  return values_[variable] = intake_.constants.Intern(
             reader_->Read(item->second.name, item->second.slice_spec, dtype));
}

}  // namespace graphd::runtime::tf_import
