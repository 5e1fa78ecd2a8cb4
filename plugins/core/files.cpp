#include "plugins/core/files.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "kernels/npy/array.hpp"
#include "kernels/user_error.hpp"
#include "plugins/core/error.hpp"

namespace cudachunk {

std::string read_file(const std::string& path, const std::string& role) {
  const auto refuse = [&](const std::string& cause) {
    throw FileError{GST_RESOURCE_ERROR_OPEN_READ,
                    role + " cannot be read from \"" + path + "\": " + cause + "."};
  };
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) refuse(error.message());
  // A pipe or a device may never end.
  if (!is_regular_file(status)) refuse("it is not a regular file");
  std::ifstream file{path, std::ios::binary};
  if (!file) refuse(g_strerror(errno));
  std::string contents(std::filesystem::file_size(path), '\0');
  if (!file.read(contents.data(), std::ssize(contents))) refuse("reading stopped early");
  return contents;
}

Coefficients read_coefficients(const std::string& path, const std::string& property) try {
  const npy::Array array{read_file(path, property)};
  const std::vector<float> parts = array.values<float>();
  if (array.shape().empty() || array.shape().size() > 2 || parts.empty()) {
    throw UserError{"has the shape " + npy::to_string(array.shape()) +
                    ", but needs one or two axes, none of them empty."};
  }
  if (!std::ranges::all_of(parts, [](float x) { return std::isfinite(x); }))
    throw UserError{"holds a number that is no finite float32."};
  Coefficients read{.shape = array.shape(), .is_complex = array.is_complex()};
  for (std::size_t at = 0; at < parts.size(); at += read.is_complex ? 2 : 1) {
    read.values.emplace_back(parts[at], read.is_complex ? parts[at + 1] : 0);
  }
  return read;
} catch (const UserError& error) {
  throw SettingsError{"The file \"" + path + "\" of " + property + ' ' + error.what()};
}

}  // namespace cudachunk
