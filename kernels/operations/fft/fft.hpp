#pragma once

#include <optional>

#include "kernels/operations/fir/taps.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

/// All are periodic.
enum class FftWindow : std::uint8_t { kNone, kHann, kHamming, kBlackman };

struct FftOptions {
  std::size_t size;
  std::size_t hop;  ///< From one transform's start to the next, where they run along time.
  FftWindow window;
  bool inverse;         ///< Divided by the size, as NumPy's.
  bool shift;           ///< fftshift of the output, or with `inverse`, ifftshift of the input.
  bool center = false;  ///< Transform m has its middle at sample `m * hop`, as in torch.stft.
};

/// An output item has the axes of an input item, and then the bins. With `taps` it is a polyphase
/// filter bank.
[[nodiscard]] std::unique_ptr<Operation> make_fft(const FftOptions& options,
                                                  std::optional<Taps> taps);

/// From such items back to samples, as torch.istft.
[[nodiscard]] std::unique_ptr<Operation> make_overlap_add(const FftOptions& options);

/// Along axes of each item instead, as numpy.fft.fftn, or rfftn for real input. Only if it
/// `has_size` is the inverse irfftn.
[[nodiscard]] std::unique_ptr<Operation> make_fft(const FftOptions& options,
                                                  std::vector<std::int64_t> axes, bool has_size);

}  // namespace cudachunk::kernels
