#include "kernels/npy/array.hpp"

#include "kernels/user_error.hpp"

namespace cudachunk::npy {

Array::Array(std::string file) : header_{parse_header(file)}, file_{std::move(file)} {
  const std::size_t needed = header_.count * header_.encoding.sample_bytes();
  const std::size_t present = file_.size() - header_.offset;
  if (present < needed) {
    throw UserError{"is cut short: its shape " + to_string(shape()) + " needs " +
                    std::to_string(needed) + " bytes of data, but it has " +
                    std::to_string(present) + "."};
  }
}

template <class T>
std::vector<T> Array::values() const {
  const Encoding& encoding = header_.encoding;
  const Shape& extents = header_.shape;
  const auto* data = reinterpret_cast<const std::uint8_t*>(file_.data()) + header_.offset;
  std::vector<T> values(header_.count * encoding.parts);
  for (std::size_t stored = 0; stored < header_.count; ++stored) {
    std::size_t place = stored;
    if (header_.fortran_order) {
      place = 0;
      for (std::size_t rest = stored; const std::size_t extent : extents) {
        place = place * extent + rest % extent;
        rest /= extent;
      }
    }
    for (int part = 0; part < encoding.parts; ++part, data += encoding.bytes) {
      const auto value = kernels::decode<T>(encoding, data);
      values[place * encoding.parts + part] = header_.is_boolean ? T(value != 0) : value;
    }
  }
  return values;
}

template std::vector<float> Array::values() const;
template std::vector<double> Array::values() const;

}  // namespace cudachunk::npy
