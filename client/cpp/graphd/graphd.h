#pragma once

// The C++ client of graphd. Every failure is a graphd::Error. For Eigen, add <graphd/eigen.h>.

#include "graphd/npy.h"
#include "graphd/session.h"
