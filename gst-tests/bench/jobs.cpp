// Whole jobs on a cached file.

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "gst-tests/bench/player.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "gst-tests/support/reference.hpp"
#include "gst-tests/support/scratch.hpp"
#include "kernels/formats/descriptor.hpp"

namespace cudachunk::bench {
namespace {

void bench_reading(Yardstick& yardstick, const Scratch& files) {
  const std::string input = " location=" + files.path("in");
  const std::string reduce = " ! cudachunkupload type=int32 ! cudachunkreduce ! cudachunkdownload";
  std::int64_t sum = 0;
  for (std::size_t at = 0; at < kGiB; at += 4)
    sum += kernels::load<std::int32_t>(&heap_input()[at]);
  std::atomic<int> right{0};
  const auto check = [&](ByteView result) {
    right += std::abs(values_of<float>(result).at(0) / static_cast<double>(sum) - 1) < 1e-7 ? 1 : 0;
  };
  Player ours{"cudachunkfilesrc" + input + reduce, check};
  Player stock{"filesrc" + input + reduce, check};

  std::istringstream cupy = figures_from(
      "cupy_spectrum.py", {files.path("in"), files.path("lowpass.npy"), files.path("cupy")});
  double cupy_rate = 0;
  if (!(cupy >> cupy_rate))
    files.write("lowpass.npy",
                npy_file("'<f4'", "(128,)", bytes_of(std::vector<float>(128, 1.0F / 128))));
  const std::string line =
      "cudachunkfilesrc" + input +
      " ! cudachunkupload type=cint16 ! cudachunkfir decimate=4 taps=" + files.path("lowpass.npy") +
      " ! cudachunkfft size=4096 window=hann ! cudachunkmap expr=norm(x) ! cudachunkreduce op=mean "
      "items=64 ! cudachunkdownload ! "
      "cudachunkfilesink location=" +
      files.path("spectra");
  Player spectrum{line, Player::HasSink{}};

  const Descriptor file{open(files.path("in").c_str(), O_RDONLY | O_CLOEXEC)};
  const auto rates = against_threads(
      {[&] { return ours.pass(); }, [&] { return stock.pass(); }, [&] { return spectrum.pass(); },
       [&] { return rate_of(kGiB, [&] { Player{line, Player::HasSink{}}.pass(); }); }},
      [&](int threads) { return yardstick.read_on(threads, file.get()); });
  require_same("The sum", right == 2 * 6 ? "" : "it differs from the processor's");
  print_row("file, upload, reduce", rates[0], "best threaded read", rates[4], Target{0.8});
  print_row("", rates[0], "the same with filesrc", rates[1], Target{4});
  print_row("the spectrum line", rates[2], "best threaded read", rates[4], Target{0.7});
  if (cupy_rate != 0) {
    require_close("The spectrum line", files.read("spectra"), files.read("cupy"));
    print_row("", rates[2], "chunked CuPy", cupy_rate, Target{1});
  } else {
    std::cout << "  (CuPy is not installed, so the spectra are not checked)\n";
  }
  print_row("the same, with start and stop", rates[3], "without", rates[2], Target{0.75});
}

void bench_writing(Yardstick& yardstick, const Scratch& files) {
  Player ours{
      "cudachunkfilesrc location=" + files.path("in") +
          " ! cudachunkupload ! cudachunkscale ! cudachunkdownload ! cudachunkfilesink location=" +
          files.path("out"),
      Player::HasSink{}};
  // Neither side pays for freeing the file of the pass before.
  const Trial pass = [&] {
    std::filesystem::remove(files.path("out"));
    return ours.pass();
  };
  const auto rates = against_threads({pass}, [&](int threads) {
    return yardstick.write_on(threads, Descriptor{memfd_create("yardstick", MFD_CLOEXEC)}.get());
  });
  require_same("File to file",
               difference(files.read("out"), scaled(heap_input(), SampleType::kFloat32, 2)));
  print_row("file to file", rates[0], "best threaded write", rates[1], Target{0.9});
}

}  // namespace

void bench_jobs(Yardstick& yardstick) {
  print_heading("Jobs on a file of 1 GiB in memory", "GB/s");
  const Scratch files{"/dev/shm"};
  files.write("in", heap_input());
  bench_reading(yardstick, files);
  bench_writing(yardstick, files);
}

}  // namespace cudachunk::bench
