#include "runtime/kernels/products/packed_weights.h"

#include <cstring>
#include <map>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/products/gemm_blocks.h"
#include "runtime/kernels/products/matrix_batch.h"

namespace graphd::kernels {
namespace {

// Smaller and narrower matrices go faster by plain loops and dot products.
constexpr int64_t kSmallestPackedBytes = 512;
constexpr int64_t kFewestPackedColumns = 9;
// A table that other ops read too, such as tied embeddings, is multiplied as it lies if it is
// large.
constexpr int64_t kLargestHeldTwiceBytes = 8 << 20;

template <class T>
Product<T> ProductWith(const T* b, int64_t depth, int64_t columns) {
  return {.rows = 1, .depth = depth, .columns = columns, .a = {}, .b = {b, columns}, .c = {}};
}

template <class T>
int64_t PackedSize(int64_t depth, int64_t columns) {
  return Gemm<T>::PackedBytes(ProductWith<T>(nullptr, depth, columns)) / sizeof(T);
}

template <class T>
DerivedForm::Undo Unpacker(int64_t depth, int64_t columns) {
  return [depth, columns](const Buffer& form, Tensor& dense) {
    const T* packed = form.as<T>();
    for (int64_t i = 0; i < dense.size(); i += depth * columns) {
      Gemm<T>::UnpackB(packed, depth, columns, dense.mutable_data<T>() + i);
      packed += PackedSize<T>(depth, columns);
    }
  };
}

std::string KeyOf(const Tensor& view, Dims recipe) {
  const Dims strides = view.strides();
  recipe.insert(recipe.end(), view.shape().begin(), view.shape().end());
  recipe.insert(recipe.end(), strides.begin(), strides.end());
  recipe.insert(recipe.end(), {view.offset(), static_cast<int>(view.dtype()), -view.rank()});
  return {reinterpret_cast<const char*>(recipe.data()), recipe.size() * sizeof(int64_t)};
}

// Given that the view is as large as its buffer.
bool SeesEveryElement(const Tensor& view) {
  std::map<int64_t, int64_t> dims_by_stride;
  const Dims strides = view.strides();
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.dim(axis) > 1) dims_by_stride[std::abs(strides[axis])] = view.dim(axis);
  }
  int64_t covered = 1;
  for (const auto& [stride, dim] : dims_by_stride) covered *= stride == covered ? dim : 1;
  return covered == view.size();
}

// `fill` gets the view with its own strides.
const Buffer& Keep(const Tensor& view, const std::string& key, int64_t bytes,
                   absl::FunctionRef<void(const Tensor&, Buffer&)> fill, DerivedForm::Undo undo) {
  using Memory = ConstantBuffer::Memory;
  const ConstantBuffer& constant = ConstantBuffer::Of(view);
  if (const Buffer* form = constant.FindForm(key)) return *form;
  ConstantBuffer::Undo restore;
  if (undo && SeesEveryElement(view)) {
    restore = [layout = view.Over(nullptr), undo](const Buffer& form, const Memory& elements) {
      Tensor target = layout.Over(elements);
      if (target.dense()) return undo(form, target);
      Tensor dense = Tensor::Allocate(target.dtype(), target.shape(), elements->account());
      undo(form, dense);
      Copy(dense, target, Workspace(elements->account()));
    };
  }
  return constant.Derive(
      key, bytes, [&](const Memory& elements, Buffer& form) { fill(view.Over(elements), form); },
      std::move(restore));
}

}  // namespace

DerivedForm::DerivedForm(const Tensor& view, Dims recipe, int64_t bytes, Fill fill,
                         const Workspace& workspace, Undo undo) {
  const auto make = [&](const Tensor& source, Buffer& form) {
    fill(Dense(source, workspace), form);
  };
  // A window that moves from run to run would leave ever more forms behind.
  if (IsKept(view)) {
    form_ = &Keep(view, KeyOf(view, std::move(recipe)), bytes, make, std::move(undo));
  } else {
    form_ = &owned_.emplace(bytes, workspace.account());
    make(view, *owned_);
  }
}

DerivedForm::DerivedForm(const Tensor& view, const Workspace& workspace)
    : DerivedForm(
          view, {}, view.bytes(),
          [](const Tensor& dense, Buffer& form) {
            std::memcpy(form.data(), dense.data(), dense.bytes());
          },
          workspace,
          [](const Buffer& form, Tensor& dense) {
            std::memcpy(dense.mutable_data(), form.data(), dense.bytes());
          }) {}

template <class T>
const T* PackedConstant(const Tensor& b, const Workspace& workspace) {
  if (!DerivedForm::IsKept(b) || b.bytes() < kSmallestPackedBytes) return nullptr;
  Product<T> product = ProductWith<T>(nullptr, b.dim(b.rank() - 2), b.dim(b.rank() - 1));
  if (product.columns < kFewestPackedColumns) return nullptr;
  const std::string key = KeyOf(b, {Gemm<T>::PanelWidth()});
  const ConstantBuffer& constant = ConstantBuffer::Of(b);
  if (constant.read_in_place() && b.bytes() > kLargestHeldTwiceBytes && !constant.FindForm(key)) {
    return nullptr;
  }
  const auto pack = [&](const Tensor& source, Buffer& form) {
    product.b = MatrixBatch(source, source.shape()).At<T>(0);
    Gemm<T>::PackB(product, form.as<T>(), workspace);
  };
  return Keep(b, key, Gemm<T>::PackedBytes(product), pack,
              Unpacker<T>(product.depth, product.columns))
      .template as<T>();
}

template <class T>
PackedMatrices<T>::PackedMatrices(const Tensor& view, int64_t depth, int64_t columns,
                                  const Workspace& workspace)
    : depth_(depth),
      columns_(columns),
      packed_size_(PackedSize<T>(depth, columns)),
      form_(
          view, {depth, columns, Gemm<T>::PanelWidth()},
          view.size() / (depth * columns) * packed_size_ * sizeof(T),
          [&](const Tensor& dense, Buffer& form) { Pack(dense, form.as<T>(), workspace); },
          workspace, Unpacker<T>(depth, columns)) {}

template <class T>
void PackedMatrices<T>::Pack(const Tensor& dense, T* packed, const Workspace& workspace) const {
  for (int64_t i = 0; i < dense.size(); i += depth_ * columns_, packed += packed_size_) {
    workspace.CheckCancelled();
    Gemm<T>::PackB(ProductWith(dense.data<T>() + i, depth_, columns_), packed, workspace);
  }
}

template <class T>
void PackedMatrices<T>::Multiply(Matrix<const T> a, int64_t index, Matrix<T> c,
                                 const Region& region, const Workspace& workspace) const {
  const Product<T> product{.rows = region.row + region.rows,
                           .depth = depth_,
                           .columns = columns_,
                           .a = a,
                           .b = {},
                           .c = c,
                           .packed_b = form_.as<T>() + index * packed_size_};
  BlockedProduct<T>(product, BestGemmLoops<T>(), workspace, std::nullopt).Run(region);
}

template const float* PackedConstant(const Tensor&, const Workspace&);
template const double* PackedConstant(const Tensor&, const Workspace&);
template const uint32_t* PackedConstant(const Tensor&, const Workspace&);
template const uint64_t* PackedConstant(const Tensor&, const Workspace&);
template class PackedMatrices<float>;
template class PackedMatrices<double>;

}  // namespace graphd::kernels
