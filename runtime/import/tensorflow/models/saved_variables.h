#pragma once

#include <map>
#include <optional>
#include <string>

#include "runtime/checkpoint/reader.h"
#include "runtime/import/model.h"
#include "runtime/import/tensorflow/models/restore_plan.h"

namespace graphd::runtime::tf_import {

// The values of a SavedModel's variables. A file is asked for once a value needs it.
class SavedVariables {
 public:
  SavedVariables(RestorePlan plan, const FileSource& files, const Intake& intake)
      : plan_(std::move(plan)), files_(files), intake_(intake) {}

  // Fails with kBadFile if the model restores no such variable.
  const Tensor& ValueOf(const std::string& variable, DType dtype);

 private:
  const RestorePlan plan_;
  const FileSource& files_;
  const Intake& intake_;
  std::optional<checkpoint::Reader> reader_;
  std::map<std::string, Tensor> values_;
};

}  // namespace graphd::runtime::tf_import
