#pragma once

#include "kernels/layout.hpp"
#include "kernels/operations/items.hpp"
#include "kernels/operations/tensor/fit.hpp"
#include "kernels/operations/tensor/resizing.hpp"

namespace cudachunk::kernels {

struct TensorOptions {
  /// Whether `type`, `scale` and `means` are those that suit frames of 8 bits.
  [[nodiscard]] bool expects_bytes() const;

  SampleType type;  ///< A real one.
  bool channels_first = true;
  float scale = 0;           ///< 0 maps white to 1 for floats and to 255 for uint8, and else is 1.
  std::vector<float> means;  ///< None, one for all channels, or one for each; as is the next.
  std::vector<float> deviations;
  int channels = 0;          ///< 0 is as many as those list, else the next.
  int default_channels = 0;  ///< 0 is all of the frame's.
  bool bgr = false;
  int width = 0;  ///< 0 keeps the frame's, as for the next.
  int height = 0;
  Fit fit = Fit::kStretch;
  double kept = 1;  ///< For Fit::kCrop.
  float fill = 0;   ///< For Fit::kPad, out of 255.
  Filter filter = Filter::kAntialias;
  bool rotates = false;  ///< Whether a picture's orientation counts.
};

/// Makes tensors of the frames of one format, whose strides and visible parts may differ.
class FrameConverter {
 public:
  /// @throws UserError if the options do not suit the format.
  FrameConverter(const TensorOptions& options, const Layout& format);

  [[nodiscard]] const Layout& output() const noexcept { return output_; }

  /// @throws InputError if the visible part is none of the frame, as does enqueue().
  [[nodiscard]] Fitting fitting(const Picture& picture) const;

  /// A kernel's first launch may otherwise wait for other streams.
  static void load(Stream& stream);
  void enqueue(Stream& stream, const Items& frame, std::uint8_t* to) const;

 private:
  [[nodiscard]] Picture as_used(Picture picture) const;

  TensorOptions options_;
  int width_;  // Of the tensor, as is the next.
  int height_;
  StoredPixels pixels_;  // Without its addresses, as is the next.
  Normalisation normalisation_;
  Layout output_;
};

}  // namespace cudachunk::kernels
