#include "runtime/kernels/products/packed_weights.h"

#include <cstring>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/products/gemm_blocks.h"

namespace graphd::kernels {
namespace {

template <class T>
Product<T> ProductWith(const T* b, int64_t depth, int64_t columns) {
  return {.rows = 1, .depth = depth, .columns = columns, .a = {}, .b = {b, columns}, .c = {}};
}

}  // namespace

DerivedForm::DerivedForm(const Tensor& view, Dims recipe, int64_t bytes, Fill fill,
                         const Workspace& workspace) {
  const auto make = [&](Buffer& form) { fill(Dense(view, workspace), form); };
  const Buffer& source = *view.buffer();
  // A window that moves from run to run would leave ever more forms behind.
  if (!IsKept(view)) {
    form_ = &owned_.emplace(bytes, workspace.account());
    make(*owned_);
    return;
  }
  const Dims strides = view.strides();
  recipe.insert(recipe.end(), view.shape().begin(), view.shape().end());
  recipe.insert(recipe.end(), strides.begin(), strides.end());
  recipe.insert(recipe.end(), {view.data() - source.data(), -view.rank()});
  const std::string_view key(reinterpret_cast<const char*>(recipe.data()),
                             recipe.size() * sizeof(int64_t));
  form_ = &source.Derive(key, bytes, make);
}

DerivedForm::DerivedForm(const Tensor& view, const Workspace& workspace)
    : DerivedForm(
          view, {}, view.bytes(),
          [](const Tensor& dense, Buffer& form) {
            std::memcpy(form.data(), dense.data(), dense.bytes());
          },
          workspace) {}

template <class T>
PackedMatrices<T>::PackedMatrices(const Tensor& view,
                                  Tensor (*transform)(const Tensor&, const Workspace&),
                                  int64_t count, int64_t depth, int64_t columns,
                                  const Workspace& workspace)
    : depth_(depth),
      columns_(columns),
      packed_size_(Gemm<T>::PackedBytes(ProductWith<T>(nullptr, depth, columns)) / sizeof(T)),
      form_(
          view, {count, depth, columns, Gemm<T>::PanelWidth()}, count * packed_size_ * sizeof(T),
          [&](const Tensor& dense, Buffer& form) {
            Pack(transform ? transform(dense, workspace) : dense, form.as<T>(), workspace);
          },
          workspace) {}

template <class T>
void PackedMatrices<T>::Pack(const Tensor& dense, T* packed, const Workspace& workspace) const {
  for (int64_t i = 0; i < dense.size(); i += depth_ * columns_, packed += packed_size_) {
    workspace.CheckCancelled();
    Gemm<T>::PackB(ProductWith(dense.data<T>() + i, depth_, columns_), packed, workspace);
  }
}

template <class T>
void PackedMatrices<T>::Multiply(Matrix<const T> a, int64_t index, Matrix<T> c,
                                 const Region& region, const Workspace& workspace,
                                 RegionCallback finished, bool accumulate) const {
  const Product<T> product{.rows = region.row + region.rows,
                           .depth = depth_,
                           .columns = columns_,
                           .a = a,
                           .b = {},
                           .c = c,
                           .accumulate = accumulate,
                           .packed_b = form_.as<T>() + index * packed_size_};
  BlockedProduct<T>(product, BestGemmLoops<T>(), workspace, finished).Run(region);
}

template class PackedMatrices<float>;
template class PackedMatrices<double>;

}  // namespace graphd::kernels
