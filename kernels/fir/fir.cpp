#include "kernels/fir/fir.hpp"

#include <utility>

#include "kernels/fir/convolution.hpp"
#include "kernels/series/for_each.hpp"
#include "kernels/series/workspace.hpp"

namespace cudachunk::kernels {
namespace {

template <class Sample, class Tap>
class Fir final : public SeriesOperation {
 public:
  Fir(const FirPlan& plan, const std::shared_ptr<Device>& device, Stream& stream)
      : taps_{device},
        history_{device},
        job_{.taps = reinterpret_cast<const Tap*>(
                 taps_.fill(stream, plan.taps, plan.complex_taps ? 2 : 1)),
             .step = plan.decimation,
             .tap_stride = std::cmp_equal(plan.taps.size(), plan.length)
                               ? 0
                               : static_cast<std::size_t>(plan.length),
             .length = plan.length} {
    load_jobs<Gathering, Job>(stream);
  }

  // The chunk is converted once, behind its history, because each sample is read many times.
  void take(Stream& stream, const Series& in, std::uint64_t earlier, std::byte* out,
            std::size_t outputs) override {
    if (earlier == 0) history_.clear();
    const float* samples = history_.keep(stream, in, job_.length - 1 + in.items);
    if (outputs == 0) return;
    const std::size_t skipped = (job_.step - earlier % job_.step) % job_.step;
    Job job = job_;
    job.oldest = reinterpret_cast<const Sample*>(samples) + skipped * in.channels;
    job.out = reinterpret_cast<typename Job::Result*>(out);
    job.channels = in.channels;
    for_each(stream, outputs * in.channels, job);
  }

 private:
  using Job = Convolution<Sample, Tap>;

  Workspace taps_;
  History history_;
  Job job_;
};

template <class Sample>
std::unique_ptr<SeriesOperation> make(const FirPlan& plan, const std::shared_ptr<Device>& device,
                                      Stream& stream) {
  if (plan.complex_taps) return std::make_unique<Fir<Sample, Pair>>(plan, device, stream);
  return std::make_unique<Fir<Sample, float>>(plan, device, stream);
}

}  // namespace

std::unique_ptr<SeriesOperation> make_fir(const FirPlan& plan,
                                          const std::shared_ptr<Device>& device, Stream& stream) {
  return plan.complex_input ? make<Pair>(plan, device, stream) : make<float>(plan, device, stream);
}

}  // namespace cudachunk::kernels
