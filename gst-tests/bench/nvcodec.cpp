// Stock's pipelines, with our two elements and with its own.

#include <algorithm>
#include <iostream>

#include "gst-tests/bench/feed.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/nvcodec/neighbour.hpp"
#include "gst-tests/support/nvcodec/stock_elements.hpp"

namespace cudachunk::bench {
namespace {

constexpr std::size_t kCompared = 12;

void compare_conversion(const char* size, const Picture& picture, const std::string& to) {
  const std::size_t bytes = picture.video.size;
  const auto spec = [&](From from, const std::string& chain, std::size_t pass_bytes) {
    return Feed::Spec{.from = from,
                      .buffer_bytes = bytes,
                      .chain = chain + "cudadownload ! video/x-raw",
                      .caps = picture.caps("memory:SystemMemory"),
                      .pass_bytes = pass_bytes / bytes * bytes};
  };
  const std::string convert = "cudaconvert ! video/x-raw(memory:CUDAMemory),format=" + to + " ! ";
  const std::string queue = "queue max-size-bytes=0 max-size-buffers=4 ! ";

  std::list<Feed> feeds;
  for (const From from : {From::kPool, From::kHeap}) {
    feeds.emplace_back(spec(from, "cudaupload ! " + convert, 2 * kGiB));
  }
  for (const From from : {From::kPool, From::kHeap}) {
    for (const std::string& middle : {convert, queue + convert + queue}) {
      Feed::Spec stock = spec(from, "cudaupload ! " + middle, 384 * kMiB);
      stock.chain = with_stock_elements(stock.chain);
      feeds.emplace_back(std::move(stock));
    }
  }
  const std::size_t expected = feeds.back().fingerprint(kCompared);
  std::vector<Trial> trials;
  for (Feed& feed : feeds) {
    require_same(size, feed.fingerprint(kCompared) == expected ? "" : "it differs from stock's");
    trials.push_back(feed.trial());
  }
  const auto rates = medians(trials);
  const double stock = std::ranges::max(std::span{rates}.subspan(2));
  const std::string name = std::string{size} + ' ' + picture.video.finfo->name + " to " + to + ", ";
  print_row(name + to_string(From::kPool), rates[0], "stock's best", stock, Target{4});
  print_row(name + to_string(From::kHeap), rates[1], "stock's best", stock, Target{4});
}

// From the first frame at the sink to the last, because stock makes a new context for each run.
double frames_per_second(const std::string& line) {
  Pipeline pipeline{line + " ! fakesink name=sink"};
  std::vector<Clock::time_point> times;
  pipeline.on_buffer("sink", [&](GstBuffer* buffer) {
    const Mapped mapped{buffer};
    times.push_back(Clock::now());
  });
  require_same(line, pipeline.run());
  return static_cast<double>(times.size() - 1) /
         std::chrono::duration<double>{times.back() - times.front()}.count();
}

void compare_line(const std::string& name, const std::string& line) {
  const auto rates = medians({[&] { return frames_per_second(line); },
                              [&] { return frames_per_second(with_stock_elements(line)); }});
  print_row(name, rates[0], "stock's two elements", rates[1], Target{1});
}

}  // namespace

void bench_nvcodec(Yardstick& /*yardstick*/) {
  print_heading("Upload, stock cudaconvert and download", "GB/s");
  if (!register_stock_elements()) {
    std::cout << "  (stock nvcodec is not installed)\n";
    return;
  }
  const bool converts = has_element("cudaconvert");
  if (converts) {
    for (const auto& [from, to] : {std::pair{"RGBA", "BGRA"}, {"NV12", "I420"}}) {
      compare_conversion("1080p", {from, 1920, 1080}, to);
      compare_conversion("4K", {from, 3840, 2160}, to);
    }
  } else {
    std::cout << "  (this nvcodec has no cudaconvert)\n";
  }

  print_heading("Stock's pipelines at 1080p", "frames/s");
  const std::string source =
      "videotestsrc pattern=black num-buffers=150 ! video/x-raw,format=NV12,width=1920,height=1080 "
      "! cudaupload ! ";
  const std::string frames = "video/x-raw(memory:CUDAMemory) ! ";
  const std::string smaller = "cudadownload ! video/x-raw,format=RGBA,width=1280,height=720";
  compare_line("videotestsrc, CUDAMemory between", source + frames + "cudadownload ! video/x-raw");
  if (converts) {
    compare_line("videotestsrc, cudaconvertscale", source + "cudaconvertscale ! " + smaller);
    compare_line("the same with explicit caps",
                 source + frames + "cudaconvertscale ! " + frames + smaller);
  }
  const Scratch files;
  if (const std::string clip = h264_source(files, 1920, 1080, 150); !clip.empty()) {
    compare_line("nvh264dec", clip + "nvh264dec ! cudadownload ! video/x-raw");
  } else {
    std::cout << "  (no openh264enc to make a clip)\n";
  }
}

}  // namespace cudachunk::bench
