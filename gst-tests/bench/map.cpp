// The calibration line: (x - dark) * gain * k, from uint16 images to float16.

#include <iostream>

#include "gst-tests/bench/feed.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "gst-tests/support/reference.hpp"
#include "gst-tests/support/scratch.hpp"
#include "kernels/expression/translate.hpp"
#include "kernels/operations/map/compiled_map.hpp"

namespace cudachunk::bench {
namespace {

constexpr std::size_t kPixels = 2048 * 2048;
constexpr std::size_t kImage = 2 * kPixels;
constexpr const char* kExpression = "(x - dark) * gain * k";

struct Calibration {
  Calibration() {
    const auto noise = values_of<std::uint16_t>(random_bytes(2 * kImage));
    for (std::size_t n = 0; n < kPixels; ++n) {
      dark[n] = static_cast<float>(noise[n]) / 64;
      gain[n] = 0.5F + static_cast<float>(noise[kPixels + n]) / 65536;
    }
  }

  static std::string file_of(const std::vector<float>& values) {
    return npy_file("'<f4'", "(2048, 2048)", bytes_of(values));
  }

  // `output` is what `input` became, from the start of an image on.
  void verify(ByteView input, ByteView output) const {
    const auto samples = values_of<std::uint16_t>(input);
    std::vector<_Float16> expected(samples.size());
    for (std::size_t n = 0; n < samples.size(); ++n) {
      expected[n] = static_cast<_Float16>((static_cast<float>(samples[n]) - dark[n % kPixels]) *
                                          gain[n % kPixels] * 0.5F);
    }
    require_same(kExpression, difference(output, bytes_of(expected)));
  }

  std::vector<float> dark = std::vector<float>(kPixels);
  std::vector<float> gain = std::vector<float>(kPixels);
};

void bench_kernel_alone(const Calibration& calibration) {
  print_heading("The calibration kernel on one chunk of 1 GiB", "GB/s of input plus output");
  const auto device = open_cuda_device(0);
  const kernels::Broadcast whole{{{1, kPixels, 1}}};
  kernels::CompiledMap map{
      {.program =
           translate(expression::parse(kExpression), {{{"x"}}, {{"dark"}, {"gain"}}, {{"k"}}}),
       .inputs = {encoding_of(SampleType::kUint16)},
       .output = encoding_of(SampleType::kFloat16),
       .arrays = {whole, whole},
       .item = kPixels},
      {kernels::upload(npy::Array{Calibration::file_of(calibration.dark)}, false, device),
       kernels::upload(npy::Array{Calibration::file_of(calibration.gain)}, false, device)},
      *device,
      jit::compile};
  map.set_params(std::array{0.5});

  // Three images, repeated, so that the reference need not compute a gigabyte.
  const ByteView pattern = heap_input().first(3 * kImage);
  const Block in{{device}, Space::kDevice, kGiB};
  const Block out{{device}, Space::kDevice, kGiB};
  for (std::size_t at = 0; at < kGiB; at += pattern.size()) {
    device->copy_now(in.data() + at, std::as_bytes(pattern).data(),
                     std::min(pattern.size(), kGiB - at));
  }
  FencedStream stream{device, "bench"};
  const auto samples_of = [](const Block& block) {
    return kernels::Strided{reinterpret_cast<std::uint8_t*>(block.data()), 0, 2};
  };
  const Trial ours = on_device(stream, 2 * kGiB, [&] {
    map.launch(stream.stream(),
               {.in = {samples_of(in)}, .out = samples_of(out), .columns = kGiB / 2});
  });
  ours();
  Bytes result(kGiB);
  device->copy_now(std::as_writable_bytes(std::span{result}).data(), out.data(), kGiB);
  const ByteView actual{result};
  calibration.verify(pattern, actual.first(pattern.size()));
  require_same(kExpression,
               difference(actual.subspan(pattern.size()), actual.first(kGiB - pattern.size())));

  const auto rates = medians({ours, on_device(stream, 2 * kGiB, [&] {
                                stream.stream().copy(out.data(), in.data(), kGiB);
                              })});
  print_row("cudachunkmap", rates[0], "device copy", rates[1], Target{0.85});
  if (double eager = 0; figures_from("torch_calibration.py") >> eager) {
    print_row("", rates[0], "eager PyTorch", eager, Target{2});
  } else {
    std::cout << "  (PyTorch is not installed, or did not run)\n";
  }
}

void bench_whole_line(const Calibration& calibration) {
  const Scratch files;
  const std::string upload = "cudachunkupload type=uint16 dims=2048,2048 ! ";
  const std::string line = upload + "cudachunkmap expr=\"" + kExpression +
                           "\" params=k=0.5 type=float16 arrays=dark=" +
                           files.write("dark", Calibration::file_of(calibration.dark)) +
                           ",gain=" + files.write("gain", Calibration::file_of(calibration.gain)) +
                           " ! cudachunkdownload";
  g_setenv("GST_CUDACHUNK_CACHE", files.path("cache").c_str(), TRUE);

  print_heading("Starting the calibration line, up to the end of two images", "ms");
  const ByteView input = heap_input().first(2 * kImage);
  const std::string source = "filesrc location=" + files.write("in", input) + " ! ";
  for (const bool first : {true, false}) {
    const std::size_t compiled = jit::compilations();
    Bytes output;
    Pipeline pipeline{source + line + " ! fakesink name=sink"};
    pipeline.on_buffer("sink", append_to(output));
    const auto start = Clock::now();
    require_same(line, pipeline.run());
    print_figure(first ? "first start" : "second start",
                 std::chrono::duration<double, std::milli>{Clock::now() - start}.count());
    print_figure("  compilations", static_cast<double>(jit::compilations() - compiled),
                 first ? std::nullopt : std::optional{Target{0, true}});
    calibration.verify(input, output);
  }

  print_heading("The calibration line, end to end", "GB/s");
  for (const From from : {From::kPool, From::kHeap}) {
    Feed map{{from, kImage, line}};
    Feed scale{{from, kImage, upload + "cudachunkscale ! cudachunkdownload"}};
    const auto rates = medians({map.trial(), scale.trial()});
    print_row(to_string(from), rates[0], "cudachunkscale", rates[1], Target{0.95});
  }
}

}  // namespace

void bench_map(Yardstick& /*yardstick*/) {
  const Calibration calibration;
  bench_kernel_alone(calibration);
  bench_whole_line(calibration);
}

}  // namespace cudachunk::bench
