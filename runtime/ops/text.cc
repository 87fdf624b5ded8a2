#include "runtime/ops/text.h"

#include <absl/strings/escaping.h>
#include <cstdlib>
#include <limits>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/pacer.h"

namespace graphd::runtime {
namespace {

// With the digits that the type always keeps, or else with all that it needs.
template <class T>
std::string FormatFloat(T number) {
  if (number != number) return "nan";
  const std::string brief = fmt::format("{:.{}g}", number, std::numeric_limits<T>::digits10);
  if (static_cast<T>(std::strtod(brief.c_str(), nullptr)) == number) return brief;
  return fmt::format("{:.{}g}", number, std::numeric_limits<T>::max_digits10);
}

class Printer {
 public:
  Printer(const Tensor& tensor, int64_t limit, Text& text)
      : tensor_(kFloats.contains(tensor.dtype())
                    ? kernels::CastTo(kernels::WideType(tensor.dtype()), tensor, text.workspace())
                    : tensor),
        strides_(tensor.strides()),
        limit_(limit < 0 ? kMaxElements : std::min(limit, kMaxElements)),
        text_(text) {}

  void First(int axis, int64_t offset) {
    if (axis == tensor_.rank()) return Element(offset, "");
    const bool innermost = axis == tensor_.rank() - 1;
    for (int64_t i = 0; i < tensor_.dim(axis); ++i, offset += strides_[axis]) {
      if (offset >= limit_) return text_.Append(innermost || axis == 0 ? "..." : "");
      text_.Append(innermost ? (i > 0 ? " " : "") : "[");
      First(axis + 1, offset);
      if (!innermost) text_.Append("]");
    }
    if (axis == 0 && !innermost && tensor_.size() > limit_) text_.Append("...");
  }

  void Edges(int axis, int64_t offset) {
    if (axis == tensor_.rank()) return Element(offset, "\"");
    const int64_t dim = tensor_.dim(axis);
    const int inner = tensor_.rank() - axis - 1;
    const std::string gap = std::string(inner, '\n') + std::string(inner > 0 ? axis + 1 : 1, ' ');
    text_.Append("[");
    for (int64_t i = 0; i < dim; ++i) {
      if (i > 0) text_.Append(gap);
      if (i == limit_ && dim > 2 * limit_) {
        text_.Append("...");
        i = dim - limit_ - 1;
      } else {
        Edges(axis + 1, offset + i * strides_[axis]);
      }
    }
    text_.Append("]");
  }

 private:
  void Element(int64_t index, std::string_view quote) {
    if (tensor_.dtype() == DType::kString) {
      const std::string_view string = tensor_.data<std::string_view>()[index];
      text_.Append(quote);
      text_.Append(absl::Utf8SafeCEscape({string.data(), string.size()}));
      return text_.Append(quote);
    }
    DispatchArithmetic(tensor_.dtype(), [&]<class T>(T) {
      if constexpr (std::is_floating_point_v<T>) {
        text_.Append(FormatFloat(tensor_.data<T>()[index]));
      } else {
        text_.Append(std::to_string(tensor_.data<T>()[index]));
      }
    });
  }

  const Tensor tensor_;
  const Dims strides_;
  const int64_t limit_;
  Text& text_;
};

}  // namespace

void Text::Append(std::string_view piece) {
  pacer_.Step(1 + std::ssize(piece));
  if (piece.empty()) return;
  const int64_t needed = size_ + std::ssize(piece);
  if (needed > room_.size()) {
    Tensor larger =
        Tensor::Allocate(DType::kUInt8, {needed + needed / 2 + 256}, workspace_.account());
    kernels::ForEachStretch(size_, workspace_, [&](int64_t begin, int64_t end) {
      view().copy(larger.mutable_data<char>() + begin, end - begin, begin);
    });
    room_ = std::move(larger);
  }
  std::ranges::copy(piece, room_.mutable_data<char>() + std::exchange(size_, needed));
}

Tensor MakeStrings(const Shape& shape, const kernels::Workspace& workspace,
                   absl::FunctionRef<void(int64_t, Text&)> write) {
  Tensor ends = Tensor::Allocate(DType::kInt64, shape, workspace.account());
  Text text(workspace);
  kernels::Pacer pacer(workspace);
  for (int64_t i = 0; i < ends.size(); ++i) {
    pacer.Step();
    write(i, text);
    ends.mutable_data<int64_t>()[i] = std::ssize(text.view());
  }
  Tensor views = Tensor::Allocate(DType::kString, shape, workspace.account());
  for (int64_t i = 0, begin = 0; i < ends.size(); begin = ends.data<int64_t>()[i++]) {
    pacer.Step();
    views.mutable_data<std::string_view>()[i] =
        text.view().substr(begin, ends.data<int64_t>()[i] - begin);
  }
  return kernels::OwningStrings(views, workspace);
}

void AppendFirstElements(const Tensor& tensor, int64_t limit, Text& text) {
  if (tensor.size() > 0) Printer(tensor, limit, text).First(0, 0);
}

void AppendEdges(const Tensor& tensor, int64_t limit, Text& text) {
  if (tensor.size() == 0) return text.Append("[]");
  Printer(tensor, limit, text).Edges(0, 0);
}

}  // namespace graphd::runtime
