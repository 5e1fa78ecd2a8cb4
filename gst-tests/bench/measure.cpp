#include "gst-tests/bench/measure.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <stdexcept>

#include "gst-tests/support/child.hpp"

namespace cudachunk::bench {
namespace {

int missed = 0;

void end_row(double figure, std::optional<Target> target) {
  if (target) {
    const bool met = target->at_most ? figure <= target->bound : figure >= target->bound;
    missed += met ? 0 : 1;
    std::printf("  %s %-5g %s", target->at_most ? "<=" : ">=", target->bound,
                met ? "met" : "MISSED");
  }
  std::putchar('\n');
  static_cast<void>(std::fflush(stdout));
}

}  // namespace

std::vector<double> medians(const std::vector<Trial>& trials) {
  constexpr int kRuns = 5;
  std::vector<std::vector<double>> figures(trials.size());
  for (int run = 0; run <= kRuns; ++run) {
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const double figure = trials[i]();
      if (run != 0) figures[i].push_back(figure);
    }
  }
  std::vector<double> middles;
  for (auto& runs : figures) {
    std::ranges::sort(runs);
    middles.push_back(runs[kRuns / 2]);
  }
  return middles;
}

std::vector<double> against_threads(std::vector<Trial> ours,
                                    const std::function<double(int)>& baseline) {
  const auto count = std::ssize(ours);
  for (const int threads : {1, 4, 8, 16})
    ours.emplace_back([&baseline, threads] { return baseline(threads); });
  std::vector<double> rates = medians(ours);
  rates[count] = *std::max_element(rates.begin() + count, rates.end());
  rates.resize(count + 1);
  return rates;
}

double rate_of(std::size_t bytes, const std::function<void()>& work) {
  const auto start = Clock::now();
  work();
  return static_cast<double>(bytes) /
         std::chrono::duration<double, std::nano>{Clock::now() - start}.count();
}

Trial on_device(FencedStream& stream, std::size_t bytes, std::function<void()> enqueue) {
  return [&stream, bytes, enqueue = std::move(enqueue)] {
    enqueue();  // Keeps the device busy while the timed launch is being prepared.
    const Fence start = stream.mark(Timing::kOn);
    enqueue();
    const Fence end = stream.mark(Timing::kOn);
    end.wait();
    return static_cast<double>(bytes) / static_cast<double>(end.since(start).count());
  };
}

std::istringstream figures_from(const char* script, std::vector<std::string> arguments) {
  const auto file = std::filesystem::path{own_path()}.replace_filename(script);
  arguments.insert(arguments.begin(), {"env", "python3", file});
  const Ended ended = run_program(std::move(arguments));
  if (ended.status != 0 && ended.errors.find("ModuleNotFoundError") == std::string::npos) {
    throw std::runtime_error{std::string{script} + " ended with wait status " +
                             std::to_string(ended.status) + ":\n" + ended.errors};
  }
  return std::istringstream{ended.output};
}

ByteView heap_input() {
  static const Bytes input = random_floats(kGiB / sizeof(float));
  return input;
}

void require_same(const std::string& what, const std::string& difference) {
  if (!difference.empty()) throw std::runtime_error{what + " is wrong: " + difference};
}

void require_close(const std::string& what, ByteView actual, ByteView expected, float share) {
  const auto wanted = values_of<float>(expected);
  float largest = 0;
  for (const float value : wanted) largest = std::max(largest, std::abs(value));
  const auto close = [&](float a, float b) { return std::abs(a - b) <= share * largest; };
  require_same(what, largest > 0 && std::ranges::equal(values_of<float>(actual), wanted, close)
                         ? ""
                         : "it differs from the baseline");
}

std::string size_name(std::size_t bytes) {
  return bytes >= kMiB ? std::to_string(bytes / kMiB) + " MiB"
                       : std::to_string(bytes / kKiB) + " KiB";
}

void print_heading(const std::string& title, const char* unit) {
  std::printf("\n%s (%s)\n", title.c_str(), unit);
}

void print_row(const std::string& name, double ours, const std::string& baseline_name,
               double baseline, std::optional<Target> target) {
  std::printf("  %-36s %8.2f | %-24s %8.2f | %5.2fx", name.c_str(), ours, baseline_name.c_str(),
              baseline, ours / baseline);
  end_row(ours / baseline, target);
}

void print_figure(const std::string& name, double figure, std::optional<Target> target) {
  std::printf("  %-36s %8.3f", name.c_str(), figure);
  end_row(figure, target);
}

int targets_missed() { return missed; }

}  // namespace cudachunk::bench
