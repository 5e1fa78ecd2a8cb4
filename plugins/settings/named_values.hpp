// Properties that list names with values, as "k=0.5,offset=2".
#pragma once

#include <string>
#include <vector>

#include "kernels/operations/operation.hpp"

namespace cudachunk {

struct NamedValue {
  std::string name;
  std::string value;
};

/// A comma or a semicolon parts entries only where a name and '=' follow, so that file names may
/// have them. Blanks and quotes around a value are dropped.
/// @throws SettingsError, which names `property`.
[[nodiscard]] std::vector<NamedValue> parse_named_values(const char* property,
                                                         const std::string& text);

/// The numbers of the property `params`, whose names are fixed at the start.
struct Params {
  /// `text` gives the property's present value, which must still have every name.
  /// @throws SettingsError, as does `values`.
  explicit Params(const std::function<std::string()>& text);

  std::vector<std::string> names;
  kernels::LiveParams values;
};

}  // namespace cudachunk
