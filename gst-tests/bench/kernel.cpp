// The scale kernel alone, on data that is already on the device.

#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/reference.hpp"
#include "kernels/operations/scale/launch.hpp"
#include "kernels/runtime/block_pool.hpp"

namespace cudachunk::bench {

void bench_kernel(Yardstick& /*yardstick*/) {
  print_heading("The scale kernel on 1 GiB", "GB/s read plus written");
  const auto device = open_cuda_device(0);
  const Block in{{device}, Space::kDevice, kGiB};
  const Block out{{device}, Space::kDevice, kGiB};
  const Block result{{device}, Space::kPinned, kGiB};
  FencedStream stream{device, "bench"};

  // Random bytes, repeated, so that the reference need not compute a gigabyte for each type.
  const Bytes pattern = random_bytes(3 * kMiB + 8);
  for (std::size_t at = 0; at < kGiB; at += pattern.size()) {
    std::memcpy(result.data() + at, pattern.data(), std::min(pattern.size(), kGiB - at));
  }
  device->copy_now(in.data(), result.data(), kGiB);

  const auto timed = [&](const std::function<void()>& enqueue) {
    return on_device(stream, 2 * kGiB, enqueue);
  };
  for (const SampleInfo& sample : kSampleTypes) {
    // Whole and fractional factors take different paths; the slower one counts.
    const auto scale_by = [&](double factor) {
      return timed([&, factor] {
        kernels::scale(stream.stream(), kernels::Samples{in.data(), out.data(), kGiB, sample.type},
                       {factor});
      });
    };
    for (const double factor : {2.0, 0.7}) {
      scale_by(factor)();
      device->copy_now(result.data(), out.data(), kGiB);
      const ByteView actual{reinterpret_cast<const std::uint8_t*>(result.data()), kGiB};
      require_same(sample.name, difference(actual.first(pattern.size()),
                                           scaled(pattern, sample.type, factor), sample.type));
      require_same(sample.name,
                   difference(actual.subspan(pattern.size()), actual.first(kGiB - pattern.size())));
    }
    const auto rates = medians({scale_by(2), scale_by(0.7),
                                timed([&] { stream.stream().copy(out.data(), in.data(), kGiB); })});
    print_row(sample.name, std::min(rates[0], rates[1]), "device copy", rates[2],
              Target{sample.type == SampleType::kFloat32 ? 0.95 : 0.85});
  }
}

}  // namespace cudachunk::bench
