#pragma once

#include "runtime/plan/plan.h"

namespace graphd::runtime {

// Fills Plan::products and Step::product, by which concurrent runs share their reading of weights.
void ListProducts(Plan& plan);

}  // namespace graphd::runtime
