// Long filters, and whole radio and audio jobs on cached files.

#include <fcntl.h>

#include <cmath>
#include <iostream>
#include <numbers>

#include "gst-tests/bench/player.hpp"
#include "gst-tests/bench/resident.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "gst-tests/support/scratch.hpp"
#include "kernels/formats/descriptor.hpp"

namespace cudachunk::bench {
namespace {

constexpr std::size_t kFilteredChunk = 64 * kMiB;
constexpr const char* kUnchecked =
    "  (its baseline is not installed, so the result is not checked)\n";

// Whole numbers of 16 bits, as floats.
Bytes noise_file() { return bytes_of(Resident::values(kGiB / sizeof(float))); }

std::string write_taps(const Scratch& files, std::size_t length) {
  return files.write("taps.npy", npy_file("'<f4'", '(' + std::to_string(length) + ",)",
                                          bytes_of(Resident::values(length))));
}

// The medians of the lines, and then that of the best threaded read of the file "in".
std::vector<double> against_reading(Yardstick& yardstick, const Scratch& files,
                                    std::vector<Trial> lines) {
  const Descriptor file{open(files.path("in").c_str(), O_RDONLY | O_CLOEXEC)};
  return against_threads(std::move(lines),
                         [&](int threads) { return yardstick.read_on(threads, file.get()); });
}

void bench_filter(Yardstick& yardstick, const Scratch& files, const BlockPtr& chunk,
                  std::size_t length) {
  const std::string fir = "cudachunkfir taps=" + write_taps(files, length);
  Player line{"cudachunkfilesrc location=" + files.path("in") +
                  " ! cudachunkupload type=complex64 ! " + fir +
                  " ! cudachunkreduce op=rms items=1048576 ! cudachunkdownload ! cudachunkfilesink "
                  "location=" +
                  files.path("out"),
              Player::HasSink{}};
  const auto rates = against_reading(yardstick, files, {[&] { return line.pass(); }});
  Resident alone{chunk, fir, "type=complex64,dims=<0>", kFilteredChunk};
  const double on_device = medians({[&] { return alone.pass(); }}).front();
  print_row(std::to_string(length) + " taps, into a reduction", rates[0], "best threaded read",
            rates[1], Target{0.8});

  double from_file = 0;
  double resident = 0;
  if (figures_from("cupy_filters.py", {files.path("")}) >> from_file >> resident) {
    require_close(fir, files.read("out"), files.read("baseline"));
    print_row("", rates[0], "CuPy's overlap-save", from_file, Target{1});
    print_row("  alone, on the device", on_device, "CuPy's overlap-save", resident, Target{1.5});
  } else {
    print_figure("  alone, on the device", on_device);
    std::cout << kUnchecked;
  }
}

// A station whose audio is a tone. Noise would put the demodulator on the cut of arg(), where
// rounding decides between 1 and -1.
Bytes station_file() {
  constexpr std::size_t kPeriod = 2048;
  std::vector<double> parts;
  for (std::size_t n = 0; n < kPeriod; ++n) {
    const double phase = 50 * std::sin(2 * std::numbers::pi * static_cast<double>(n) / kPeriod);
    parts.insert(parts.end(), {std::cos(phase), std::sin(phase)});
  }
  Bytes samples(heap_input().begin(), heap_input().end());
  for (std::size_t at = 0; std::uint8_t& sample : samples)
    sample = static_cast<std::uint8_t>(124 + 100 * parts[at++ % (2 * kPeriod)] + sample % 8);
  return samples;
}

struct Job {
  std::string name;
  std::string source;  // The file "in" or its metadata, and the properties of the upload.
  std::string chain;
  std::string sink;  // It writes the file "out".
  std::vector<std::string> script;
  std::string baseline;
  std::optional<Target> of_reading;
  float tolerance = 1e-5F;
};

// The script leaves its result in the file "baseline".
void bench_job(Yardstick& yardstick, const Scratch& files, const Job& job) {
  const std::string line =
      "cudachunkfilesrc location=" + job.source + " ! " + job.chain + " ! cudachunkdownload ! ";
  Player dropping{line + "fakesink", Player::HasSink{}};
  Player saving{line + job.sink + " location=" + files.path("out"), Player::HasSink{}};
  const Trial pass = [&] {
    // Neither side pays for freeing the file of the pass before.
    std::filesystem::resize_file(files.path("out"), 0);
    return saving.pass();
  };
  files.write("out", "");
  const auto rates = against_reading(yardstick, files, {pass, [&] { return dropping.pass(); }});
  print_row(job.name, rates[0], "best threaded read", rates[2], job.of_reading);
  std::vector<std::string> arguments{job.script.begin() + 1, job.script.end()};
  arguments.push_back(files.path(""));
  double theirs = 0;
  double unsaved = 0;
  if (figures_from(job.script.front().c_str(), arguments) >> theirs >> unsaved) {
    require_close(job.name, files.read("out"), files.read("baseline"), job.tolerance);
    print_row("", rates[0], job.baseline, theirs, Target{2});
    print_row("  both without saving", rates[1], job.baseline, unsaved);
  } else {
    std::cout << kUnchecked;
  }
}

}  // namespace

void bench_filters(Yardstick& yardstick) {
  print_heading("FIR filters on 1 GiB of complex64 in memory", "GB/s");
  const Scratch files{"/dev/shm"};
  files.write("in", noise_file());
  const BlockPtr chunk = Resident::block_of(Resident::values());
  for (const std::size_t length : {128, 1024, 16384, 65536})
    bench_filter(yardstick, files, chunk, length);
}

void bench_signals(Yardstick& yardstick) {
  print_heading("Radio and audio jobs on a file of 1 GiB in memory", "GB/s");
  const Scratch files{"/dev/shm"};
  bench_job(
      yardstick, files,
      {.name = "the receiver",
       .source = files.write("in", station_file()) + " ! cudachunkupload type=cuint8 rate=2.4e6",
       .chain = "cudachunkresample rate=240000 ! cudachunkmap expr=\"arg(x * conj(x[-1])) / pi\" ! "
                "cudachunkiir b=0.054 a=1,-0.946 ! cudachunkresample rate=48000",
       // wavenc only adds a header, and cannot seek back for another pass.
       .sink = "audioconvert ! filesink",
       .script = {"cupy_radio.py", "receiver"},
       .baseline = "cupyx.scipy.signal",
       .of_reading = Target{0.7},
       .tolerance = 1e-4F});
  files.write("in", noise_file());
  bench_job(yardstick, files,
            {.name = "the channeliser",
             .source = files.write("band.sigmf-meta",
                                   R"({"global": {"core:datatype": "cf32_le", "core:dataset": "in",
                                                   "core:sample_rate": 1e8, "core:version": "1.2.0"}})") +
                       " ! cudachunkupload",
             .chain = "cudachunkfft size=1024 hop=512 shift=true taps=" + write_taps(files, 8192) +
                      " ! cudachunkview index=:,500:516",
             .sink = "cudachunkfilesink",
             .script = {"cupy_radio.py", "channeliser"},
             .baseline = "CuPy",
             .of_reading = Target{0.7}});
  bench_job(
      yardstick, files,
      {.name = "the mel line",
       .source = files.path("in") + " ! cudachunkupload type=float32 rate=48000",
       .chain =
           "cudachunkresample rate=16000 ! cudachunkfft size=400 hop=160 window=hann center=true ! "
           "cudachunkmap expr=norm(x) ! cudachunkmel ! cudachunkmap expr=\"log10(max(x, 1e-10))\"",
       .sink = "cudachunkfilesink",
       .script = {"torch_mel.py"},
       .baseline = "chunked torchaudio",
       .tolerance = 1e-3F});
}

}  // namespace cudachunk::bench
