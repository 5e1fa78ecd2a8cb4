#include "kernels/operations/tensor/converter.hpp"

#include <algorithm>
#include <limits>

#include "kernels/runtime/log.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::kernels {
namespace {

int channels_of(const TensorOptions& options, const Layout& format) {
  int present = 0;
  for (const Layout& plane : format.planes)
    present = std::max(present, std::ranges::max(plane.components) + 1);
  const auto listed = static_cast<int>(std::max(options.means.size(), options.deviations.size()));
  const int usual = options.default_channels != 0 ? options.default_channels : present;
  const int automatic = listed > 1 ? listed : usual;
  const int count = options.channels != 0 ? options.channels : automatic;
  if (count != present && count != 3) {
    throw UserError{std::string{options.channels != 0 ? "channels" : "mean or std"} + " asks for " +
                    std::to_string(count) + " channels, but " + format.pixel_format + " has " +
                    std::to_string(present) +
                    ". Only alpha can be left out, and gray repeated three times; for anything "
                    "else, convert the frames first."};
  }
  return count;
}

// YUV has no levels of R, G and B to keep. So the same settings suit all its depths, unless the
// tensor's integers are there to hold more bits.
float white_of(const TensorOptions& options, const Layout& format) {
  const Encoding output = encoding_of(options.type);
  const bool keeps_depth = !format.picture.is_yuv || (output.is_integer() && output.bytes > 1);
  return format.encoding.bytes == 2 && keeps_depth ? 65535 : 255;
}

StoredPixels::ChromaAxis chroma_axis(const Yuv& yuv, std::size_t axis, int pixels) {
  const int shift = yuv.chroma_shift.at(axis);
  return {.step = 8 >> shift,
          .lead = yuv.cosited.at(axis) ? 0 : 4 - (4 >> shift),
          .last = ((pixels - 1) >> shift) * 8};
}

StoredPixels pixels_of(const TensorOptions& options, const Layout& format) {
  const Encoding& encoding = format.encoding;
  StoredPixels pixels{.channels = channels_of(options, format),
                      .big_endian = encoding.big_endian,
                      .shift = encoding.shift,
                      .mask = (1 << encoding.bits) - 1,
                      .white = white_of(options, format)};
  pixels.gain = pixels.white / static_cast<float>(pixels.mask);
  if (!format.picture.is_yuv) return pixels;

  const Yuv& yuv = format.picture.yuv;
  const int level = 1 << (encoding.bits - 8);
  const double white = pixels.white;
  const double chroma = white / (yuv.full_range ? pixels.mask : 224 * level) / 64;
  const double to_red = 2 * (1 - yuv.red_share) * chroma;
  const double to_blue = 2 * (1 - yuv.blue_share) * chroma;
  const double green_share = 1 - yuv.red_share - yuv.blue_share;
  pixels.across = chroma_axis(yuv, 0, format.picture.width);
  pixels.down = chroma_axis(yuv, 1, format.picture.height);
  pixels.black = yuv.full_range ? 0 : 16 * level;
  pixels.neutral = 128 * level * 64;
  pixels.luma_factor = static_cast<float>(white / (yuv.full_range ? pixels.mask : 219 * level));
  pixels.v_to_red = static_cast<float>(to_red);
  pixels.u_to_green = static_cast<float>(-to_blue * yuv.blue_share / green_share);
  pixels.v_to_green = static_cast<float>(-to_red * yuv.red_share / green_share);
  pixels.u_to_blue = static_cast<float>(to_blue);
  return pixels;
}

// Gray stands for each colour.
void locate(StoredPixels& pixels, const Items& frame) {
  for (const Layout& plane : frame.layout->planes) {
    const std::vector<int>& places = plane.components;
    for (int index = 0; index < kMostChannels; ++index) {
      const auto count = static_cast<std::size_t>(std::ranges::count(places, index));
      if (count == 0) continue;
      const std::size_t place = std::ranges::find(places, index) - places.begin();
      pixels.component.at(index) = {frame.data + plane.offset + place * plane.strides[2],
                                    static_cast<unsigned>(plane.row_stride()),
                                    static_cast<unsigned>(plane.strides[1] / count)};
    }
  }
  if (pixels.component[1].first == nullptr) pixels.component.fill(pixels.component[0]);
}

void set_each(const std::string& property, const std::vector<float>& values, std::size_t channels,
              Pixel& to) {
  if (values.size() > 1 && values.size() != channels) {
    throw UserError{property + " has " + std::to_string(values.size()) +
                    " numbers, for a tensor of " + std::to_string(channels) + " channels."};
  }
  for (std::size_t i = 0; i < channels && !values.empty(); ++i)
    to.at(i) = values[i % values.size()];
}

float scale_of(const TensorOptions& options, const Layout& format, float white) {
  if (options.scale == 0) {
    if (options.type == SampleType::kUint8) return 255 / white;
    return encoding_of(options.type).is_integer() ? 1 : 1 / white;
  }
  if (white > 255 && options.expects_bytes()) {
    warn_user("scale is set as for 8 bits, but " + format.pixel_format +
              " has 16, in which white is 65535. Leave scale unset, or put videoconvert before "
              "cudaupload.");
  }
  return options.scale;
}

ResizedAxis resized_axis(Filter filter, int length, int scaled, int offset, int places) {
  const double ratio = static_cast<double>(length) / scaled;
  const double spread = filter == Filter::kBilinear ? 1 : std::max(ratio, 1.0);
  return {.filter = length == scaled ? Filter::kNearest : filter,
          .length = length,
          .scaled = scaled,
          .offset = offset,
          .places = places,
          .ratio = ratio,
          .reach = filter == Filter::kBicubic ? 2 * spread : spread,
          .step = static_cast<float>(1 / spread)};
}

}  // namespace

