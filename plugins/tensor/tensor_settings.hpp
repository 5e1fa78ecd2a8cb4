#pragma once

#include <string>
#include <vector>

#include "kernels/tensor/normalise.hpp"
#include "plugins/core/format.hpp"
#include "plugins/core/property.hpp"

namespace cudachunk {

enum class TensorLayout : std::uint8_t { kNchw, kNhwc };

[[nodiscard]] GType enum_type(TensorLayout);

/// The members throw SettingsError.
struct TensorSettings {
  [[nodiscard]] static std::vector<Property<TensorSettings>> properties();

  /// All that can be checked without caps.
  void check() const;
  /// The kernel's job for such frames, without its addresses.
  [[nodiscard]] kernels::Normalisation job_for(const GstVideoInfo& video) const;
  /// Of a full batch.
  [[nodiscard]] TensorFormat format_of(const kernels::Normalisation& job) const;

  TensorLayout layout = TensorLayout::kNchw;
  std::string type = "float32";
  double scale = 0;
  std::string mean;
  std::string deviation;
  int channels = 0;
  int batch = 1;
};

}  // namespace cudachunk
