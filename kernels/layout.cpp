#include "kernels/layout.hpp"

#include <algorithm>
#include <functional>
#include <iomanip>
#include <numeric>
#include <sstream>

#include "kernels/user_error.hpp"

namespace cudachunk {
namespace {

// Gives the array the strides and the size of row-major samples.
void close_gaps(Layout& array, std::size_t sample_bytes) {
  array.strides.resize(array.shape.size());
  array.bytes = sample_bytes;
  for (std::size_t axis = array.shape.size(); axis-- != 0; array.bytes *= array.shape[axis])
    array.strides[axis] = array.bytes;
}

}  // namespace

std::size_t product_of(std::span<const std::size_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies{});
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const std::size_t extent : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return '(' + text + (shape.size() == 1 ? ",)" : ")");
}

std::string to_text(double number) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << std::setprecision(15) << number;
  return text.str();
}

Layout Layout::dense(SampleType type, Shape shape, Media media) {
  Layout layout{
      .encoding = encoding_of(type), .type = type, .shape = std::move(shape), .media = media};
  close_gaps(layout, info(type).bytes);
  return layout;
}

Layout Layout::with_type(SampleType other) const {
  Layout layout = dense(other, shape, media);
  layout.planar = planar;
  layout.spectrum = spectrum;
  return layout;
}

Layout Layout::as_floats(bool complex) const {
  Layout layout =
      dense(complex ? SampleType::kComplex64 : SampleType::kFloat32, tensor_shape(), media);
  layout.spectrum = spectrum;
  return layout;
}

Layout Layout::packed() const {
  Layout item = *this;
  item.shape = tensor_shape();
  item.planar = false;
  item.offset = 0;
  close_gaps(item, encoding.sample_bytes());
  if (!planes.empty()) item.bytes = 0;
  for (Layout& plane : item.planes) {
    close_gaps(plane, encoding.sample_bytes());
    plane.offset = item.bytes;
    item.bytes += plane.bytes;
  }
  return item;
}

Layout Layout::array_item() const {
  if (!batched) return packed();
  Layout frame = *this;
  frame.batched = false;
  frame.per_item = true;
  frame.shape.erase(frame.shape.begin());
  frame.name = "frame of a " + name;
  return frame.packed();
}

bool Layout::is_packed() const {
  std::size_t end = 0;
  for (const Layout& plane : planes) {
    if (plane.offset != end || plane.row_stride() != plane.row_bytes()) return false;
    end += plane.rows() * plane.row_bytes();
  }
  return bytes == samples() * encoding.sample_bytes() && (!planar || samples() == 1);
}

std::size_t Layout::samples() const noexcept {
  std::size_t sum = planes.empty() ? product_of(shape) : 0;
  for (const Layout& plane : planes) sum += product_of(plane.shape);
  return sum;
}

Shape Layout::tensor_shape() const {
  return media == Media::kAudio && samples() == 1 ? Shape{} : shape;
}

double Layout::known_rate(const std::string& setting) const {
  if (rate != 0) return rate;
  throw InputError{setting +
                   " needs the input's rate, but the stream has none. Set rate on cudaupload."};
}

bool Layout::has_planes_of(const Layout& other) const {
  return std::ranges::equal(planes, other.planes, [](const Layout& a, const Layout& b) {
    return a.shape == b.shape && a.components == b.components;
  });
}

}  // namespace cudachunk
