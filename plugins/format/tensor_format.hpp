#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/layout.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// The most bytes in one item, tensor or frame.
inline constexpr std::size_t kMostItemBytes = std::size_t{1} << 40;
inline constexpr std::size_t kMostDims = 32;

/// What `tensor/strided` and `other/tensors` caps say.
struct TensorFormat {
  /// @throws FormatError unless the caps are complete, supported and within the limits above.
  [[nodiscard]] static TensorFormat from_caps(const GstStructure& structure);

  /// As `tensor/strided`, in system memory.
  [[nodiscard]] CapsPtr to_caps() const;

  /// @throws FormatError beyond kMostItemBytes or kMostDims.
  [[nodiscard]] std::size_t item_bytes() const;

  /// Of a batch: a stream of its frames.
  [[nodiscard]] TensorFormat frames() const;

  SampleType type = SampleType::kFloat32;
  std::vector<int> item_dims;  ///< Outermost first; empty for single samples.
  bool is_stream = true;       ///< A run of items; otherwise each buffer is exactly one.
  double rate = 0;             ///< Items in a second; 0 if nobody knows.
  bool batched = false;        ///< As in Layout, as are the next.
  bool per_item = false;
  Spectrum spectrum;
};

/// Reads a property `type`. Empty if it is unset.
/// @throws SettingsError
[[nodiscard]] std::optional<SampleType> type_setting(const std::string& text);

/// The same, for bytes that may be big-endian.
[[nodiscard]] std::optional<StoredType> stored_type_setting(const std::string& text);

/// Reads a shape written as "2048,2048" or "2048x2048".
/// @throws SettingsError
[[nodiscard]] std::vector<int> parse_dims(std::string_view text);

[[nodiscard]] std::string dims_to_string(const std::vector<int>& dims);

}  // namespace cudachunk
