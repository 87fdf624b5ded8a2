// Whatever is read must also survive being written and read again.

#include "graphd/npy.h"

#include "tests/fuzz/support/findings.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace graphd;
  const fuzz::HangWatch watch;
  Tensor tensor;
  if (!fuzz::Attempt([&] { tensor = ReadNpy(fuzz::ScratchFile("in.npy", {data, size})); }))
    return 0;
  const std::filesystem::path copy = fuzz::ScratchFolder() / "out.npy";
  WriteNpy(copy, tensor);
  if (!Identical(tensor, ReadNpy(copy))) fuzz::Found("the copy differs");
  std::filesystem::remove(copy);
  return 0;
}
