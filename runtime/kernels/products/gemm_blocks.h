#pragma once

#include "runtime/kernels/products/gemm_loops.h"

namespace graphd::kernels {

// The general method: cuts a region of a product into blocks that fit the cache, those into strips
// of a few rows, and those into tiles that fit the registers.
template <class T>
class BlockedProduct {
 public:
  BlockedProduct(const Product<T>& product, const GemmLoops<T>& loops, const Workspace& workspace,
                 RegionCallback finished)
      : product_(product), loops_(loops), workspace_(workspace), finished_(finished) {}

  void Run(const Region& region) const;

 private:
  struct Block;
  struct Panels;
  struct Lookahead;

  void RunPrepacked(const Region& region) const;
  void RunUnpacked(const Region& region) const;
  void RunPacking(const Region& region, bool in_first_strip) const;

  int64_t DepthStep() const;
  int64_t ColumnStep(const Region& region) const;
  Panels Unpacked(const Block& block) const;

  void ForEachBlock(const Region& region, int64_t column_step, int64_t depth_step,
                    absl::FunctionRef<void(const Block&)> visit) const;
  template <class Visitor>
  void ForEachStrip(const Block& block, Visitor visit) const;
  void MultiplyStrip(const Block& strip, const Panels& b, const Lookahead& lookahead,
                     Matrix<T> copy = {}) const;

  const Product<T>& product_;
  const GemmLoops<T>& loops_;
  const Workspace& workspace_;
  const RegionCallback finished_;
};

}  // namespace graphd::kernels
