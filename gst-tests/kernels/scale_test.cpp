#include "kernels/operations/scale/launch.hpp"

#include <numeric>

#include "gst-tests/support/fixture.hpp"
#include "kernels/runtime/block_pool.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(ScaleKernel);

// Runs the kernel between guard bytes, and checks that they are untouched.
class Bench {
 public:
  static constexpr std::size_t kGuard = 64;
  static constexpr std::size_t kInPlace = SIZE_MAX;

  explicit Bench(const std::shared_ptr<Device>& device)
      : device_{device},
        in_{{device}, Space::kDevice, kMiB},
        out_{{device}, Space::kDevice, kMiB},
        stream_{device->make_stream("test")} {}

  Bytes run(ByteView input, SampleType type, kernels::ScaleOptions options,
            std::size_t in_offset = 0, std::size_t out_offset = 0) {
    const bool in_place = out_offset == kInPlace;
    const std::size_t lead = kGuard + (in_place ? in_offset : out_offset);
    std::byte* area = in_place ? in_.data() : out_.data();
    const Bytes before = random_bytes(lead + input.size() + kGuard);
    device_->copy_now(area, std::as_bytes(std::span{before}).data(), before.size());
    std::byte* in = in_.data() + kGuard + in_offset;
    if (!input.empty()) device_->copy_now(in, std::as_bytes(input).data(), input.size());

    kernels::scale(*stream_, kernels::Samples{in, area + lead, input.size(), type}, options);
    stream_->finish();

    Bytes after(before.size());
    device_->copy_now(std::as_writable_bytes(std::span{after}).data(), area, after.size());
    EXPECT_EQ(difference(ByteView{after}.first(lead), ByteView{before}.first(lead)), "");
    EXPECT_EQ(difference(ByteView{after}.last(kGuard), ByteView{before}.last(kGuard)), "");
    const auto result = ByteView{after}.subspan(lead, input.size());
    return {result.begin(), result.end()};
  }

  template <class T>
  std::vector<T> run(const std::vector<T>& input, SampleType type, double factor) {
    return values_of<T>(run(bytes_of(input), type, kernels::ScaleOptions{factor}));
  }

 private:
  std::shared_ptr<Device> device_;
  Block in_;
  Block out_;
  std::unique_ptr<Stream> stream_;
};

TEST_P(ScaleKernel, MatchesTheReferenceForEveryTypeAndFactor) {
  // Every 16-bit pattern, and so every byte, followed by random ones.
  std::vector<std::uint16_t> patterns(1 << 16);
  std::iota(patterns.begin(), patterns.end(), 0);
  Bytes input = bytes_of(patterns);
  std::ranges::copy(random_bytes(32 * kKiB), std::back_inserter(input));

  Bench bench{probe};
  for (const SampleInfo& sample : kSampleTypes) {
    for (const double factor : {2.0, 0.5, -1.0, 0.0, 0.1, -2.5, 3.0, 1e-40, 1e19, -1e300}) {
      EXPECT_EQ(difference(bench.run(input, sample.type, {.factor = factor}),
                           scaled(input, sample.type, factor), sample.type),
                "")
          << sample.name << " times " << factor;
    }
  }
}

TEST_P(ScaleKernel, IsRightAtAnyLengthAndAlignment) {
  Bench bench{probe};
  for (const auto type :
       {SampleType::kInt8, SampleType::kInt16, SampleType::kFloat32, SampleType::kInt64}) {
    for (const std::size_t count : {0, 1, 3, 15, 16, 17, 1023, 4099}) {
      const Bytes input = random_bytes(count * info(type).bytes);
      const Bytes expected = scaled(input, type, -1.5);
      for (const std::size_t in : {0, 1, 2, 4, 8, 15}) {
        for (const std::size_t out : {std::size_t{0}, in, Bench::kInPlace}) {
          ASSERT_EQ(difference(bench.run(input, type, {-1.5}, in, out), expected, type), "")
              << count << ' ' << info(type).name << " from " << in << " to " << out;
        }
      }
    }
  }
}

TEST_P(ScaleKernel, GeometryNeverChangesResults) {
  Bench bench{probe};
  const Bytes input = random_bytes(100'008);
  for (const auto type : {SampleType::kCuint8, SampleType::kFloat16, SampleType::kUint64}) {
    for (const int threads : {1, 7, 32, 333, 1024}) {
      EXPECT_EQ(difference(bench.run(input, type, {0.7, threads}), scaled(input, type, 0.7), type),
                "")
          << info(type).name << " with " << threads;
    }
  }
}

TEST_P(ScaleKernel, RoundsHalfToEvenAndSaturates) {
  Bench bench{probe};
  EXPECT_THAT(bench.run<std::int16_t>({1, 3, 5, -1, -3}, SampleType::kInt16, 0.5),
              ElementsAre(0, 2, 2, 0, -2));
  EXPECT_THAT(bench.run<std::int8_t>({100, -100, -128}, SampleType::kInt8, -2),
              ElementsAre(-128, 127, 127));
  EXPECT_THAT(bench.run<std::uint8_t>({127, 128, 0, 255}, SampleType::kCuint8, 3),
              ElementsAre(126, 129, 0, 255));
  // 1.0 and the largest float16.
  EXPECT_THAT(bench.run<std::uint16_t>({0x3c00, 0x7bff}, SampleType::kFloat16, 2),
              ElementsAre(0x4000, 0x7c00));
}

TEST_P(ScaleKernel, KeepsDenormalsWhateverTheCallersMode) {
#ifdef __SSE__
  constexpr unsigned kFlushDenormals = 0x8040;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | kFlushDenormals);
#endif
  EXPECT_THAT(Bench{probe}.run<std::uint32_t>({3}, SampleType::kFloat32, 2), ElementsAre(6));
}

TEST_P(ScaleKernel, WholeFactorsAreExactFor64Bits) {
  Bench bench{probe};
  constexpr std::int64_t kOdd = (std::int64_t{1} << 60) + 1;
  EXPECT_THAT(bench.run<std::int64_t>({kOdd, -kOdd, INT64_MIN, INT64_MAX}, SampleType::kInt64, -3),
              ElementsAre(-3 * kOdd, 3 * kOdd, INT64_MAX, INT64_MIN));
  EXPECT_THAT(bench.run<std::uint64_t>({UINT64_MAX - 1, 0}, SampleType::kUint64, 1),
              ElementsAre(UINT64_MAX - 1, 0));
}

}  // namespace
}  // namespace cudachunk::test
