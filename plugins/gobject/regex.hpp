#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// A GRegex over bytes, which need not be text. Thread-safe.
class Regex {
 public:
  /// `pattern` is one of ours, never a user's.
  explicit Regex(const char* pattern);

  /// Of the first match, the whole and then each group; empty if there is none.
  [[nodiscard]] std::vector<std::string_view> find(std::string_view bytes) const;
  [[nodiscard]] bool occurs_in(std::string_view bytes) const { return !find(bytes).empty(); }
  /// Replaces every match in text that has no NUL. `replacement` may name groups, as \1.
  [[nodiscard]] std::string replace(std::string_view text, const char* replacement) const;

 private:
  Owned<GRegex, g_regex_unref> regex_;
};

}  // namespace cudachunk
