#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "runtime/graph/node.h"
#include "runtime/kernels/windows/convolution.h"

namespace graphd::runtime {

// What a node of the op _FusedConvolution does besides the convolution of its attributes.
struct FusedConvolution : Resource {
  // See kernels::Finish.
  struct Ending {
    Tensor scale;
    Tensor shift;
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
    kernels::Activation activation = {};

    kernels::ConvolutionSteps Steps() const {
      return {&scale, &shift, nullptr, low, high, activation};
    }
  };

  // The attributes of another node's window.
  struct Sliding {
    std::vector<int64_t> strides;
    std::vector<int64_t> dilations;
    std::string padding;
    std::vector<int64_t> explicit_paddings;
  };

  // A convolution whose channels are known to fit its input and the next layer.
  struct Layer {
    Tensor filter;
    Sliding sliding;
    Ending ending;
  };

  struct MaxPool {
    Shape sizes;
    Sliding sliding;
    bool ceil_mode;
  };

  static const FusedConvolution& In(const Tensor& attr) {
    return static_cast<const FusedConvolution&>(*attr.resource());
  }
  static const FusedConvolution& Of(const Node& node) {
    return In(std::get<Tensor>(node.AttrNamed("fused")));
  }

  std::vector<Layer> earlier;  // What the node's input goes through first.
  Ending ending;
  std::optional<MaxPool> pool;  // What its result goes through last, if there is no residual.
  bool channels_last = false;   // The result and the residual are [batch, positions..., channels].
};

}  // namespace graphd::runtime
