#pragma once

#include "runtime/core/tensor.h"
#include "tensorflow/saved.pb.h"

// A GraphDef or a SavedModel, binary or text, in a uint8 vector.
namespace graphd::runtime::tf_import {

// Judges by how the file starts.
bool IsModelFile(const Tensor& file);

struct ModelFile {
  // Fails with kBadFile.
  explicit ModelFile(const Tensor& file);

  bool is_saved_model = false;
  // A SavedModel's graph for serving. Of a GraphDef there is only `graph_def`.
  tensorflow::MetaGraphDef meta_graph;
};

}  // namespace graphd::runtime::tf_import
