#include "gst-tests/support/scratch.hpp"

#include <fstream>
#include <stdexcept>

namespace cudachunk::test {

Scratch::Scratch(const std::filesystem::path& parent) {
  std::string name = parent / "cudachunk-XXXXXX";
  if (g_mkdtemp(name.data()) == nullptr) throw std::runtime_error{"Cannot make " + name};
  folder_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string& name, ByteView bytes) const {
  return write(name, std::string_view{reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::string Scratch::write(const std::string& name, std::string_view text) const {
  std::filesystem::create_directories((folder_ / name).parent_path());
  std::ofstream{path(name), std::ios::binary} << text;
  return path(name);
}

Bytes Scratch::read(const std::string& name) const {
  Bytes bytes(std::filesystem::file_size(path(name)));
  std::ifstream{path(name), std::ios::binary}.read(reinterpret_cast<char*>(bytes.data()),
                                                   static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

}  // namespace cudachunk::test
