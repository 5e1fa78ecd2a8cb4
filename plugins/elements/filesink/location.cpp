#include "plugins/elements/filesink/location.hpp"

#include <algorithm>

#include "plugins/gobject/owned.hpp"
#include "plugins/gobject/regex.hpp"
#include "plugins/settings/home.hpp"

namespace cudachunk {

FileKind kind_of(const std::string& location) {
  const std::string name = StringPtr{g_ascii_strdown(location.c_str(), -1)}.get();
  if (name.ends_with(".npy")) return FileKind::kNpy;
  if (name.ends_with(".h5") || name.ends_with(".hdf5")) return FileKind::kHdf5;
  return name.ends_with(".zarr") || name.ends_with(".zarr/") ? FileKind::kZarr : FileKind::kRaw;
}

bool suggests_format(const std::string& name) {
  return Regex{R"((?i)\.(?:tiff?|nxs|nc4?|hdf|mat)$|\.zarr/)"}.occurs_in(name);
}

// The location never reaches printf: only %d and %0Nd mean anything, and %%d stands for "%d".
std::string name_for(const std::string& location, unsigned shard) {
  std::string name;
  for (std::string_view rest = location; !rest.empty();) {
    const bool padded =
        rest.size() > 3 && rest.starts_with("%0") && g_ascii_isdigit(rest[2]) && rest[3] == 'd';
    if (padded || rest.starts_with("%d")) {
      const std::string number = std::to_string(shard);
      name.append(std::max<std::size_t>(padded ? rest[2] - '0' : 0, number.size()) - number.size(),
                  '0') += number;
      rest.remove_prefix(padded ? 4 : 2);
    } else {
      name += rest.front();
      rest.remove_prefix(rest.starts_with("%%d") ? 2 : 1);
    }
  }
  return expand_home(name);
}

bool is_numbered(const std::string& location) {
  return name_for(location, 0) != name_for(location, 1);
}

std::filesystem::path target_of(const std::string& name) {
  constexpr int kMostLinks = 40;
  std::filesystem::path path = std::filesystem::absolute(name);
  std::error_code error;
  for (int links = 0; links < kMostLinks; ++links) {
    if (!path.has_filename()) path = path.parent_path();
    if (!is_symlink(path, error)) break;
    path = path.parent_path() / read_symlink(path, error);
  }
  return path;
}

std::filesystem::path hidden_beside(const std::filesystem::path& target) {
  return target.parent_path() /
         (std::string{".cudachunk-"} + StringPtr{g_uuid_string_random()}.get() + ".part");
}

}  // namespace cudachunk
