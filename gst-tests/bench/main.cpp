#include <algorithm>
#include <array>
#include <iostream>
#include <string_view>

#include "gst-tests/bench/feed.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/device/busy_stage.hpp"

namespace cudachunk::bench {
namespace {

struct Section {
  std::string_view name;
  void (*run)(Yardstick&);
};

constexpr auto kSections = std::to_array<Section>({
    {"link", bench_link},           {"frames", bench_frames},   {"nvcodec", bench_nvcodec},
    {"overlap", bench_overlap},     {"kernel", bench_kernel},   {"map", bench_map},
    {"python", bench_python},       {"apply", bench_apply},     {"video", bench_video},
    {"small", bench_small},         {"file", bench_file},       {"jobs", bench_jobs},
    {"filters", bench_filters},     {"signals", bench_signals}, {"images", bench_images},
    {"stores", bench_stores},       {"axes", bench_axes},       {"libraries", bench_libraries},
    {"many", bench_many},           {"latency", bench_latency}, {"start", bench_start},
    {"processor", bench_processor}, {"tracing", bench_tracing},
});

int usage() {
  std::cerr << "usage: cudachunk-bench [SECTION...]\n"
               "       cudachunk-bench rate pool|heap BYTES_PER_BUFFER CHAIN...\n"
               "sections:";
  for (const Section& section : kSections) std::cerr << ' ' << section.name;
  std::cerr << '\n';
  return 2;
}

// For tuning: any chains, taking turns. Their output is counted, but not checked.
int print_rates(const std::vector<std::string>& arguments) {
  if (arguments.size() < 4 || (arguments[1] != "pool" && arguments[1] != "heap")) return usage();
  const std::size_t size = g_ascii_strtoull(arguments[2].c_str(), nullptr, 10);
  if (size == 0 || size > heap_input().size()) return usage();
  std::list<Feed> feeds;
  std::vector<Trial> trials;
  for (const std::string& chain : std::span{arguments}.subspan(3)) {
    const From from = arguments[1] == "pool" ? From::kPool : From::kHeap;
    trials.push_back(feeds.emplace_back(Feed::Spec{from, size, chain}).trial());
  }
  for (std::size_t chain = 3; const double rate : medians(trials)) {
    std::cout << rate << " GB/s  " << arguments[chain++] << '\n';
  }
  return 0;
}

int run(const std::vector<std::string>& arguments) {
  if (!arguments.empty() && arguments[0] == "rate") return print_rates(arguments);
  if (!arguments.empty() && arguments[0] == "stock") {
    print_stock_rates();
    return 0;
  }
  for (const std::string& name : arguments) {
    if (std::ranges::count(kSections, name, &Section::name) == 0) return usage();
  }
  const std::string card = open_cuda_device(0)->name();
  g_setenv("GST_CUDACHUNK_BACKEND", "cuda", TRUE);
  std::cout << card << ", " << StringPtr{gst_version_string()}.get() << ", medians of five\n";
  Yardstick yardstick;
  for (const Section& section : kSections) {
    if (arguments.empty() || std::ranges::count(arguments, section.name) != 0)
      section.run(yardstick);
  }
  std::cout << "\nAll output verified; " << targets_missed() << " targets missed.\n";
  return 0;
}

}  // namespace
}  // namespace cudachunk::bench

int main(int argc, char** argv) try {
  gst_init(&argc, &argv);
  cudachunk::test::register_busy_stage();
  return cudachunk::bench::run({argv + 1, argv + argc});
} catch (const cudachunk::NoGpu& absent) {
  std::cerr << "The benchmark needs a GPU. " << absent.what() << ".\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << "The benchmark failed: " << error.what() << '\n';
  return 1;
}
