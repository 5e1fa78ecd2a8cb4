// Short jobs: how soon a pipeline answers, and how long a whole process takes.

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>

#include "gst-tests/bench/feed.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/child.hpp"
#include "gst-tests/support/reference.hpp"
#include "gst-tests/support/scratch.hpp"

namespace cudachunk::bench {
namespace {

double milliseconds(Clock::duration time) {
  return std::chrono::duration<double, std::milli>{time}.count();
}

// From before the line is parsed until its sink is handed a buffer.
Trial to_first_buffer(const std::string& line) {
  return [line] {
    std::optional<Clock::time_point> first;
    const auto start = Clock::now();
    Pipeline pipeline{line + " ! fakesink name=sink"};
    pipeline.on_buffer("sink", [&](GstBuffer*) { first = first.value_or(Clock::now()); });
    require_same(line, pipeline.run());
    if (!first) throw std::runtime_error{line + " gives nothing"};
    return milliseconds(*first - start);
  };
}

// Making a context varies by more than all that we add, so each run is itself a median.
Trial whole_process(std::function<Ended()> run) {
  return [run = std::move(run)] {
    std::array<double, 3> times{};
    for (double& time : times) {
      const auto start = Clock::now();
      const Ended ended = run();
      time = milliseconds(Clock::now() - start);
      if (ended.status != 0) throw std::runtime_error{"A program failed. " + ended.errors};
    }
    std::ranges::sort(times);
    return times[1];
  };
}

}  // namespace

void bench_start(Yardstick& /*yardstick*/) {
  print_heading("Starting", "ms");
  const Scratch files{"/dev/shm"};
  const std::string source =
      "cudachunkfilesrc location=" + files.write("long", heap_input().first(256 * kMiB)) + " ! ";
  const auto firsts = medians(
      {to_first_buffer(source + kMainJob),
       to_first_buffer(source + "cudachunkupload type=cint16 ! cudachunkfft size=4096 window=hann "
                                "! cudachunkmap expr=norm(x) ! cudachunkdownload")});
  print_figure("a later pipeline's first buffer", firsts[0], Target{5, true});
  print_figure("the same, with fft and map", firsts[1], Target{5, true});

  const ByteView input = heap_input().first(1'000'000);
  const std::string line = "filesrc location=" + files.write("short", input) + " ! " + kMainJob +
                           " ! filesink location=" + files.path("out");
  const auto bare = std::filesystem::path{own_path()}.replace_filename("cudachunk-bare-context");
  const auto wholes = medians({whole_process([&] { return run_line({}, line); }),
                               whole_process([&] { return run_program({bare}); })});
  require_same(line, difference(files.read("out"), scaled(input, SampleType::kFloat32, 2)));
  print_row("gst-launch-1.0 on 1 MB", wholes[0], "a bare context", wholes[1], Target{1.1, true});
}

}  // namespace cudachunk::bench
