#include "kernels/operations/fir/fir.hpp"

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/gathering.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/fir/convolution.hpp"

namespace cudachunk::kernels {
namespace {

class Fir final : public Operation {
 public:
  Fir(npy::Array taps, std::size_t decimation) : taps_{std::move(taps)}, decimation_{decimation} {}

  Plan plan(const Layout& input) override {
    if (rows_ != 1 && rows_ != input.samples()) {
      throw InputError{"taps has " + std::to_string(rows_) + " rows, but each " + input.name +
                       " has " + std::to_string(input.samples()) +
                       " channels. Give one row for all, or one for each."};
    }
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
    device_taps_ = tap_space_.fill(setup.stream, taps_, taps_.is_complex() ? 2 : 1);
    with_types(setup.input.encoding, [&]<class Sample, class Tap>(Sample, Tap) {
      load_jobs<Gathering, Convolution<Sample, Tap>>(setup.stream);
    });
  }

  // The input is converted once beforehand, because each sample is read many times.
  void enqueue(Stream& stream, const Chunk& chunk) override {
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

 private:
  // Calls `function` with a value of the samples' type, and one of the taps'.
  template <class Function>
  void with_types(const Encoding& input, Function function) const {
    const auto with_taps = [&](auto sample) {
      taps_.is_complex() ? function(sample, Pair{}) : function(sample, float{});
    };
    input.parts == 2 ? with_taps(Pair{}) : with_taps(float{});
  }

  npy::Array taps_;
  std::size_t decimation_;
  std::size_t length_ = taps_.shape().back();
  std::size_t rows_ = taps_.count() / length_;
  Workspace tap_space_;
  const float* device_taps_ = nullptr;
  Workspace samples_;
};

}  // namespace

std::unique_ptr<Operation> make_fir(npy::Array taps, std::size_t decimation) {
  return std::make_unique<Fir>(std::move(taps), decimation);
}

}  // namespace cudachunk::kernels
