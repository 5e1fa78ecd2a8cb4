#include "kernels/formats/seekable_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace cudachunk {
namespace {

using Kind = ReadError::Kind;

std::string text_of(int cause) { return std::generic_category().message(cause); }

}  // namespace

// Without O_NONBLOCK, opening a pipe would wait for its writer before it can be refused.
SeekableFile::SeekableFile(std::string path)
    : path_{std::move(path)}, file_{open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)} {
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0) {
    const int cause = errno;
    refuse(cause == ENOENT ? Kind::kNotFound : Kind::kOpen,
           "cannot be opened: " + text_of(cause) + ".");
  }
  if (S_ISDIR(status.st_mode)) refuse(Kind::kOpen, "is a folder.");
  if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode)) {
    refuse(Kind::kOpen, "has no length. Read pipes and devices with fdsrc or filesrc.");
  }
  size_ = measure();
}

std::uint64_t SeekableFile::measure() const {
  const off_t end = lseek(file_.get(), 0, SEEK_END);
  if (end < 0) refuse(Kind::kRead, "cannot be measured: " + text_of(errno) + ".");
  return end;
}

void SeekableFile::check_size(std::uint64_t needed) const {
  if (const std::uint64_t now = measure(); now < needed) {
    refuse(Kind::kRead, "shrank from " + std::to_string(size_) + " to " + std::to_string(now) +
                            " bytes while it was read.");
  }
}

void SeekableFile::read(std::span<std::byte> to, std::uint64_t offset) const {
  for (std::size_t done = 0; done < to.size();) {
    const ssize_t count =
        pread(file_.get(), &to[done], to.size() - done, static_cast<off_t>(offset + done));
    if (count > 0) {
      done += count;
    } else if (count == 0) {
      check_size(size_);
      refuse(Kind::kRead, "shrank while it was read.");
    } else if (errno != EINTR) {
      refuse(Kind::kRead, "cannot be read: " + text_of(errno) + ".");
    }
  }
}

std::string SeekableFile::head(std::size_t bytes) const {
  std::string start(std::min<std::uint64_t>(size_, bytes), '\0');
  read(std::as_writable_bytes(std::span{start}), 0);
  return start;
}

void SeekableFile::refuse(Kind kind, const std::string& cause) const {
  throw ReadError{kind, title() + ' ' + cause};
}

}  // namespace cudachunk
