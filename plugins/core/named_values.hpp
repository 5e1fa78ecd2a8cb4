// Properties that list names with values, as "k=0.5,offset=2".
#pragma once

#include <string>
#include <vector>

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

/// The numbers of `params`. The names are fixed at the start, and the values may change.
class Params {
 public:
  Params() = default;
  /// @throws SettingsError, as does update().
  explicit Params(const std::string& text);

  /// Whether the text is new. It must still give every name.
  bool update(const std::string& text);

  [[nodiscard]] const std::vector<std::string>& names() const noexcept { return names_; }
  [[nodiscard]] const std::vector<double>& values() const noexcept { return values_; }

 private:
  std::string text_;
  std::vector<std::string> names_;
  std::vector<double> values_;
};

}  // namespace cudachunk
