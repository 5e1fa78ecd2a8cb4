// Medians, and the table that they go into.
#pragma once

#include <functional>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "gst-tests/support/data.hpp"
#include "kernels/runtime/fence.hpp"

namespace cudachunk::bench {

using namespace test;

inline constexpr std::size_t kGiB = 1024 * kMiB;

/// Does some work once and returns a figure, usually GB/s.
using Trial = std::function<double()>;

/// The median of five runs of each trial, after one to warm up. The trials take turns, so that
/// a busy neighbour on the host slows all of them alike.
[[nodiscard]] std::vector<double> medians(const std::vector<Trial>& trials);

/// The medians of `ours`, and then the best of the baseline's on any number of threads.
[[nodiscard]] std::vector<double> against_threads(std::vector<Trial> ours,
                                                  const std::function<double(int)>& baseline);

/// GB/s of `work`, which handles `bytes`.
[[nodiscard]] double rate_of(std::size_t bytes, const std::function<void()>& work);

/// GB/s, by events, of the work that `enqueue` puts on the stream, which moves `bytes`.
[[nodiscard]] Trial on_device(FencedStream& stream, std::size_t bytes,
                              std::function<void()> enqueue);

/// What a Python script beside this program prints; nothing if it lacks a module.
[[nodiscard]] std::istringstream figures_from(const char* script,
                                              std::vector<std::string> arguments = {});

/// Random float32 values in ordinary memory, more than the processor's caches hold.
[[nodiscard]] ByteView heap_input();

/// Throws unless `difference` is empty.
void require_same(const std::string& what, const std::string& difference);

/// Throws unless two arrays of floats agree to `share` of the largest value.
void require_close(const std::string& what, ByteView actual, ByteView expected,
                   float share = 1e-5F);

[[nodiscard]] std::string size_name(std::size_t bytes);

struct Target {
  double bound;
  bool at_most = false;
};

void print_heading(const std::string& title, const char* unit);
/// Prints `ours`, the baseline, their ratio, and whether that meets the target.
void print_row(const std::string& name, double ours, const std::string& baseline_name,
               double baseline, std::optional<Target> target = std::nullopt);
/// Prints a figure that has no baseline.
void print_figure(const std::string& name, double figure,
                  std::optional<Target> target = std::nullopt);

[[nodiscard]] int targets_missed();

}  // namespace cudachunk::bench
