#pragma once

#include <string_view>
#include "runtime/core/tensor.h"
#include "runtime/kernels/pacer.h"

namespace graphd::runtime {

// Text that grows, in memory that is charged to the workspace's account.
class Text {
 public:
  explicit Text(const kernels::Workspace& workspace) : workspace_(workspace) {}

  void Append(std::string_view piece);
  // Until the next Append.
  std::string_view view() const {
    return {size_ > 0 ? room_.data<char>() : "", static_cast<size_t>(size_)};
  }
  const kernels::Workspace& workspace() const { return workspace_; }

 private:
  const kernels::Workspace& workspace_;
  Tensor room_;
  int64_t size_ = 0;
  kernels::Pacer pacer_{workspace_};
};

// A string tensor whose element i is what `write(i, text)` appends.
Tensor MakeStrings(const Shape& shape, const kernels::Workspace& workspace,
                   absl::FunctionRef<void(int64_t, Text&)> write);

// A dense tensor as TensorFlow's messages show it: "[1 2][3...]..." for a limit of 3 elements. A
// negative limit is none.
void AppendFirstElements(const Tensor& tensor, int64_t limit, Text& text);
// The same as NumPy lays it out, with `limit` entries at either end of each axis.
void AppendEdges(const Tensor& tensor, int64_t limit, Text& text);

}  // namespace graphd::runtime
