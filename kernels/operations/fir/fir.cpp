#include "kernels/operations/fir/fir.hpp"

#include <utility>

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/gathering.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/fir/convolution.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {
namespace {

constexpr std::size_t kMostTaps = 65536;

void check_length(std::size_t length) {
  if (length <= kMostTaps) return;
  throw UserError{"taps has " + std::to_string(length) + " numbers; the limit is " +
                  std::to_string(kMostTaps) + "."};
}

class Fir final : public Operation {
 public:
  explicit Fir(FirOptions options)
      : taps_{std::move(options.taps)}, rate_{options.rate}, decimation_{options.decimation} {
    check_length(taps_.shape().back());
  }

  Plan plan(const Layout& input) override {
    choose_rows(input);
    if (rate_ != 0 && input.rate != 0 && rate_ != input.rate) {
      warn_user("taps was recorded at " + std::to_string(std::lround(rate_)) +
                " Hz, but the input has " + std::to_string(std::lround(input.rate)) +
                " Hz, which shifts the filter's response. Resample one of them.");
    }
    width_ = input.media == Media::kTensor ? input.samples() : 0;
    const bool complex = input.is_complex() || taps_.is_complex();
    // The output that is kept is that of a group's first item.
    return {.output = Layout::dense(complex ? SampleType::kComplex64 : SampleType::kFloat32,
                                    input.tensor_shape(), input.media),
            .cadence = {.in = decimation_,
                        .history = length_ - 1,
                        .lookahead = 1 - static_cast<std::int64_t>(decimation_)}};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    tap_space_ = Workspace{setup.device};
    samples_ = Workspace{setup.device};
    device_taps_ =
        tap_space_.fill(setup.stream, taps_, taps_.is_complex() ? 2 : 1, setup.audio_gain());
    with_types(setup.input.encoding, [&]<class Sample, class Tap>(Sample, Tap) {
      load_jobs<Gathering, Convolution<Sample, Tap>>(setup.stream);
    });
  }

  // The input is converted once beforehand, because each sample is read many times.
  void enqueue(Stream& stream, const Chunk& chunk) override {
    items_ += chunk.in.count;
    if (chunk.out.count == 0) return;
    const Window& in = chunk.in;
    const std::size_t samples = (length_ + (chunk.out.count - 1) * decimation_) * in.channels;
    auto* floats = samples_.reserve<float>(stream, samples * in.encoding.parts);
    const std::int64_t oldest = chunk.start + 1 - static_cast<std::int64_t>(length_);
    for_each(stream, samples, Gathering{in, oldest, floats, in.encoding.parts});
    with_types(in.encoding, [&]<class Sample, class Tap>(Sample, Tap) {
      using Job = Convolution<Sample, Tap>;
      for_each(stream, chunk.out.count * in.channels,
               Job{.oldest = reinterpret_cast<const Sample*>(floats),
                   .taps = reinterpret_cast<const Tap*>(device_taps_),
                   .out = chunk.out.as<typename Job::Result>(),
                   .channels = in.channels,
                   .step = decimation_,
                   .tap_stride = rows_ == 1 ? 0 : length_,
                   .length = static_cast<int>(length_)});
    });
  }

  void review() override {
    constexpr std::size_t kWide = 16;
    const std::uint64_t items = std::exchange(items_, 0);
    if (items == 0 || items >= length_ || width_ < kWide || width_ <= items) return;
    warn_user("The whole stream had " + std::to_string(items) + (items == 1 ? " item" : " items") +
              " of " + std::to_string(width_) + " samples, fewer than the " +
              std::to_string(length_) +
              " taps. The filter runs along the first axis, from item to item. If time is the "
              "last axis, save the array transposed (x.T), or a single row as x.ravel().");
  }

 private:
  void choose_rows(const Layout& input) {
    length_ = taps_.shape().back();
    rows_ = taps_.count() / length_;
    if (rows_ == 1) return;
    const bool matches = rows_ == input.samples();
    const std::string rows = std::to_string(rows_);
    if (length_ == 1 && matches) {
      warn_user("taps has the shape (" + rows + ", 1), so each of the " + rows +
                " channels gets a single tap of its own. For one filter of " + rows +
                " taps, save them as a row.");
    } else if (length_ == 1) {
      std::swap(rows_, length_);
      check_length(length_);
    } else if (!matches) {
      throw InputError{"taps has " + rows + " rows of " + std::to_string(length_) + ", but each " +
                       input.name + " has " + std::to_string(input.samples()) +
                       " channels. Give one row or column for all, or one row for each."};
    }
  }

  // Calls `function` with a value of the samples' type, and one of the taps'.
  template <class Function>
  void with_types(const Encoding& input, Function function) const {
    const auto with_taps = [&](auto sample) {
      taps_.is_complex() ? function(sample, Pair{}) : function(sample, float{});
    };
    input.parts == 2 ? with_taps(Pair{}) : with_taps(float{});
  }

  npy::Array taps_;
  double rate_;
  std::size_t decimation_;
  std::size_t length_ = 1;
  std::size_t rows_ = 1;
  std::size_t width_ = 0;    // Samples in an item of a tensor.
  std::uint64_t items_ = 0;  // In the stream so far.
  Workspace tap_space_;
  const float* device_taps_ = nullptr;
  Workspace samples_;
};

}  // namespace

std::unique_ptr<Operation> make_fir(FirOptions options) {
  return std::make_unique<Fir>(std::move(options));
}

}  // namespace cudachunk::kernels
