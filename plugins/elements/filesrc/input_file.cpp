#include "plugins/elements/filesrc/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "kernels/formats/npy/header.hpp"
#include "kernels/user_error.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

SampleType type_of(Encoding encoding) {
  encoding.big_endian = false;
  for (const SampleInfo& known : kSampleTypes) {
    if (encoding_of(known.type) == encoding) return known.type;
  }
  throw UserError{"holds complex128. Save it with astype('complex64')."};
}

TensorFormat format_of(const npy::Header& header) {
  if (header.fortran_order &&
      std::ranges::count_if(header.shape, [](std::size_t extent) { return extent > 1; }) > 1) {
    throw UserError{
        "is in Fortran order, so its items are scattered. Save numpy.ascontiguousarray(array) "
        "instead, or array.T."};
  }
  TensorFormat format{.type = type_of(header.encoding)};
  for (std::size_t axis = 1; axis < header.shape.size(); ++axis) {
    if (header.shape[axis] == 0 || header.shape[axis] > G_MAXINT) {
      throw UserError{"has the shape " + to_string(header.shape) +
                      ", but each axis after the first must be from 1 to 2147483647."};
    }
    format.item_dims.push_back(static_cast<int>(header.shape[axis]));
  }
  static_cast<void>(format.item_bytes());
  return format;
}

template <class Word>
void swap_each(std::span<std::byte> bytes, Word (*swap)(Word)) {
  for (std::size_t at = 0; at + sizeof(Word) <= bytes.size(); at += sizeof(Word)) {
    kernels::store(&bytes[at], swap(kernels::load<Word>(&bytes[at])));
  }
}

}  // namespace

// Without O_NONBLOCK, opening a pipe would wait for its writer before it can be refused.
InputFile::InputFile(std::string path)
    : path_{std::move(path)}, file_{open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)} {
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0) {
    const int cause = errno;
    refuse(cause == ENOENT ? GST_RESOURCE_ERROR_NOT_FOUND : GST_RESOURCE_ERROR_OPEN_READ,
           std::string{"cannot be opened: "} + g_strerror(cause) + ".");
  }
  if (S_ISDIR(status.st_mode)) refuse(GST_RESOURCE_ERROR_OPEN_READ, "is a folder.");
  if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode)) {
    refuse(GST_RESOURCE_ERROR_OPEN_READ,
           "has no length. Read pipes and devices with fdsrc or filesrc.");
  }
  size_ = measure();
  try {
    read_header();
  } catch (const UserError& error) {
    throw FormatError{"The file \"" + path_ + "\" " + error.what()};
  }
}

void InputFile::read_header() {
  std::string head(std::min<std::uint64_t>(size_, npy::kMostHeaderBytes), '\0');
  read(std::as_writable_bytes(std::span{head}), 0);
  if (!npy::has_magic(head) && !path_.ends_with(".npy") && !path_.ends_with(".npz")) return;
  const npy::Header header = npy::parse_header(head);
  format_ = format_of(header);
  header.check_length(size_);
  start_ = header.offset;
  size_ = header.data_bytes();
  if (header.encoding.big_endian) swapped_bytes_ = header.encoding.bytes;
}

std::uint64_t InputFile::measure() const {
  const off_t end = lseek(file_.get(), 0, SEEK_END);
  if (end < 0)
    refuse(GST_RESOURCE_ERROR_READ, std::string{"cannot be measured: "} + g_strerror(errno) + ".");
  return end;
}

void InputFile::check_size() const {
  if (const std::uint64_t now = measure(); now < start_ + size_) {
    refuse(GST_RESOURCE_ERROR_READ, "shrank from " + std::to_string(start_ + size_) + " to " +
                                        std::to_string(now) + " bytes while it was read.");
  }
}

void InputFile::read(std::span<std::byte> to, std::uint64_t offset) const {
  for (std::size_t done = 0; done < to.size();) {
    const ssize_t count =
        pread(file_.get(), &to[done], to.size() - done, static_cast<off_t>(start_ + offset + done));
    if (count > 0) {
      done += count;
    } else if (count == 0) {
      check_size();
      refuse(GST_RESOURCE_ERROR_READ, "shrank while it was read.");
    } else if (errno != EINTR) {
      refuse(GST_RESOURCE_ERROR_READ, std::string{"cannot be read: "} + g_strerror(errno) + ".");
    }
  }
  if (swapped_bytes_ == 2)
    swap_each<std::uint16_t>(to, [](std::uint16_t word) { return __builtin_bswap16(word); });
  if (swapped_bytes_ == 4)
    swap_each<std::uint32_t>(to, [](std::uint32_t word) { return __builtin_bswap32(word); });
  if (swapped_bytes_ == 8)
    swap_each<std::uint64_t>(to, [](std::uint64_t word) { return __builtin_bswap64(word); });
}

void InputFile::refuse(GstResourceError code, const std::string& cause) const {
  throw FileError{code, "The file \"" + path_ + "\" " + cause};
}

}  // namespace cudachunk
