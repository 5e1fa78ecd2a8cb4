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

std::string read_start(const std::string& path, const std::string& role, std::size_t bytes) {
  std::string start(bytes, '\0');
  start.resize(open_file(path, role)->read(start.data(), std::ssize(start)).gcount());
  return start;
}

std::string as_utf8(std::string text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    const StringPtr converted{
        g_convert(text.data(), std::ssize(text), "UTF-8", "UTF-16", nullptr, nullptr, nullptr)};
    if (converted) text = converted.get();
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

npy::Array open_array(const std::string& path, const std::string& role) {
  const std::string subject = role.starts_with("the ") ? 'T' + role.substr(1) : role;
  const std::string title = "The file \"" + path + "\" of " + role;
  npy::Array array{open_file(path, subject), title};
  if (const std::string surplus = array.surplus(); !surplus.empty()) warn_user(surplus);
  if (std::filesystem::file_size(path) > kSmallBytes) return array;
  return npy::Array{read_file(path, subject), title};
}

}  // namespace cudachunk
