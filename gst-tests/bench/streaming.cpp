// Where streaming is hard: small buffers, files, long chains and many pipelines.

#include <algorithm>
#include <filesystem>
#include <future>
#include <iostream>
#include <list>
#include <numeric>
#include <sstream>
#include <utility>

#include "gst-tests/bench/feed.hpp"
#include "gst-tests/bench/player.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/reference.hpp"
#include "gst-tests/support/scratch.hpp"
#include "plugins/types.hpp"

namespace cudachunk::bench {
namespace {

using namespace std::chrono_literals;
using Loop = Yardstick::Loop;

// Prints a row against the faster form of the hand-written loop. Returns our rate.
double against_loop(Yardstick& yardstick, From from, std::size_t size, double target) {
  Feed feed{{from, size}};
  feed.verify();
  yardstick.verify(size, Loop::kRing);
  const auto rates =
      medians({feed.trial(), [&] { return yardstick.three_streams(size, Loop::kRing); },
               [&] { return yardstick.three_streams(size, Loop::kArray); }});
  print_row(size_name(size) + ", " + to_string(from), rates[0],
            rates[1] >= rates[2] ? "hand-written, ring" : "hand-written, array",
            std::max(rates[1], rates[2]), Target{target});
  return rates[0];
}

}  // namespace

void bench_small(Yardstick& yardstick) {
  print_heading("Against hand-written three-stream loops", "GB/s");
  for (const From from : {From::kPool, From::kHeap}) against_loop(yardstick, from, 4 * kKiB, 10);
  for (const From from : {From::kPool, From::kHeap}) against_loop(yardstick, from, 64 * kKiB, 1.5);
  std::istringstream torch = figures_from("torch_streams.py");
  for (const std::size_t size : {kMiB, 4 * kMiB}) {
    double rate = 0;
    for (int run = 0; run < 3; ++run) rate = against_loop(yardstick, From::kPool, size, 1);
    if (double torch_rate = 0; torch >> torch_rate)
      print_row("", rate, "PyTorch, three streams", torch_rate, Target{1});
  }
  if (!torch) std::cout << "  (PyTorch is not installed, or did not run)\n";
}

void bench_file(Yardstick& /*yardstick*/) {
  print_heading("A cached file of 1 GiB", "GB/s");
  const Scratch scratch;
  const std::string source = "filesrc location=\"" + scratch.write("in.f32", heap_input()) + '"';
  const std::string ours = source + " ! " + kMainJob;

  std::size_t at = 0;
  std::string wrong;
  Player{ours,
         [&](ByteView bytes) {
           if (wrong.empty())
             wrong = difference(
                 bytes, scaled(heap_input().subspan(at, bytes.size()), SampleType::kFloat32, 2));
           at += bytes.size();
         }}
      .pass();
  require_same(ours, at == kGiB ? wrong : "it is short");

  const std::string bare = source + " blocksize=4194304";
  Player our_player{ours};
  Player bare_player{bare};
  const auto rates =
      medians({[&] { return our_player.pass(); }, [&] { return bare_player.pass(); },
               [&] { return Player{ours}.pass(); }, [&] { return Player{bare}.pass(); }});
  print_row("plain filesrc", rates[0], "4 MiB reads, no GPU", rates[1], Target{1});
  print_row("the same, with start-up", rates[2], "4 MiB reads, no GPU", rates[3]);
}

void bench_many(Yardstick& /*yardstick*/) {
  print_heading("More stages and more pipelines, 4 MiB from our allocator", "GB/s");
  Feed one{{From::kPool, 4 * kMiB}};
  {
    Feed four{{From::kPool, 4 * kMiB,
               "cudachunkupload ! cudachunkscale ! cudachunkscale ! cudachunkscale ! "
               "cudachunkscale ! cudachunkdownload"}};
    four.verify(4);
    const auto rates = medians({four.trial(), one.trial()});
    print_row("four scale stages", rates[0], "one", rates[1], Target{0.98});
  }

  std::list<Feed> feeds;
  for (int i = 0; i < 16; ++i) feeds.emplace_back(Feed::Spec{From::kPool, 4 * kMiB}).verify();
  std::vector<double> bytes;
  const Trial together = [&] {
    const auto start = Clock::now();
    std::vector<std::future<std::size_t>> passes;
    for (Feed& feed : feeds)
      passes.push_back(std::async(std::launch::async, &Feed::push_until, &feed, start + 300ms));
    bytes.clear();
    for (auto& pass : passes) bytes.push_back(static_cast<double>(pass.get()));
    return std::reduce(bytes.begin(), bytes.end()) /
           std::chrono::duration<double, std::nano>{Clock::now() - start}.count();
  };
  const auto figures = medians(
      {together, [&] { return std::ranges::min(bytes) / std::ranges::max(bytes); }, one.trial()});
  print_row("16 pipelines together", figures[0], "one alone", figures[2], Target{0.95});
  print_figure("the slowest over the fastest", figures[1], Target{0.5});
}

void bench_tracing(Yardstick& /*yardstick*/) {
  print_heading("Tracing to a file, 4 MiB from our allocator", "GB/s");
  Feed plain{{From::kPool, 4 * kMiB}};
  plain.verify();  // Its stages start before the tracer, which therefore does not see them.
  const Scratch scratch;
  const std::string params = "file=\"" + scratch.path("trace.json") + '"';
  gst_object_unref(
      gst_object_ref_sink(g_object_new(tracer_type(), "params", params.c_str(), nullptr)));
  Feed traced{{From::kPool, 4 * kMiB}};
  traced.verify();
  const auto rates = medians({traced.trial(), plain.trial()});
  print_row("traced", rates[0], "not traced", rates[1], Target{0.97});
}

}  // namespace cudachunk::bench
