#pragma once

#include <memory>

#include "kernels/fft/transforms.hpp"
#include "kernels/series/series.hpp"

namespace cudachunk::kernels {

/// All are periodic.
enum class FftWindow : std::uint8_t { kNone, kHann, kHamming, kBlackman };

struct FftPlan {
  TransformShape shape;
  FftWindow window = FftWindow::kNone;
  /// With 0, each item holds the whole input of its transforms, and the cadence is 1 to 1.
  /// Otherwise they run along time, with this step and the span `shape.size`.
  std::size_t hop = 0;
};

/// An output item is [channel][bin]. Inverse transforms are divided by their size, as NumPy's.
[[nodiscard]] std::unique_ptr<SeriesOperation> make_fft(const FftPlan& plan,
                                                        const std::shared_ptr<Device>& device,
                                                        Stream& stream);

}  // namespace cudachunk::kernels
