#include "kernels/operations/tensor/tensor.hpp"

#include <algorithm>

#include "config.hpp"
#include "kernels/operations/tensor/normalise.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {
namespace {

void normalise_on_host(const Normalisation& job) {
  with_word(job.output, [&]<class Word>(Word) {
    for (std::size_t row = 0; row < job.height; ++row) {
      for (std::size_t column = 0; column < job.width; ++column)
        normalise_pixel<Word>(job, row, column);
    }
  });
}

class Tensor final : public Operation {
 public:
  explicit Tensor(TensorOptions options) : options_{std::move(options)} {}

  Plan plan(const Layout& input) override {
    const Layout& plane = input.planes.front();
    is_gray_ = input.samples() == plane.rows() * plane.shape[1];
    job_ = {.channels = channels_of(input),
            .width = static_cast<unsigned>(plane.shape[1]),
            .height = static_cast<unsigned>(plane.rows()),
            .pixel_stride = static_cast<unsigned>(plane.strides[1]),
            .wide = input.encoding.bytes == 2,
            .big_endian = input.encoding.big_endian,
            .scale = options_.scale,
            .output = encoding_of(options_.type),
            .channels_first = options_.channels_first};
    if (job_.scale == 0) {
      job_.scale = automatic_scale();
    } else if (job_.wide && options_.expects_bytes()) {
      warn_user("scale is set as for 8 bits, but " + input.pixel_format +
                " has 16, in which white is 65535. Leave scale unset, or put videoconvert before "
                "cudaupload.");
    }
    set_each("mean", options_.means, &Normalisation::Channel::mean);
    set_each("std", options_.deviations, &Normalisation::Channel::deviation);
    Shape dims{job_.height, job_.width};
    dims.insert(job_.channels_first ? dims.begin() : dims.end(), job_.channels);
    return {.output = Layout::dense(options_.type, dims), .batch = options_.batch};
  }

  void prepare([[maybe_unused]] const Setup& setup) override {
    if constexpr (CUDACHUNK_HAVE_CUDA) {
      setup.stream.launch({.cuda = [&](CUstream_st*) { return cuda::load_normalise(job_); }});
    }
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    Normalisation job = job_;
    job.to = chunk.out.data;
    for (const Layout& plane : chunk.in.layout->planes) {
      for (std::size_t place = 0; place < plane.components.size(); ++place) {
        if (plane.components[place] == Layout::kPadding) continue;
        Normalisation::Channel& channel = job.channel.at(plane.components[place]);
        channel.from = chunk.in.data + plane.offset + place * plane.strides[2];
        channel.row_stride = plane.row_stride();
      }
    }
    if (is_gray_) {
      for (Normalisation::Channel& channel : job.channel) {
        channel.from = job.channel.front().from;
        channel.row_stride = job.channel.front().row_stride;
      }
    }
    Kernel kernel{.host = [job] { normalise_on_host(job); }};
    if constexpr (CUDACHUNK_HAVE_CUDA) {
      kernel.cuda = [&](CUstream_st* handle) { return cuda::normalise(handle, job); };
    }
    stream.launch(std::move(kernel));
  }

 private:
  [[nodiscard]] float automatic_scale() const {
    const float white = job_.wide ? 65535.0F : 255.0F;
    if (options_.type == SampleType::kUint8) return 255 / white;
    return job_.output.is_integer() ? 1 : 1 / white;
  }

  [[nodiscard]] unsigned channels_of(const Layout& input) const {
    int present = 0;
    for (const Layout& plane : input.planes)
      present = std::max(present, std::ranges::max(plane.components) + 1);
    const auto listed =
        static_cast<int>(std::max(options_.means.size(), options_.deviations.size()));
    const int automatic = listed > 1 ? listed : present;
    const int count = options_.channels != 0 ? options_.channels : automatic;
    if (count != present && count != 3) {
      throw UserError{std::string{options_.channels != 0 ? "channels" : "mean or std"} +
                      " asks for " + std::to_string(count) + " channels, but " +
                      input.pixel_format + " has " + std::to_string(present) +
                      ". Only alpha can be left out, and gray repeated three times; for anything "
                      "else, convert the frames first."};
    }
    return count;
  }

  void set_each(const std::string& property, const std::vector<float>& values,
                float Normalisation::Channel::* field) {
    if (values.size() > 1 && values.size() != job_.channels) {
      throw UserError{property + " has " + std::to_string(values.size()) +
                      " numbers, for a tensor of " + std::to_string(job_.channels) + " channels."};
    }
    for (std::size_t i = 0; i < job_.channels && !values.empty(); ++i)
      job_.channel.at(i).*field = values[i % values.size()];
  }

  TensorOptions options_;
  Normalisation job_;  // Without its addresses.
  bool is_gray_ = false;
};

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

std::unique_ptr<Operation> make_tensor(TensorOptions options) {
  return std::make_unique<Tensor>(std::move(options));
}

}  // namespace cudachunk::kernels
