#include "kernels/formats/npy/array.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "kernels/user_error.hpp"

namespace cudachunk::npy {
namespace {

constexpr std::size_t kSamplesPerRead = std::size_t{1} << 16;

std::string file_of(const std::vector<std::complex<double>>& numbers, const Shape& shape) {
  const bool complex = std::ranges::any_of(numbers, [](auto x) { return x.imag() != 0; });
  const Encoding encoding{.bytes = sizeof(double), .parts = complex ? 2 : 1};
  std::string file = make_header(encoding, shape.front(), {shape.begin() + 1, shape.end()});
  for (const auto& number : numbers)
    file.append(reinterpret_cast<const char*>(&number), encoding.sample_bytes());
  return file;
}

std::size_t row_major_place(const Header& header, std::size_t stored) {
  if (!header.fortran_order) return stored;
  std::size_t place = 0;
  for (const std::size_t extent : header.shape) {
    place = place * extent + stored % extent;
    stored /= extent;
  }
  return place;
}

}  // namespace

Array::Array(std::unique_ptr<std::istream> file, std::string title)
    : file_{std::move(file)}, title_{std::move(title)} {
  const auto length = static_cast<std::size_t>(file_->seekg(0, std::ios::end).tellg());
  const std::string head = read(0, std::min(length, kMostHeaderBytes));
  try {
    header_ = parse_header(head);
    header_.check_length(length);
  } catch (const UserError& error) {
    refuse(error.what());
  }
  surplus_ = header_.surplus(length);
}

Array::Array(std::string contents, std::string title)
    : Array{std::make_unique<std::istringstream>(std::move(contents)), std::move(title)} {}

Array::Array(const std::vector<std::complex<double>>& numbers, const Shape& shape,
             std::string title)
    : Array{file_of(numbers, shape), std::move(title)} {}

std::string Array::surplus() const { return surplus_.empty() ? "" : title_ + ' ' + surplus_; }

void Array::refuse(const std::string& cause) const { throw UserError{title_ + ' ' + cause}; }

std::string Array::read(std::size_t offset, std::size_t bytes) const {
  std::string data(bytes, '\0');
  file_->seekg(static_cast<std::streamoff>(offset));
  if (bytes != 0 && !file_->read(data.data(), std::ssize(data)))
    refuse("cannot be read to its end.");
  return data;
}

template <class T>
std::vector<T> Array::values() const try {
  const Encoding& encoding = header_.encoding;
  std::vector<T> values(count() * encoding.parts);
  for (std::size_t stored = 0; stored < count();) {
    const std::size_t end = std::min(stored + kSamplesPerRead, count());
    const std::string bytes = read(header_.offset + stored * encoding.sample_bytes(),
                                   (end - stored) * encoding.sample_bytes());
    for (const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data()); stored < end;
         ++stored) {
      const std::size_t place = row_major_place(header_, stored);
      for (int part = 0; part < encoding.parts; ++part, data += encoding.bytes) {
        const auto value = kernels::decode<T>(encoding, data);
        values[place * encoding.parts + part] = header_.is_boolean ? T(value != 0) : value;
      }
    }
  }
  return values;
} catch (const std::bad_alloc&) {
  refuse("has the shape " + to_string(shape()) + ", which does not fit the host's memory.");
}

template std::vector<float> Array::values() const;
template std::vector<double> Array::values() const;

std::vector<float> Array::finite_values() const {
  std::vector<float> all = values<float>();
  if (!std::ranges::all_of(all, [](float x) { return std::isfinite(x); }))
    refuse("holds a number that is no finite float32.");
  return all;
}

}  // namespace cudachunk::npy
