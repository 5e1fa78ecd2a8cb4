#pragma once

#include <glib.h>

#include <string>

namespace cudachunk {

/// Makes a leading "~/" the home folder. Shells do not, inside quotes or a list.
[[nodiscard]] inline std::string expand_home(const std::string& path) {
  return path.starts_with("~/") ? g_get_home_dir() + path.substr(1) : path;
}

}  // namespace cudachunk
