#include "plugins/settings/files.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

constexpr std::size_t kMostReadBytes = std::size_t{256} << 20;
constexpr std::size_t kSmallBytes = std::size_t{64} << 20;

[[noreturn]] void refuse(const std::string& path, const std::string& role,
                         const std::string& cause) {
  throw FileError{GST_RESOURCE_ERROR_OPEN_READ,
                  role + " cannot be read from \"" + path + "\": " + cause + "."};
}

std::unique_ptr<std::istream> open_file(const std::string& path, const std::string& role) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) refuse(path, role, error.message());
  // A pipe or a device may never end.
  if (!is_regular_file(status)) refuse(path, role, "it is not a regular file");
  auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*file) refuse(path, role, g_strerror(errno));
  return file;
}

}  // namespace

std::string read_file(const std::string& path, const std::string& role) {
  const auto file = open_file(path, role);
  const std::size_t size = std::filesystem::file_size(path);
  if (size > kMostReadBytes) refuse(path, role, "it is beyond the limit of 256 MiB");
  std::string contents(size, '\0');
  if (!file->read(contents.data(), std::ssize(contents)))
    refuse(path, role, "reading stopped early");
  return contents;
}

npy::Array open_array(const std::string& path, const std::string& role) {
  const std::string subject = role.starts_with("the ") ? 'T' + role.substr(1) : role;
  const std::string title = "The file \"" + path + "\" of " + role;
  npy::Array array{open_file(path, subject), title};
  if (std::filesystem::file_size(path) > kSmallBytes) return array;
  return npy::Array{read_file(path, subject), title};
}

npy::Array open_coefficients(const std::string& path, const std::string& role) {
  npy::Array array = open_array(path, role);
  if (array.shape().empty() || array.shape().size() > 2 || array.count() == 0) {
    array.refuse("has the shape " + to_string(array.shape()) +
                 ", but needs one or two axes, none of them empty.");
  }
  if (array.count() * sizeof(float) <= kSmallBytes) static_cast<void>(array.finite_values());
  return array;
}

}  // namespace cudachunk
