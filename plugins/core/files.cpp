#include "plugins/core/files.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "plugins/core/error.hpp"

namespace cudachunk {

std::string read_file(const std::string& path, const std::string& role) {
  const auto refuse = [&](const std::string& cause) {
    throw ElementError{GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ,
                       role + " cannot be read from \"" + path + "\": " + cause + ".",
                       ElementError::Location::current()};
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

}  // namespace cudachunk
