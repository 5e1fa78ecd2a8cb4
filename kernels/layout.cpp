#include "kernels/layout.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace cudachunk {
namespace {

std::size_t product_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
}

}  // namespace

std::string to_string(const Shape& shape) {
  std::string text;
  for (const std::size_t extent : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return '(' + text + (shape.size() == 1 ? ",)" : ")");
}

Layout Layout::dense(SampleType type, Shape shape, Media media) {
  Layout layout{.encoding = encoding_of(type),
                .type = type,
                .strides = Shape(shape.size()),
                .bytes = info(type).bytes,
                .media = media};
  for (std::size_t axis = shape.size(); axis-- != 0; layout.bytes *= shape[axis])
    layout.strides[axis] = layout.bytes;
  layout.shape = std::move(shape);
  return layout;
}

Layout Layout::with_type(SampleType other) const {
  Layout layout = dense(other, shape, media);
  layout.planar = planar;
  return layout;
}

std::size_t Layout::samples() const noexcept {
  std::size_t sum = planes.empty() ? product_of(shape) : 0;
  for (const Layout& plane : planes) sum += product_of(plane.shape);
  return sum;
}

Shape Layout::tensor_shape() const {
  return media == Media::kAudio && samples() == 1 ? Shape{} : shape;
}

bool Layout::has_planes_of(const Layout& other) const {
  return std::ranges::equal(planes, other.planes, [](const Layout& a, const Layout& b) {
    return a.shape == b.shape && a.components == b.components;
  });
}

}  // namespace cudachunk
