#pragma once

#include <string>
#include <vector>

#include "kernels/npy/header.hpp"

namespace cudachunk::npy {

/// The contents of a .npy file.
class Array {
 public:
  /// @throws UserError, as parse_header() does.
  explicit Array(std::string file);

  [[nodiscard]] const Shape& shape() const noexcept { return header_.shape; }
  [[nodiscard]] bool is_complex() const noexcept { return header_.encoding.parts == 2; }

  /// All samples in row-major order, as float or double. Complex ones take two values each.
  template <class T>
  [[nodiscard]] std::vector<T> values() const;

 private:
  Header header_;
  std::string file_;
};

}  // namespace cudachunk::npy
