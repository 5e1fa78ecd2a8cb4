#pragma once

#include <complex>
#include <istream>
#include <memory>
#include <string>
#include <vector>

#include "kernels/formats/npy/header.hpp"

namespace cudachunk::npy {

/// An open .npy file. Only its header is read at first, so that a wrong shape is refused before
/// the data costs time or memory. One thread at a time may use it.
///
/// The members throw UserError, whose text starts with `title`, as in: The file "h.npy" of taps.
class Array {
 public:
  Array(std::unique_ptr<std::istream> file, std::string title);
  explicit Array(std::string contents, std::string title = "The array");
  /// The numbers are in row-major order, and `shape` has an axis. It is real if every number is.
  Array(const std::vector<std::complex<double>>& numbers, const Shape& shape, std::string title);

  [[nodiscard]] const Shape& shape() const noexcept { return header_.shape; }
  [[nodiscard]] std::size_t count() const noexcept { return header_.count; }
  [[nodiscard]] bool is_complex() const noexcept { return header_.encoding.parts == 2; }
  [[nodiscard]] bool has_integers() const noexcept { return header_.encoding.is_integer(); }
  /// Empty, or a warning of what the file has after the array.
  [[nodiscard]] std::string surplus() const;

  /// All samples in row-major order, as float or double. Complex ones take two values each.
  template <class T>
  [[nodiscard]] std::vector<T> values() const;
  /// The same, for coefficients, which must all be finite.
  [[nodiscard]] std::vector<float> finite_values() const;

  /// `cause` continues a sentence that starts with the title.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  [[nodiscard]] std::string read(std::size_t offset, std::size_t bytes) const;

  std::unique_ptr<std::istream> file_;
  std::string title_;
  Header header_;
  std::string surplus_;
};

}  // namespace cudachunk::npy
