#pragma once

#include <span>

#include "runtime/core/tensor.h"
#include "runtime/kernels/windows/window.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// A batch of images in which every window has all its taps, at the same offsets from its start.
// Where there is no padding this is the input itself. Otherwise it exists only a band at a time:
// the stretch that some adjacent output pixels read, copied among zeros.
class PaddedImage {
 public:
  // `input` is shaped [batch, positions..., channels], and may have any strides.
  PaddedImage(const Tensor& input, const Window& window, const Workspace& workspace);

  // How many output pixels a band should serve at least, to pay for its overlap with the next.
  int64_t LeastBandPixels() const;
  // Makes bands large enough for these output pixels. It comes before the calls below.
  void Admit(Interval pixels);
  int64_t BandBytes() const;

  // For each group of channels, tap and channel of the group in turn; in elements.
  void FindOffsets(int64_t groups, int64_t* offsets) const;

  // Returns where the window of the first pixel starts.
  const std::byte* FillBand(Interval pixels, std::byte* band) const;
  // How far the windows of the pixels from `first` on start behind that of `origin`, in elements.
  void FindStarts(int64_t origin, int64_t first, std::span<int64_t> starts) const;

 private:
  struct Axis : WindowAxis {
    // Windows that leave gaps lie side by side instead, each with its own copy of its taps.
    bool unfolded;
    int64_t extent;       // With the padding.
    int64_t source_step;  // From one position of the input to the next, in elements.
    int64_t window_step;
    int64_t tap_step;

    // The position of the input that a padded one shows, or -1.
    int64_t Source(int64_t position) const;
  };

  int64_t StartOf(int64_t pixel) const;
  int64_t Reach() const;
  void FillLine(int64_t line, Interval positions, std::byte* to) const;

  Tensor input_;
  std::array<Axis, kWindowAxes> axes_;
  bool copies_ = false;
  int64_t element_bytes_;
  int64_t channels_;
  int64_t planes_;  // The channels, if each has a plane to itself; or one.
  int64_t source_image_step_;
  int64_t source_channel_step_;
  int64_t image_step_;
  int64_t band_plane_size_ = 0;
};

}  // namespace graphd::kernels
