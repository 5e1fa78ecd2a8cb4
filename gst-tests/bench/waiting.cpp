// What waiting costs: latency, and processor time.

#include <algorithm>
#include <ctime>
#include <thread>

#include "gst-tests/bench/feed.hpp"
#include "gst-tests/bench/sections.hpp"

namespace cudachunk::bench {
namespace {

using namespace std::chrono_literals;

// How many processors the whole process keeps busy during `work`.
Trial cores_during(std::function<void()> work) {
  return [work = std::move(work)] {
    const std::clock_t used = std::clock();
    const auto start = Clock::now();
    work();
    return static_cast<double>(std::clock() - used) / CLOCKS_PER_SEC /
           std::chrono::duration<double>{Clock::now() - start}.count();
  };
}

// Sorted, in microseconds. A trip returns when it ended.
std::vector<double> times_of(const std::function<Clock::time_point()>& trip, std::size_t count,
                             Clock::duration pause) {
  std::vector<double> times(count);
  for (double& time : times) {
    if (pause != 0ns) std::this_thread::sleep_for(pause);
    const auto start = Clock::now();
    time = std::chrono::duration<double, std::micro>{trip() - start}.count();
  }
  std::ranges::sort(times);
  return times;
}

}  // namespace

void bench_latency(Yardstick& yardstick) {
  print_heading("One 4 KiB buffer in, and out again", "us");
  Feed feed{{.from = From::kHeap, .buffer_bytes = 4 * kKiB, .pass_bytes = 4 * kMiB}};
  feed.verify();
  yardstick.verify(4 * kKiB, Yardstick::Loop::kRing);
  const auto ours = [&] {
    feed.round_trip();
    return Clock::now();
  };
  const auto to_sink = [&] { return feed.round_trip(); };
  const auto spinning = [&] {
    yardstick.round_trip(4 * kKiB, Yardstick::Wait::kSpin);
    return Clock::now();
  };
  const auto sleeping = [&] {
    yardstick.round_trip(4 * kKiB, Yardstick::Wait::kSleep);
    return Clock::now();
  };
  std::vector<double> times;
  const auto figures = medians(
      {[&] { return (times = times_of(ours, 1000, 0ns))[500]; }, [&] { return times[990]; },
       [&] { return times_of(spinning, 1000, 0ns)[500]; },
       [&] { return times_of(ours, 50, 2ms)[25]; }, [&] { return times_of(sleeping, 50, 2ms)[25]; },
       [&] { return times_of(to_sink, 1000, 0ns)[500]; },
       [&] { return times_of(to_sink, 50, 2ms)[25]; }});
  print_row("median", figures[0], "hand-written, median", figures[2], Target{1.75, true});
  print_row("99th percentile", figures[1], "hand-written, median", figures[2], Target{4, true});
  print_row("median, with 2 ms between buffers", figures[3], "hand-written, sleeping", figures[4],
            Target{2, true});
  // Those include waking the thread that pushed, which a sink that does its own work would not.
  print_row("median, to the sink", figures[5], "hand-written, median", figures[2]);
  print_row("the same, with 2 ms between", figures[6], "hand-written, sleeping", figures[4]);
}

void bench_processor(Yardstick& /*yardstick*/) {
  print_heading("Processor time of the whole process", "cores");
  const Trial asleep = cores_during([] { std::this_thread::sleep_for(100ms); });
  const double without = medians({asleep}).front();

  Feed slow{{.from = From::kHeap,
             .buffer_bytes = 4 * kMiB,
             .chain = "cudachunkupload ! testbusy duration=50000000 ! cudachunkdownload",
             .pass_bytes = 24 * kMiB}};
  slow.verify(0);
  print_figure("waiting on 50 ms kernels", medians({cores_during([&] { slow.pass(); })}).front(),
               Target{0.1, true});

  Feed fast{{From::kPool, 4 * kMiB}};
  fast.verify();
  print_figure("full speed from our allocator",
               medians({cores_during([&] { fast.pass(); })}).front(), Target{1, true});

  // The driver's own threads, and this measurement, are never quite idle.
  print_figure("idle, beyond a process with none",
               std::max(0.0, medians({asleep}).front() - without), Target{0.001, true});
}

}  // namespace cudachunk::bench