bool TensorOptions::expects_bytes() const {
  if (info(type).bytes == 1) return scale == 0 || scale == 1;
  // The mean colour of any set of pictures is far from black.
  const auto is_mean_of_bytes = [&](float mean) {
    return mean >= 32 * scale && mean <= 255 * scale;
  };
  if (scale > 0 && means.size() == 3 && std::ranges::all_of(means, is_mean_of_bytes)) return true;
  // White goes to 1 or to 2, with the factor rounded as people write it.
  const auto takes_255_to = [&](float white) { return std::abs(scale * 255 / white - 1) < 0.03F; };
  return !encoding_of(type).is_integer() && (takes_255_to(1) || takes_255_to(2));
}

FrameConverter::FrameConverter(const TensorOptions& options, const Layout& format)
    : options_{options},
      width_{options.width},
      height_{options.height},
      pixels_{pixels_of(options, format)} {
  if (format.bytes > std::numeric_limits<unsigned>::max())
    throw InputError{"One " + format.name + " has 4 GiB or more, which is too large."};
  if (width_ == 0) {
    width_ = format.picture.width;
    height_ = format.picture.height;
    if (as_used(format.picture).orientation.transposes) std::swap(width_, height_);
  }
  const auto channels = static_cast<std::size_t>(pixels_.channels);
  Shape dims{static_cast<std::size_t>(height_), static_cast<std::size_t>(width_)};
  normalisation_ = {.channels = pixels_.channels,
                    .swaps_red_and_blue = options.bgr && channels >= 3,
                    .scale = scale_of(options, format, pixels_.white),
                    .encoding = encoding_of(options.type),
                    .pixel_stride = options.channels_first ? 1 : channels,
                    .channel_stride = options.channels_first ? product_of(dims) : 1};
  normalisation_.fill.fill(options.fill * (pixels_.white / 255));
  set_each("mean", options.means, channels, normalisation_.mean);
  set_each("std", options.deviations, channels, normalisation_.deviation);
  dims.insert(options.channels_first ? dims.begin() : dims.end(), channels);
  output_ = Layout::dense(options.type, dims);
}

Picture FrameConverter::as_used(Picture picture) const {
  if (!options_.rotates) picture.orientation = {};
  return picture;
}

Fitting FrameConverter::fitting(const Picture& picture) const {
  const auto [x, y, width, height] = picture.visible;
  if (x < 0 || y < 0 || width <= 0 || height <= 0 || width > picture.width - x ||
      height > picture.height - y) {
    using std::to_string;
    throw InputError{"A crop meta of " + to_string(width) + 'x' + to_string(height) + " at " +
                     to_string(x) + ',' + to_string(y) + " is no part of its frame of " +
                     to_string(picture.width) + 'x' + to_string(picture.height) + "."};
  }
  return fit_into(width_, height_, as_used(picture), options_.fit, options_.kept);
}

void FrameConverter::load(Stream& stream) {
  load_tile_jobs<Resizing<RgbPixels<1>>, Resizing<RgbPixels<2>>, Resizing<YuvPixels<1>>,
                 Resizing<YuvPixels<2>>>(stream);
}

void FrameConverter::enqueue(Stream& stream, const Items& frame, std::uint8_t* to) const {
  const Picture picture = as_used(frame.layout->picture);
  const Fitting fit = fitting(picture);
  Normalisation output = normalisation_;
  output.to = to;
  const auto launch = [&]<class Pixels>(Pixels pixels) {
    locate(pixels, frame);
    Resizing<Pixels> job{
        pixels,
        picture.visible,
        picture.orientation,
        resized_axis(options_.filter, fit.width, fit.scaled_width, fit.left, width_),
        resized_axis(options_.filter, fit.height, fit.scaled_height, fit.top, height_),
        output};
    // Pillow does, and a cubic can make more than one level of that.
    job.rounds = options_.filter == Filter::kBicubic && frame.encoding.bits == 8;
    // Otherwise a small tensor of a large frame would have too few tiles to fill a GPU.
    if (job.down.ratio > 3) job.tile_rows /= 2;
    for_each_tile(stream, job.tiles(), job);
  };
  const bool is_wide = frame.encoding.bytes == 2;
  if (picture.is_yuv) {
    is_wide ? launch(YuvPixels<2>{pixels_}) : launch(YuvPixels<1>{pixels_});
  } else {
    is_wide ? launch(RgbPixels<2>{pixels_}) : launch(RgbPixels<1>{pixels_});
  }
}

}  // namespace cudachunk::kernels
