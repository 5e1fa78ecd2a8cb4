// Whole jobs on cached files of images.

#include <fcntl.h>
#include <sys/mman.h>

#include <fstream>
#include <iostream>

#include "gst-tests/bench/player.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "gst-tests/support/scratch.hpp"
#include "kernels/formats/descriptor.hpp"

namespace cudachunk::bench {
namespace {

// The data of a .npy file, of so many bytes.
ByteView data_of(const Bytes& file, std::size_t bytes) { return ByteView{file}.last(bytes); }

// Compares with the script, which leaves its result in the file "cupy".
void print_against_cupy(const Scratch& files, const std::string& job, double ours,
                        std::size_t bytes) {
  if (double cupy = 0; figures_from("cupy_images.py", {job, files.path("")}) >> cupy) {
    require_close(job, data_of(files.read("out.npy"), bytes), files.read("cupy"));
    print_row("", ours, "chunked CuPy", cupy, Target{2});
  } else {
    std::cout << "  (CuPy is not installed, so the result is not checked)\n";
  }
}

void bench_binning(Yardstick& yardstick) {
  constexpr std::size_t kPixels = 2048 * 2048;
  const Scratch files{"/dev/shm"};
  std::vector<float> dark;
  std::vector<float> gain;
  for (const std::uint16_t noise : values_of<std::uint16_t>(random_bytes(2 * kPixels))) {
    dark.push_back(static_cast<float>(noise % 1000));
    gain.push_back(0.5F + static_cast<float>(noise) / 65536);
  }
  const std::string job =
      "cudachunkfilesrc location=" +
      files.write("scan.npy", npy_file("'<u2'", "(128, 2048, 2048)", heap_input().first(kGiB))) +
      " ! cudachunkupload ! cudachunkmap expr=(x-dark)*gain type=float32 arrays=dark=" +
      files.write("dark.npy", npy_file("'<f4'", "(2048, 2048)", bytes_of(dark))) +
      ",gain=" + files.write("gain.npy", npy_file("'<f4'", "(2048, 2048)", bytes_of(gain))) +
      " ! cudachunkmap expr=median(x,x[0,-1,0],x[0,1,0],x[0,0,-1],x[0,0,1]) edge=nearest"
      " ! cudachunkview reshape=1024,2,1024,2 ! cudachunkreduce op=sum axes=2,4 ! "
      "cudachunkdownload";
  Player saving{job + " ! cudachunkfilesink location=" + files.path("out.npy"), Player::HasSink{}};
  Player dropping{job + " ! fakesink", Player::HasSink{}};
  const Trial pass = [&] {
    std::filesystem::remove(files.path("out.npy"));
    return saving.pass();
  };
  const Descriptor file{open(files.path("scan.npy").c_str(), O_RDONLY | O_CLOEXEC)};
  const auto rates = against_threads({pass, [&] { return dropping.pass(); }}, [&](int threads) {
    return yardstick.read_on(threads, file.get());
  });
  print_row("the binning line, 1 GiB", rates[0], "best threaded read", rates[2], Target{0.8});
  print_against_cupy(files, "binning", rates[0], kGiB / 2);
  // The result is half as large as the input.
  const double writing = against_threads({}, [&](int threads) {
    return yardstick.write_on(threads, Descriptor{memfd_create("yardstick", MFD_CLOEXEC)}.get());
  })[0];
  print_row("its output", rates[0] / 2, "best threaded write", writing);
  print_row("the same into fakesink", rates[1], "best threaded read", rates[2]);
}

void bench_gaussian(Yardstick& yardstick) {
  constexpr int kGibibytes = 4;
  const Scratch files{"/dev/shm"};
  const std::string path = files.write("volume.npy", npy_file("'<f4'", "(1024, 1024, 1024)", {}));
  for (int part = 0; part < kGibibytes; ++part) {
    const ByteView noise = heap_input().subspan(part * kGiB / kGibibytes, kGiB / kGibibytes);
    const std::vector<float> values{noise.begin(), noise.end()};
    std::ofstream{path, std::ios::app | std::ios::binary}.write(
        reinterpret_cast<const char*>(values.data()), kGiB);
  }
  Player ours{"cudachunkfilesrc location=" + path +
                  " ! cudachunkupload ! cudachunkconvolve sigma=2 ! cudachunkreduce op=max ! "
                  "cudachunkdownload ! cudachunkfilesink location=" +
                  files.path("out.npy"),
              Player::HasSink{}};
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  const auto rates = against_threads({[&] { return kGibibytes * ours.pass(); }}, [&](int threads) {
    return yardstick.read_on(threads, file.get());
  });
  print_row("Gaussian of a 4 GiB volume", rates[0], "best threaded read", rates[1], Target{0.8});
  print_against_cupy(files, "gaussian", rates[0], 4 * kMiB);
}

}  // namespace

void bench_images(Yardstick& yardstick) {
  print_heading("Jobs on images in a file in memory", "GB/s");
  bench_binning(yardstick);
  bench_gaussian(yardstick);
}

}  // namespace cudachunk::bench
