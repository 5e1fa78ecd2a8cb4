#pragma once

#include <optional>

#include "kernels/operations/fir/taps.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

enum class FirMethod : std::uint8_t { kAuto, kDirect, kFft };

/// FirMethod::kAuto is direct up to this many taps for each item that it keeps.
inline constexpr std::size_t kMostDirectProducts = 256;

/// How long a pipeline lets a filter wait for the rest of a block.
struct Patience {
  std::optional<double> seconds;  ///< Empty if any time will do.
  /// The source does not say that it is live, but someone may wait for each result.
  bool may_be_awaited = false;
};

struct FirOptions {
  std::optional<Taps> taps;
  double lowpass;  ///< Without taps: the cutoff in Hz of a filter of `length`.
  std::size_t length;
  std::size_t decimation;
  FirMethod method;
  std::function<Patience()> patience;
};

[[nodiscard]] std::unique_ptr<Operation> make_fir(FirOptions options);

}  // namespace cudachunk::kernels
