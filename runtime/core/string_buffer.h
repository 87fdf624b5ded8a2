#pragma once

#include "runtime/core/buffer.h"

namespace graphd {

// Of a string tensor that holds its characters: the views, then what they point to.
struct StringBuffer : Buffer {
  using Buffer::Buffer;
};

}  // namespace graphd
