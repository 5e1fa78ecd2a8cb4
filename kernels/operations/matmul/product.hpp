// Rows of floats times a matrix, by a library.
#pragma once

#include <memory>

#include "kernels/runtime/device.hpp"

namespace cudachunk::kernels {

enum class Precision : std::uint8_t { kFloat32, kTf32 };

struct ProductShape {
  std::size_t inner = 1;    ///< The length of an input row.
  std::size_t columns = 1;  ///< And of an output row.
  int parts = 1;            ///< 2 if all three are complex.
  Precision precision = Precision::kFloat32;
};

class Product : Immovable {
 public:
  virtual ~Product() = default;
  /// All are row-major, and aligned as blocks are.
  virtual void run(Stream& stream, const float* in, const float* matrix, float* out,
                   std::size_t rows) = 0;
};

/// @throws UserError if the library is missing.
[[nodiscard]] std::unique_ptr<Product> make_cublas_product(const ProductShape& shape,
                                                           const std::shared_ptr<Device>& device);

}  // namespace cudachunk::kernels
