// Batch normalisation and its gradient. The statistics are in float32 whatever the images' type.

#include "runtime/ops/nn/checks.h"
#include "runtime/ops/nn/image_layout.h"

namespace graphd::runtime {
namespace {

constexpr TypeSet kStatistics{DType::kFloat32};
constexpr TypeSet kImages = kStatistics | TypeSet{DType::kFloat16, DType::kBFloat16};

const Attr<double> kEpsilon{"epsilon", 1e-4};
const Attr<double> kAverageFactor{"exponential_avg_factor", 1.0};
const Attr<bool> kTraining{"is_training", true};

// The input `x`, with its channels last.
class Batch {
 public:
  Batch(const Expansion& expansion, int x_input)
      : expansion_(expansion),
        builder_(expansion.builder()),
        layout_(expansion.attr(kImageFormat)),
        x_(Image(x_input)) {}

  Value x() const { return x_; }
  Value Image(int input) const {
    return WidenFloat(layout_.ToChannelsLast(expansion_.input(input)));
  }
  Value Vector(int input) const { return WithChannelsOf(OfRank(expansion_.input(input), 1), x_); }
  Value AsOutput(Value image) const {
    return layout_.FromChannelsLast(builder_.Cast(image, expansion_.input(0).dtype()));
  }

  Value ByChannel(std::string_view reduction, Value image) const {
    return builder_.Op(reduction, {image, builder_.Ints(Iota(0, layout_.rank() - 1))});
  }
  Value Pixels() const {
    Value count = DimOf(x_, 0);
    for (int axis = 1; axis + 1 < layout_.rank(); ++axis) count = count * DimOf(x_, axis);
    return builder_.Cast(count, DType::kFloat32);
  }
  Value InverseDeviation(Value variance) const {
    return builder_.Op("Rsqrt", {variance + expansion_.attr(kEpsilon)});
  }

 private:
  const Expansion& expansion_;
  Builder& builder_;
  const ImageLayout layout_;
  const Value x_;
};

enum ForwardInput { kX, kScale, kOffset, kMean, kVariance };

std::vector<Value> NormalizeAsGiven(const Batch& batch) {
  const Value mean = batch.Vector(kMean);
  const Value variance = batch.Vector(kVariance);
  // A product and a sum, which a convolution before them absorbs.
  const Value factor = batch.Vector(kScale) * batch.InverseDeviation(variance);
  const Value y = batch.x() * factor + (batch.Vector(kOffset) - mean * factor);
  return {batch.AsOutput(y), mean, variance, mean, variance};
}

std::vector<Value> NormalizeByBatch(const Batch& batch, double average_factor) {
  Builder& builder = batch.x().builder();
  const Value mean = batch.ByChannel("Mean", batch.x());
  const Value variance =
      batch.ByChannel("Mean", builder.Op("SquaredDifference", {batch.x(), mean}));
  const Value factor = batch.Vector(kScale) * batch.InverseDeviation(variance);
  const Value y = (batch.x() - mean) * factor + batch.Vector(kOffset);
  const Value count = batch.Pixels();
  const Value unbiased =
      variance * (count / builder.Op("Maximum", {count - 1, ScalarLike(count, 1)}));
  const auto running = [&](int input, Value now) {
    if (average_factor == 1) return now;  // The input may then be empty.
    return batch.Vector(input) * (1 - average_factor) + now * average_factor;
  };
  return {batch.AsOutput(y), running(kMean, mean), running(kVariance, unbiased), mean, variance};
}

std::vector<Value> ExpandGradient(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Batch batch(expansion, 1);
  const Value gradient = ShapedLike(batch.Image(0), batch.x());
  const Value mean = batch.Vector(3);
  const Value inverse = batch.InverseDeviation(batch.Vector(4));
  const Value of_offset = batch.ByChannel("Sum", gradient);
  const Value moment = batch.ByChannel("Sum", gradient * (batch.x() - mean));
  // The statistics of an empty batch are NaN, and its gradients zero.
  const Value of_scale = builder.Op(
      "SelectV2", {builder.Op("Equal", {moment, ZeroLike(moment)}), moment, moment * inverse});
  Value through = gradient;
  if (expansion.attr(kTraining)) {
    const Value count = batch.Pixels();
    // Not x - mean again, which would be merged with the above and then be kept in memory.
    through = gradient - of_offset / count + (mean - batch.x()) * (of_scale * inverse / count);
  }
  const Value unused = builder.Constant(Tensor::Zeros(DType::kFloat32, {0}, builder.account()));
  return {batch.AsOutput(through * (batch.Vector(2) * inverse)), of_scale, of_offset, unused,
          unused};
}

OpDef ForwardOp(std::string_view name, bool third_reserve) {
  const auto expand = [third_reserve](Expansion& expansion) {
    const Batch batch(expansion, kX);
    std::vector<Value> outputs = expansion.attr(kTraining)
                                     ? NormalizeByBatch(batch, expansion.attr(kAverageFactor))
                                     : NormalizeAsGiven(batch);
    if (third_reserve) outputs.push_back(ZeroLike(batch.x()));
    return outputs;
  };
  OpDef op{.name = name,
           .doc = "Normalises each channel, by the batch's own statistics if `is_training`.",
           .inputs = {{"x", kImages},
                      {"scale", kStatistics},
                      {"offset", kStatistics},
                      {"mean", kStatistics},
                      {"variance", kStatistics}},
           .outputs = {"y", "batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2"},
           .attrs = {&kEpsilon, &kAverageFactor, &kImageFormat, &kTraining},
           .expand = expand};
  if (third_reserve) op.outputs.emplace_back("reserve_space_3");
  return op;
}

OpDef GradientOp(std::string_view name, bool third_reserve) {
  OpDef op{.name = name,
           .doc = "The gradients of batch normalisation, given the mean and variance that it used.",
           .inputs = {{"y_backprop", kImages, kT},
                      {"x", kImages, kT},
                      {"scale", kStatistics},
                      {"reserve_space_1", kStatistics},
                      {"reserve_space_2", kStatistics}},
           .outputs = {"x_backprop", "scale_backprop", "offset_backprop",
                       third_reserve ? "reserve_space_4" : "reserve_space_3",
                       third_reserve ? "reserve_space_5" : "reserve_space_4"},
           .attrs = {&kEpsilon, &kImageFormat, &kTraining},
           .expand = ExpandGradient};
  if (third_reserve) op.inputs.push_back({"reserve_space_3", kStatistics});
  return op;
}

const RegisterOps kOps{
    ForwardOp("FusedBatchNorm", false),        ForwardOp("FusedBatchNormV2", false),
    ForwardOp("FusedBatchNormV3", true),       GradientOp("FusedBatchNormGrad", false),
    GradientOp("FusedBatchNormGradV2", false), GradientOp("FusedBatchNormGradV3", true),
};

}  // namespace
}  // namespace graphd::runtime
