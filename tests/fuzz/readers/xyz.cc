// Whatever is read must also survive being written and read again.

#include "client/workflow/atoms/xyz.h"

#include <tuple>

#include "tests/fuzz/support/findings.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace graphd;
  using workflow::Structure;
  const fuzz::HangWatch watch;
  const workflow::Element* const numbered[] = {workflow::FindElement("Ar")};
  std::vector<Structure> frames;
  fuzz::Attempt([&] { frames = ReadXyz(fuzz::ScratchFile("in.xyz", {data, size}), numbered); });
  for (const Structure& frame : frames) {
    const auto parts = [](const Structure& s) {
      return std::tie(s.elements, s.positions, s.cell, s.periodic, s.masses, s.momenta, s.forces,
                      s.mobility, s.info);
    };
    FormatXyz(frame);
    const std::string text = FormatXyz(frame, workflow::Digits::kExact);
    const std::vector<Structure> copy = workflow::ReadXyz(fuzz::ScratchFile("out.xyz", text));
    if (copy.size() != 1 || parts(copy[0]) != parts(frame)) fuzz::Found("the copy differs");
  }
  return 0;
}
