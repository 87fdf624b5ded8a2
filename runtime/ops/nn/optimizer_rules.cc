#include "runtime/ops/nn/optimizer_rules.h"

#include <algorithm>

#include "runtime/graph/kernel_context.h"
#include "runtime/graph/variable.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/training/update.h"
#include "runtime/ops/indexing.h"

namespace graphd::runtime {
namespace {

using kernels::kMaxUpdatedTensors;
using kernels::UpdateRule;
using kernels::UpdateSettings;
using State = std::span<Tensor* const>;

// Every update is atomic.
const Attr<bool> kUseLocking{"use_locking", false};

int FirstInput(const Optimizer& optimizer) { return static_cast<int>(optimizer.variables.size()); }

// Negative if there is none.
int InputWith(UpdateInput::Role role, const Optimizer& optimizer) {
  const auto found = std::ranges::find(optimizer.inputs, role, &UpdateInput::role);
  if (found == optimizer.inputs.end()) return -1;
  return FirstInput(optimizer) + static_cast<int>(found - optimizer.inputs.begin());
}

void Infer(const Optimizer& optimizer, InferContext& context) {
  int index = FirstInput(optimizer);
  for (const UpdateInput& input : optimizer.inputs) {
    if (input.role == UpdateInput::kSetting) context.ShapeOfRank(index, 0);
    if (input.role == UpdateInput::kIndices) context.ShapeOfRank(index, 1);
    ++index;
  }
}

double NumberIn(const Tensor& scalar, const kernels::Workspace& workspace) {
  if (scalar.dtype() == DType::kFloat32) return *scalar.data<float>();
  return *kernels::CastTo(DType::kFloat64, scalar, workspace).data<double>();
}

void CheckRanges(const UpdateSettings& settings) {
  Require(settings.rate > 0 || (settings.rate == 0 && settings.linear_has_rate), kBadValue,
          "'lr' must be positive, got {}", settings.rate);
  Require(settings.l1 >= 0 && settings.l2 >= 0 && settings.l2_shrinkage >= 0, kBadValue,
          "a regularisation strength cannot be negative");
  Require(settings.rate_power <= 0, kBadValue, "'lr_power' cannot be positive, got {}",
          settings.rate_power);
}

UpdateSettings SettingsOf(const Optimizer& optimizer, const KernelContext& context) {
  UpdateSettings settings;
  int index = FirstInput(optimizer);
  for (const UpdateInput& input : optimizer.inputs) {
    const Tensor& tensor = context.input(index++);
    if (input.setting != nullptr) settings.*input.setting = NumberIn(tensor, context.workspace());
  }
  const auto read = [&](const Attr<bool>& option, bool& setting) {
    if (optimizer.option == &option) setting = context.attr(option);
  };
  read(kUseNesterov, settings.nesterov);
  read(kUpdateSlots, settings.update_slots);
  read(kMultiplyLinearByRate, settings.linear_has_rate);
  if (optimizer.rule == UpdateRule::kFtrl || optimizer.rule == UpdateRule::kProximalAdagrad) {
    CheckRanges(settings);
  }
  return settings;
}

// Holds the variables in the first inputs all at once. Taking them in the order of their addresses
// keeps two updates from waiting for each other.
class JointUpdate {
 public:
  JointUpdate(const KernelContext& context, int count) : context_(context), count_(count) {
    for (int i = 0; i < count; ++i) order_.emplace_back(&Variable::In(context.input(i)), i);
    std::ranges::sort(order_);
    Require(std::ranges::adjacent_find(order_, {}, &Place::first) == order_.end(), kBadRequest,
            "the weights and their slots must be different variables");
  }

  void Run(absl::FunctionRef<void(State)> update, int held = 0) {
    if (held == count_) return update(std::span(values_).first(count_));
    order_[held].first->Update(context_.workspace(), [&](Tensor& value, const kernels::Workspace&) {
      values_[order_[held].second] = &value;
      Run(update, held + 1);
    });
  }

 private:
  using Place = std::pair<Variable*, int>;

  const KernelContext& context_;
  const int count_;
  absl::InlinedVector<Place, kMaxUpdatedTensors> order_;
  std::array<Tensor*, kMaxUpdatedTensors> values_{};
};

void CheckState(const Optimizer& optimizer, State state, DType dtype) {
  for (size_t i = 0; i < state.size(); ++i) {
    Require(state[i]->dtype() == dtype, kTypeMismatch, "'{}' holds {}, not {}",
            optimizer.variables[i], state[i]->dtype(), dtype);
    Require(state[i]->shape() == state[0]->shape(), kShapeMismatch,
            "'var' and '{}' do not have the same shape: {} and {}", optimizer.variables[i],
            state[0]->shape(), state[i]->shape());
  }
}

void Apply(const Optimizer& optimizer, KernelContext& context) {
  const UpdateSettings settings = SettingsOf(optimizer, context);
  const Tensor& gradient = context.input(InputWith(UpdateInput::kGradient, optimizer));
  const int indices_input = InputWith(UpdateInput::kIndices, optimizer);
  const kernels::Workspace workspace = context.workspace().Uncancellable();
  JointUpdate(context, FirstInput(optimizer)).Run([&](State state) {
    CheckState(optimizer, state, gradient.dtype());
    const Shape& shape = state[0]->shape();
    const kernels::Update update{optimizer.rule, settings, state, gradient};
    if (indices_input < 0) {
      Require(gradient.shape() == shape, kShapeMismatch,
              "'var' and its gradient do not have the same shape: {} and {}", shape,
              gradient.shape());
      return update.Apply(workspace);
    }
    const Tensor& indices = context.input(indices_input);
    CheckUpdates(GatheredShape(shape, indices.shape(), 0, 0), gradient.shape());
    const int64_t limits[] = {shape[0]};
    update.ApplyToRows({indices, indices.size(), limits, kernels::BadIndex::kFail, workspace},
                       workspace);
  });
}

Arg ArgFor(const UpdateInput& input) {
  if (input.role == UpdateInput::kIndices) return {input.name, kIndexTypes};
  if (input.setting == &UpdateSettings::step) return {input.name, {DType::kInt64}};
  return {input.name, kFloats, kT};
}

OpDef OptimizerOp(std::string_view name, std::string_view doc, const Optimizer& optimizer) {
  OpDef op{.name = name,
           .doc = doc,
           .outputs = {},
           .attrs = {&kUseLocking},
           .traits = kStateful,
           .infer = [optimizer](InferContext& context) { Infer(optimizer, context); },
           .kernel = [optimizer](KernelContext& context) { Apply(optimizer, context); }};
  for (const std::string_view variable : optimizer.variables) {
    op.inputs.push_back({variable, kResources});
  }
  for (const UpdateInput& input : optimizer.inputs) op.inputs.push_back(ArgFor(input));
  if (optimizer.option != nullptr) op.attrs.push_back(optimizer.option);
  return op;
}

}  // namespace

OpDef DenseOptimizerOp(std::string_view name, std::string_view doc, Optimizer optimizer) {
  std::erase_if(optimizer.inputs,
                [](const UpdateInput& input) { return input.role == UpdateInput::kIndices; });
  return OptimizerOp(name, doc, optimizer);
}

OpDef SparseOptimizerOp(std::string_view name, const Optimizer& optimizer) {
  return OptimizerOp(name, "The step of the dense op, on each of the rows at `indices` in turn.",
                     optimizer);
}

}  // namespace graphd::runtime
