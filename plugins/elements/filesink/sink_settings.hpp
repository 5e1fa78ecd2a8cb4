#pragma once

#include "kernels/formats/store/chunk_sink.hpp"
#include "plugins/gobject/property.hpp"

namespace cudachunk {

struct FileSinkSettings {
  using Self = FileSinkSettings;

  static Properties<Self> properties();

  /// With a compression that is not kAuto.
  /// @throws SettingsError
  [[nodiscard]] Self resolved() const;

  std::string location;
  std::string dataset = "/data";
  store::Compression compression = store::Compression::kAuto;
  std::string run;
};

}  // namespace cudachunk
