// Stencils, views and reductions on data that is already on the device, against a copy of it.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gst-tests/bench/resident.hpp"
#include "gst-tests/bench/sections.hpp"

namespace cudachunk::bench {
namespace {

constexpr std::size_t kSide = 1024;
constexpr std::size_t kImage = kSide * kSide;
constexpr std::size_t kImages = Resident::kChunk / sizeof(float) / kImage;
constexpr std::size_t kBins = 256;

class Contest {
 public:
  // The stream is the chunk again and again. Rows and columns end as with edge=nearest.
  [[nodiscard]] double at(std::int64_t image, std::int64_t row, std::int64_t column) const {
    const auto inside = [](std::int64_t place) {
      return std::clamp<std::int64_t>(place, 0, kSide - 1);
    };
    return values_[(image + kImages) % kImages * kImage + inside(row) * kSide + inside(column)];
  }

  [[nodiscard]] std::vector<double> terms(std::size_t first, std::size_t step,
                                          std::size_t count) const {
    std::vector<double> all(count);
    for (std::size_t n = 0; n < count; ++n) all[n] = values_[first + n * step];
    return all;
  }

  // `share` is how much of its input the chain has to read. `expected` gives the nth output.
  template <class Result = float>
  void run(const std::string& name, const std::string& chain,
           const std::function<double(std::int64_t)>& expected, double share = 1) {
    Resident ours{in_, chain, "type=float32,dims=<0,1024,1024>"};
    const Trial copy = [&] {
      return rate_of(Resident::kChunks * Resident::kChunk, [&] {
        for (int i = 0; i < Resident::kChunks; ++i)
          stream_->copy(out_.data(), in_->data(), Resident::kChunk);
        stream_->finish();
      });
    };
    const auto rates = medians({[&] { return ours.pass() * share; }, copy});
    const auto results = values_of<Result>(ours.output());
    const std::size_t step = results.size() > kImage / 2 ? 997 : results.size() / 7 + 1;
    for (std::size_t n = 0; n < results.size(); n += step) {
      const double right = expected(static_cast<std::int64_t>(n));
      if (!(std::abs(static_cast<double>(results[n]) - right) <= 1e-7 * std::abs(right)))
        require_same(chain, "output " + std::to_string(n) + " is not " + std::to_string(right));
    }
    print_row(name, rates[0], "device copy", rates[1], Target{0.7});
  }

 private:
  std::vector<float> values_ = Resident::values();
  BlockPtr in_ = Resident::block_of(values_);
  Block out_{in_->placement(), Space::kDevice, Resident::kChunk};
  std::unique_ptr<Stream> stream_ = in_->placement().device->make_stream("bench");
};

struct Place {
  explicit Place(std::int64_t n, std::int64_t side = kSide)
      : image{n / side / side}, row{n / side % side}, column{n % side} {}

  std::int64_t image;
  std::int64_t row;
  std::int64_t column;
};

void bench_stencils(Contest& contest) {
  const auto cross = [&](std::int64_t t, std::int64_t y, std::int64_t x) {
    return contest.at(t, y - 1, x) + contest.at(t, y + 1, x) + contest.at(t, y, x - 1) +
           contest.at(t, y, x + 1);
  };
  const std::string map = "cudachunkmap edge=nearest expr=x[0,-1]+x[0,1]+x[0,0,-1]+x[0,0,1]";
  contest.run("5-point stencil", map + "-4*x", [&](std::int64_t n) {
    const auto [t, y, x] = Place{n};
    return cross(t, y, x) - 4 * contest.at(t, y, x);
  });
  // Its buffers lag by the one image that it looks ahead.
  contest.run("7-point stencil", map + "+x[-1]+x[1]-6*x", [&](std::int64_t n) {
    const auto [t, y, x] = Place{n};
    return cross(t - 1, y, x) + contest.at(t - 2, y, x) + contest.at(t, y, x) -
           6 * contest.at(t - 1, y, x);
  });
}

void bench_views(Contest& contest) {
  contest.run(
      "crop, at odd places", "cudachunkview index=:,101:902,51:852",
      [&](std::int64_t n) {
        const auto [t, y, x] = Place{n, 801};
        return contest.at(t, y + 101, x + 51);
      },
      801.0 * 801 / kImage);
  contest.run("transpose", "cudachunkview transpose=2,1", [&](std::int64_t n) {
    const auto [t, y, x] = Place{n};
    return contest.at(t, x, y);
  });
}

double reduced(const std::string& op, const std::vector<double>& x) {
  const auto count = static_cast<double>(x.size());
  const double sum = std::accumulate(x.begin(), x.end(), 0.0);
  if (op == "sum" || op == "mean") return op == "sum" ? sum : sum / count;
  if (op.ends_with("min") || op.ends_with("max")) {
    const auto at = op.ends_with("min") ? std::ranges::min_element(x) : std::ranges::max_element(x);
    return op.starts_with("arg") ? static_cast<double>(at - x.begin()) : *at;
  }
  const double centre = op == "rms" ? 0 : sum / count;
  double squares = 0;
  for (const double term : x) squares += (term - centre) * (term - centre);
  return op == "var" ? squares / count : std::sqrt(squares / count);
}

void bench_reductions(Contest& contest) {
  for (const bool along_time : {true, false}) {
    for (const std::string op :
         {"sum", "mean", "min", "max", "rms", "std", "var", "argmin", "argmax"}) {
      const std::string name = op + (along_time ? " along time" : " of each image");
      const std::string chain =
          "cudachunkreduce op=" + op + (along_time ? " items=64" : " axes=1,2");
      const auto expected = [&](std::int64_t n) {
        return reduced(op, along_time ? contest.terms(n, kImage, kImages)
                                      : contest.terms(n * kImage, 1, kImage));
      };
      op.starts_with("arg") ? contest.run<std::int64_t>(name, chain, expected)
                            : contest.run(name, chain, expected);
    }
  }
  contest.run<std::int64_t>(
      "histogram of each image",
      "cudachunkreduce op=histogram axes=1,2 bins=256 range=-32768,32768", [&](std::int64_t n) {
        return static_cast<double>(std::ranges::count_if(
            contest.terms(n / kBins * kImage, 1, kImage),
            [&](double x) { return static_cast<std::size_t>(x + 32768) / 256 == n % kBins; }));
      });
  contest.run("sums of 2 x 2", "cudachunkview reshape=512,2,512,2 ! cudachunkreduce axes=2,4",
              [&](std::int64_t n) {
                const auto [t, y, x] = Place{n, kSide / 2};
                return contest.at(t, 2 * y, 2 * x) + contest.at(t, 2 * y, 2 * x + 1) +
                       contest.at(t, 2 * y + 1, 2 * x) + contest.at(t, 2 * y + 1, 2 * x + 1);
              });
}

}  // namespace

void bench_axes(Yardstick& /*yardstick*/) {
  print_heading("Chunks of 64 float32 images of 1024 x 1024, already on the device", "GB/s read");
  Contest contest;
  bench_stencils(contest);
  bench_views(contest);
  bench_reductions(contest);
}

}  // namespace cudachunk::bench
