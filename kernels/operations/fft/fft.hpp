#pragma once

#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

/// All are periodic.
enum class FftWindow : std::uint8_t { kNone, kHann, kHamming, kBlackman };

struct FftOptions {
  std::size_t size;
  std::size_t hop;  ///< From one transform's start to the next, where they run along time.
  FftWindow window;
  bool inverse;  ///< Divided by the size, as NumPy's.
};

/// An output item has the axes of an input item, and then the bins.
[[nodiscard]] std::unique_ptr<Operation> make_fft(const FftOptions& options);

}  // namespace cudachunk::kernels
