#pragma once

#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/fft/fft.hpp"
#include "kernels/operations/fft/framing.hpp"
#include "kernels/operations/fft/transforms.hpp"

namespace cudachunk::kernels {

/// Transforms of one shape along the items of a window, with their weights and their shift.
class Transformer {
 public:
  /// Of `options`, it takes `window` and `shift`.
  Transformer(const Setup& setup, TransformShape shape, const FftOptions& options);

  [[nodiscard]] const TransformShape& shape() const noexcept { return shape_; }

  /// Writes [frame][channel][bin]. The frames start at item `first`, and are `hop` apart.
  void run(Stream& stream, const Window& from, std::int64_t first, std::size_t hop,
           std::size_t frames, float* out);
  /// The same for frames that must be gathered, however they lie.
  void run(Stream& stream, const Frames& from, std::size_t frames, float* out);

  /// For a caller that gathers and weights the input of `count` transforms by itself: where to put
  /// that, and then the rest.
  [[nodiscard]] Floats room_for(Stream& stream, std::size_t count);
  void transform(Stream& stream, const float* in, std::size_t count, float* out);

 private:
  TransformShape shape_;
  TransformShape computed_;
  bool is_weighted_;
  bool shift_;
  std::unique_ptr<Transforms> transforms_;
  Workspace weight_space_;
  const float* weights_;
  Workspace frames_;
  Workspace whole_;  // Results that are still to be cut or shifted.
};

/// `size` weights, over `divisor`.
[[nodiscard]] std::vector<float> weights_of(FftWindow window, std::size_t size, double divisor = 1);

/// The transform of `size` for such input. `last` is the length of the axis that it may lie along.
/// @throws UserError if the options do not suit it.
[[nodiscard]] TransformShape choose_shape(const FftOptions& options, std::size_t size,
                                          std::size_t last, bool complex);

}  // namespace cudachunk::kernels
