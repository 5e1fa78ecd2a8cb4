#pragma once

#include <string>
#include <vector>

#include "kernels/expression/translate.hpp"
#include "kernels/map/map.hpp"
#include "plugins/core/format.hpp"

namespace cudachunk {

/// The files that the property `arrays` names.
class Arrays {
 public:
  Arrays() = default;
  /// Reads them all.
  /// @throws ElementError
  explicit Arrays(const std::string& property);

  [[nodiscard]] std::vector<expression::Variable> variables() const;

  /// @throws FormatError if one that the program uses does not broadcast to the format's item.
  [[nodiscard]] std::vector<kernels::Broadcast> broadcast(const expression::Program& program,
                                                          const Format& format) const;

  /// Those that the program uses. Each is uploaded again only for another device or precision.
  [[nodiscard]] std::vector<BlockPtr> on_device(const expression::Program& program,
                                                const std::shared_ptr<Device>& device);

 private:
  struct Entry {
    std::string name;
    npy::Array array;
    BlockPtr block;
    bool wide = false;
  };

  std::vector<Entry> entries_;
};

}  // namespace cudachunk
