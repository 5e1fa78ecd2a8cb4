#include "kernels/operations/tensor/fit.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/user_error.hpp"

namespace cudachunk::kernels {
namespace {

int side_of(double pixels) {
  constexpr int kMostSide = 1 << 30;
  if (pixels <= kMostSide) return std::max(static_cast<int>(pixels), 1);
  throw InputError{"The frame is too narrow, or crop too small: a side would be scaled to over " +
                   std::to_string(kMostSide) + " pixels."};
}

}  // namespace

Fitting fit_into(int width, int height, const Picture& picture, Fit fit, double kept) {
  Fitting fitting{picture.visible.width, picture.visible.height, width, height};
  double shown_width = static_cast<double>(fitting.width) * picture.pixel_aspect[0];
  double shown_height = static_cast<double>(fitting.height) * picture.pixel_aspect[1];
  if (picture.orientation.transposes) {
    std::swap(fitting.width, fitting.height);
    std::swap(shown_width, shown_height);
  }
  if (fit == Fit::kCrop) {
    // A quotient that should be whole, as that of 224 and 0.7, may come out just below.
    const double least_width = std::floor(width / kept + 1e-9);
    const double least_height = std::floor(height / kept + 1e-9);
    fitting.scaled_width =
        side_of(std::max(least_width, least_height * shown_width / shown_height));
    fitting.scaled_height =
        side_of(std::max(least_height, least_width * shown_height / shown_width));
    fitting.left = static_cast<int>(std::rint((width - fitting.scaled_width) / 2.0));
    fitting.top = static_cast<int>(std::rint((height - fitting.scaled_height) / 2.0));
  } else if (fit == Fit::kPad) {
    const double scale = std::min(width / shown_width, height / shown_height);
    fitting.scaled_width = side_of(std::rint(shown_width * scale));
    fitting.scaled_height = side_of(std::rint(shown_height * scale));
    fitting.left = (width - fitting.scaled_width) / 2;
    fitting.top = (height - fitting.scaled_height) / 2;
  }
  return fitting;
}

}  // namespace cudachunk::kernels
