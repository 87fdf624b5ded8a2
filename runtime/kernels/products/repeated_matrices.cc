#include "runtime/kernels/products/repeated_matrices.h"

#include <algorithm>

#include "runtime/kernels/movement/copy.h"

namespace graphd::kernels {

std::optional<Tensor> RepeatedMatrices::Of(const Tensor& source, const Shape& shape,
                                           const Account& account) {
  if (source.dense() || source.rank() < 3 || shape.rank() < 3 ||
      !std::equal(shape.end() - 2, shape.end(), source.shape().end() - 2)) {
    return std::nullopt;
  }
  const Dims strides = source.strides();
  if (std::count(strides.begin(), strides.end() - 2, 0) == 0) return std::nullopt;
  return Tensor::FromBuffer(source.dtype(), shape,
                            std::make_shared<RepeatedMatrices>(source, account));
}

const RepeatedMatrices* RepeatedMatrices::Behind(const Tensor& view) {
  const auto* buffer = dynamic_cast<const RepeatedMatrices*>(view.buffer().get());
  if (buffer == nullptr || view.dtype() != buffer->source_.dtype()) return nullptr;
  const int64_t rows = buffer->rows_;
  const int64_t columns = buffer->columns_;
  const Dims strides = view.strides();
  for (int axis = 0; axis < view.rank() - 2; ++axis) {
    if (view.dim(axis) > 1 && strides[axis] % (rows * columns) != 0) return nullptr;
  }
  const bool whole = view.offset() % (rows * columns * SizeOf(view.dtype())) == 0 &&
                     (buffer->IsUpright(view) || HasMatrices(view, {columns, rows}, {1, columns}));
  return whole ? buffer : nullptr;
}

RepeatedMatrices::RepeatedMatrices(Tensor source, Account account)
    : Buffer(source.bytes()),
      source_(std::move(source)),
      rows_(source_.dim(source_.rank() - 2)),
      columns_(source_.dim(source_.rank() - 1)),
      matrices_(source_, source_.shape()),
      payer_(std::move(account)) {}

bool RepeatedMatrices::HasMatrices(const Tensor& view, std::array<int64_t, 2> dims,
                                   std::array<int64_t, 2> strides) {
  const Dims actual = view.strides();
  const auto fits = [&](int i) {
    const int axis = view.rank() - 2 + i;
    return view.dim(axis) == dims[i] && (dims[i] == 1 || actual[axis] == strides[i]);
  };
  return fits(0) && fits(1);
}

std::byte* RepeatedMatrices::Locate() const {
  const std::lock_guard lock(mutex_);
  if (!copies_) copies_ = Clone(source_, Workspace(payer_));
  data_.store(copies_.mutable_data(), std::memory_order_release);
  return copies_.mutable_data();
}

}  // namespace graphd::kernels
