#include "kernels/operations/fir/fir.hpp"

#include <utility>

#include "kernels/operations/fir/filter.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {
namespace {

// Up to this length, the direct method is slow at worst. So it is chosen wherever someone may
// wait for a block in vain, or holding one might not fit the memory.
constexpr std::size_t kMostAffordableTaps = 65536;
constexpr std::size_t kMostBlockSamples = std::size_t{1} << 26;

class Fir final : public Operation {
 public:
  explicit Fir(FirOptions options)
      : taps_{options.taps ? std::move(*options.taps) : Taps::lowpass(1, 1)},
        options_{std::move(options)} {}

  Plan plan(const Layout& input) override {
    if (options_.lowpass != 0) taps_ = Taps::lowpass(options_.length, cutoff_for(input));
    taps_.fit(input);
    width_ = input.media == Media::kTensor ? input.samples() : 0;
    blocking_ = choose_blocking(input);
    log_info(blocking_ ? "Filtering through transforms of " + std::to_string(blocking_->size)
                       : "Filtering directly");
    // The output that is kept is that of a group's first item.
    return {.output = input.as_floats(input.is_complex() || taps_.parts() == 2),
            .cadence = blocking_ ? blocking_->cadence : decimation().cadence(taps_.length())};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    filter_.reset();
    if (setup.audio_gain() != setup.full_scale_gain() && taps_.parts() == 1) {
      warn_user("decimate=" + std::to_string(options_.decimation) +
                " does not divide the rate, so the integer audio "
                "becomes a tensor, which is not scaled to full scale 1. For that, upload F32LE.");
    }
    filter_ = blocking_ ? make_fft_filter(setup, taps_, setup.audio_gain(), *blocking_)
                        : make_direct_filter(setup, taps_, setup.audio_gain(), decimation());
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    items_ += chunk.in.count;
    if (chunk.out.count != 0) filter_->run(stream, chunk);
  }

  void review() override {
    constexpr std::size_t kWide = 16;
    const std::uint64_t items = std::exchange(items_, 0);
    if (items == 0 || items >= taps_.length() || width_ < kWide || width_ <= items) return;
    warn_user("The whole stream had " + std::to_string(items) + (items == 1 ? " item" : " items") +
              " of " + std::to_string(width_) + " samples, fewer than the " +
              std::to_string(taps_.length()) +
              " taps. The filter runs along the first axis, from item to item. If time is the "
              "last axis, save the array transposed (x.T), or a single row as x.ravel().");
  }

 private:
  [[nodiscard]] Resampling decimation() const { return {.down = options_.decimation}; }

  [[nodiscard]] double cutoff_for(const Layout& input) const {
    const std::string setting = "lowpass=" + to_text(options_.lowpass);
    const double half = input.known_rate(setting) / 2;
    if (options_.lowpass < half) return options_.lowpass / half;
    throw UserError{setting + " is not below half the input's rate, which is " + to_text(half) +
                    " Hz."};
  }

  // Empty for the direct method.
  [[nodiscard]] std::optional<Blocking> choose_blocking(const Layout& input) const {
    const std::size_t length = taps_.length();
    const std::size_t step = options_.decimation;
    if (options_.method == FirMethod::kFft) return Blocking::of(length, step);
    if (options_.method == FirMethod::kDirect || length / step <= kMostDirectProducts)
      return std::nullopt;
    const auto [seconds, may_be_awaited] = options_.patience();
    const double items = seconds ? std::min(*seconds * input.rate, 1e9) : 1e9;
    const Blocking blocking = Blocking::of(length, step, static_cast<std::uint64_t>(items));
    const bool is_risky = may_be_awaited || blocking.size * input.samples() > kMostBlockSamples;
    const bool is_faster = length * blocking.cadence.out > kMostDirectProducts * blocking.size;
    return is_faster && (!is_risky || length > kMostAffordableTaps) ? std::optional{blocking}
                                                                    : std::nullopt;
  }

  Taps taps_;
  FirOptions options_;
  std::optional<Blocking> blocking_;
  std::unique_ptr<Filter> filter_;
  std::size_t width_ = 0;    // Samples in an item of a tensor.
  std::uint64_t items_ = 0;  // In the stream so far.
};

}  // namespace

std::unique_ptr<Operation> make_fir(FirOptions options) {
  return std::make_unique<Fir>(std::move(options));
}

}  // namespace cudachunk::kernels
