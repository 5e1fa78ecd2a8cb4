#include "kernels/formats/npy/fortran.hpp"

#include <cstring>

namespace cudachunk::npy {

void gather_rows(const Header& header, std::span<const std::byte> stored, std::size_t first,
                 std::span<std::byte> to) {
  const Shape& shape = header.shape;
  const std::size_t sample = header.encoding.sample_bytes();
  Shape strides{sample};
  for (const std::size_t extent : shape) strides.push_back(strides.back() * extent);

  Shape index(shape.size());
  std::size_t from = 0;
  for (std::size_t axis = shape.size(); axis-- != 0; first /= shape[axis]) {
    index[axis] = first % shape[axis];
    from += index[axis] * strides[axis];
  }
  for (std::size_t at = 0; at + sample <= to.size(); at += sample) {
    std::memcpy(&to[at], &stored[from], sample);
    for (std::size_t axis = shape.size(); axis-- != 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis + 1];
      index[axis] = 0;
    }
  }
}

}  // namespace cudachunk::npy
