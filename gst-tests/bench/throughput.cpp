// Large buffers, against the link and the host's memory.

#include <algorithm>
#include <array>
#include <iostream>
#include <sstream>

#include "gst-tests/bench/feed.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/child.hpp"
#include "gst-tests/support/nvcodec/stock_elements.hpp"
#include "gst-tests/support/spans.hpp"

namespace cudachunk::bench {
namespace {

constexpr std::array kSizes{4 * kMiB, 32 * kMiB};

// Prints a row against the link, or against the lower of the link and memcpy. Returns our rate.
double against_link(Yardstick& yardstick, const std::string& name, Feed::Spec spec, bool or_memcpy,
                    double target) {
  Feed feed{std::move(spec)};
  feed.verify();
  const auto rates = medians({feed.trial(), [&] { return yardstick.both_ways(); }});
  const bool by_memcpy = or_memcpy && yardstick.best_memcpy() < rates[1];
  print_row(name, rates[0], by_memcpy ? "best threaded memcpy" : "link, both ways",
            by_memcpy ? yardstick.best_memcpy() : rates[1], Target{target});
  return rates[0];
}

// Stock's elements have the same names as ours, so they run in a process that lacks ours.
std::istringstream stock_rates() {
  const Scratch files;
  auto command = without_our_plugins(files);
  command.insert(command.end(), {own_path(), "stock"});
  return std::istringstream{run_program(command).output};
}

bool is_from_nvcodec(const char* name) {
  const ObjectPtr<GstElementFactory> factory{gst_element_factory_find(name)};
  return factory && g_strcmp0(gst_plugin_feature_get_plugin_name(GST_PLUGIN_FEATURE(factory.get())),
                              "nvcodec") == 0;
}

}  // namespace

void print_stock_rates() {
  if (!is_from_nvcodec("cudaupload")) return;
  const std::string convert = "cudaconvert ! video/x-raw(memory:CUDAMemory),format=BGRA ! ";
  const std::string queue = "queue max-size-bytes=0 max-size-buffers=4 ! ";
  std::vector<std::string> middles{"video/x-raw(memory:CUDAMemory) ! "};
  if (is_from_nvcodec("cudaconvert"))
    middles.insert(middles.end(), {convert, queue + convert + queue});
  for (const std::size_t size : kSizes) {
    double best = 0;
    for (const std::string& middle : middles) {
      for (const From from : {From::kHeap, From::kPool}) {
        Feed feed{{.from = from,
                   .buffer_bytes = size,
                   .chain = "cudaupload ! " + middle + "cudadownload ! video/x-raw",
                   .caps = rgba_caps(size),
                   .pass_bytes = 256 * kMiB}};
        best = std::max(best, medians({feed.trial()}).front());
      }
    }
    std::cout << best << '\n';
  }
}

void bench_link(Yardstick& yardstick) {
  print_heading("Untyped float32", "GB/s");
  against_link(yardstick, "64 KiB, our allocator", {From::kPool, 64 * kKiB}, false, 0.85);
  against_link(yardstick, "64 KiB, heap", {From::kHeap, 64 * kKiB}, true, 0.8);
  for (const From from : {From::kPool, From::kHeap}) {
    for (const std::size_t size : kSizes) {
      const double large = from == From::kHeap ? 0.8 : 0.9;
      against_link(yardstick, size_name(size) + ", " + to_string(from), {from, size},
                   from == From::kHeap, size == 4 * kMiB ? 0.95 : large);
    }
  }
  print_figure("best threaded memcpy", yardstick.best_memcpy());
  print_figure("the same beside a busy link",
               std::ranges::max(medians({[&] { return yardstick.memcpy_beside_link(8); },
                                         [&] { return yardstick.memcpy_beside_link(16); }})));

  Feed feed{{.from = From::kPool, .buffer_bytes = 4 * kMiB, .touch_all = true, .pass_bytes = kGiB}};
  feed.verify();
  yardstick.verify(4 * kMiB, Yardstick::Loop::kTouchAll);
  const auto rates =
      medians({feed.trial(),
               [&] { return yardstick.three_streams(4 * kMiB, Yardstick::Loop::kTouchAll); }});
  print_row("4 MiB, every byte written and read", rates[0], "hand-written, the same", rates[1]);
}

void bench_frames(Yardstick& yardstick) {
  print_heading("RGBA frames", "GB/s");
  std::istringstream stock = stock_rates();
  for (const std::size_t size : kSizes) {
    double stock_rate = 0;
    stock >> stock_rate;
    for (const From from : {From::kPool, From::kHeap}) {
      const double rate =
          against_link(yardstick, size_name(size) + ", " + to_string(from),
                       {.from = from, .buffer_bytes = size, .caps = rgba_caps(size)}, true, 0.8);
      if (stock) print_row("", rate, "stock nvcodec's best", stock_rate, Target{6});
    }
  }
  if (!stock) std::cout << "  (stock nvcodec is not installed, or did not run)\n";
}

void bench_overlap(Yardstick& yardstick) {
  print_heading("A kernel as long as a copy, from CUDA event times", "ms");
  const double link = medians({[&] { return yardstick.both_ways(); }}).front();
  Spans spans;
  Feed feed{{.from = From::kPool,
             .buffer_bytes = 4 * kMiB,
             .chain = "cudachunkupload name=up ! testbusy name=busy duration=" +
                      std::to_string(static_cast<int>(4 * kMiB / link)) +
                      " ! cudachunkdownload name=down"}};
  feed.verify(0);
  const auto pass = [&] {
    feed.pass();
    // Reading the statistics brings a stage's spans up to date.
    for (const char* stage : {"up", "busy", "down"})
      static_cast<void>(feed.pipeline().stat(stage, "chunks"));
  };
  const auto milliseconds = [](Clock::duration time) {
    return std::chrono::duration<double, std::milli>{time}.count();
  };
  std::vector<std::array<double, 4>> runs(5);
  pass();
  for (auto& run : runs) {
    spans.totals = {};
    pass();
    const double elapsed = milliseconds(spans.totals.end - spans.totals.begin);
    const double slowest = milliseconds(spans.totals.slowest_stage());
    run = {elapsed / slowest, elapsed, slowest, milliseconds(spans.totals.overlap.time_with(3))};
  }
  std::ranges::sort(runs);
  const auto [ratio, elapsed, slowest, all_three] = runs[2];
  print_row("the pipeline", elapsed, "its slowest stage", slowest, Target{1.15, true});
  print_row("all three stages at once", all_three, "the pipeline", elapsed);
}

}  // namespace cudachunk::bench
