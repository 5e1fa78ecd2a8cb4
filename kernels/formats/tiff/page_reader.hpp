#pragma once

#include <tiffio.h>

#include "kernels/formats/store/grid.hpp"
#include "kernels/owned.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk::store::tiff {

/// What the pages of a stack must have in common.
struct PageFormat {
  bool operator==(const PageFormat&) const = default;

  /// As tifffile has it: (height, width), with any samples after those, or before if they lie in
  /// planes.
  [[nodiscard]] Shape shape() const;

  SampleType type;
  std::size_t height;
  std::size_t width;
  std::size_t samples;
  bool has_planes;
};

/// An open file, and its current page. One thread at a time may use it. The members throw
/// InputError, whose text continues a sentence.
class PageReader : Immovable {
 public:
  explicit PageReader(const std::string& path);

  /// False after the last.
  [[nodiscard]] bool next();
  /// Of the page's directory, by which go_to() finds it at once.
  [[nodiscard]] std::uint64_t address() const { return TIFFCurrentDirOffset(file_.get()); }
  void go_to(std::uint64_t address);

  [[nodiscard]] bool is_big_endian() const { return TIFFIsBigEndian(file_.get()) != 0; }
  /// Whether it is a smaller copy of another page, or a mask.
  [[nodiscard]] bool is_extra() const;
  [[nodiscard]] bool has_subdirectories() const;
  [[nodiscard]] std::string description() const;
  [[nodiscard]] PageFormat format() const;
  /// Where its samples start, if they lie in one piece and need no unpacking.
  [[nodiscard]] std::optional<std::uint64_t> plain_offset() const;

  /// In this machine's byte order.
  void read(Bytes to);

 private:
  template <class Value>
  [[nodiscard]] Value field(std::uint32_t tag) const;
  [[nodiscard]] ConstBytes read_piece(std::uint32_t number, std::size_t size);
  [[noreturn]] void refuse() const;

  std::string error_;  // The first that libtiff has reported for the page.
  Owned<TIFF, TIFFClose> file_;
  Scratch piece_;
};

}  // namespace cudachunk::store::tiff
