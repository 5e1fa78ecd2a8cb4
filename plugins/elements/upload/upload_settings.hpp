// cudaupload's properties and their limits.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/runtime/block_pool.hpp"
#include "plugins/format/format.hpp"
#include "plugins/gobject/property.hpp"
#include "plugins/memory/device_choice.hpp"

namespace cudachunk {

struct UploadSettings {
  [[nodiscard]] static Properties<UploadSettings> properties();

  /// @throws SettingsError unless `depth` chunks of `bytes` fit the device.
  void check_fits(std::size_t bytes, const Device& device) const;

  /// `chunk-size` in whole units of `format`, and at least one.
  [[nodiscard]] std::size_t chunk_bytes(const Format& format) const;

  int device_index = -1;
  BackendChoice backend = default_backend();
  std::string type;
  std::string dims;
  double rate = 0;
  std::uint64_t chunk_size = std::uint64_t{4} << 20;
  std::uint64_t max_delay = GST_MSECOND;
  int depth = kDefaultDepth;
  bool qos = false;
};

}  // namespace cudachunk
