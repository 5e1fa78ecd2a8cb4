// cudachunkkernel's properties, and their limits.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "kernels/jit/compiler.hpp"
#include "plugins/core/property.hpp"

namespace cudachunk {

struct KernelSettings {
  [[nodiscard]] static std::vector<Property<KernelSettings>> properties();

  /// All of these throw ElementError.
  void check() const;
  /// The file, as UTF-8.
  [[nodiscard]] jit::File read() const;
  /// Empty if unset.
  [[nodiscard]] std::optional<std::array<unsigned, 3>> blocks() const;

  std::string location;
  std::string entry;
  std::string params;
  std::string type;
  std::string grid;
  int threads_per_block = 256;
  int shared_memory = 0;
};

}  // namespace cudachunk
