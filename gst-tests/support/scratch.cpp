#include "gst-tests/support/scratch.hpp"

#include <fstream>

namespace cudachunk::test {

Scratch::Scratch() : folder_{StringPtr{g_dir_make_tmp("cudachunk-XXXXXX", nullptr)}.get()} {}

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
