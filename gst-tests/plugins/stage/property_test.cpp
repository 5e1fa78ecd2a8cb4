// Random pipelines and inputs against the reference. CUDACHUNK_SEED picks the first case, and
// CUDACHUNK_SOAK_SECONDS keeps it going for that long.

#include <random>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/process.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Property);

std::uint64_t from_environment(const char* name) {
  const char* text = g_getenv(name);
  return text != nullptr ? g_ascii_strtoull(text, nullptr, 10) : 0;
}

class Case {
 public:
  explicit Case(std::uint64_t seed) : random_{seed} {}

  void run(const std::shared_ptr<ProbeDevice>& probe) {
    const SampleInfo& sample = kSampleTypes.at(below(kSampleTypes.size()));
    const std::size_t per_item = below(2) == 0 ? 1 : up_to(1000);
    const std::size_t item = per_item * sample.bytes;
    const std::size_t length = up_to(6 * kMiB) / item * item;
    const Bytes input = random_bytes(length, random_());
    // Few enough chunks and buffers to be quick, whatever the length.
    const std::size_t chunk_size = input.size() / 100 + up_to(4 * kMiB);
    const std::size_t buffer_size = input.size() / 1000 + up_to(2 * kMiB);
    probe->jitter(static_cast<unsigned>(random_()), below(3) * 300us);

    std::string chain =
        std::string{"cudaupload type="} + sample.name + " dims=" + std::to_string(per_item) +
        " chunk-size=" + std::to_string(chunk_size) + " depth=" + std::to_string(up_to(8)) +
        " max-delay=" + std::to_string(below(3) * 700'000);
    Bytes expected = input;
    for (std::size_t stage = below(4); stage != 0; --stage) {
      const char* factor = std::array{"2", "-1", "0.5", "0.3", "-2.75", "1000"}.at(below(6));
      const char* link = std::array{" ! ", " ! ", " ! queue ! "}.at(below(3));
      const std::string tee = "t" + std::to_string(stage);
      if (below(4) == 0) {
        chain += " ! tee name=" + tee + " ! cudachunkscale ! fakesink async=false ";
        chain += tee + '.';
      }
      chain += link + std::string{"cudachunkscale factor="} + factor;
      expected = scaled(expected, sample.type, std::stod(factor));
    }
    SCOPED_TRACE(chain);

    Rig rig{chain + " ! cudadownload", probe};
    if (below(4) == 0) {
      push(rig, random_bytes(input.size() / 2 + 1), buffer_size);
      rig.source.flush();
      static_cast<void>(rig.take());
    }
    push(rig, input, buffer_size);
    const auto output = below(2) == 0 ? rig.finish() : rig.take(input.size());
    EXPECT_EQ(difference(bytes_of(output), expected, sample.type), "");
    for (const std::size_t size : sizes_of(output)) {
      ASSERT_TRUE(size % item == 0 && size <= std::max(item, chunk_size)) << size;
    }
  }

 private:
  std::size_t below(std::size_t end) { return random_() % end; }
  // From 1, with every order of magnitude alike.
  std::size_t up_to(std::size_t most) {
    return 1 + below(std::max<std::size_t>(1, most >> below(std::bit_width(most))));
  }

  void push(Rig& rig, ByteView rest, std::size_t longest) {
    while (!rest.empty()) {
      const std::size_t size = std::min(rest.size(), below(longest + 1));
      BufferPtr buffer = below(2) == 0 ? buffer_of(rest.first(size)) : rig.source.acquire(longest);
      gst_buffer_set_size(buffer.get(), static_cast<gssize>(size));
      if (size != 0) gst_buffer_fill(buffer.get(), 0, rest.data(), size);
      ASSERT_EQ(rig.source.push(std::move(buffer)), GST_FLOW_OK);
      rest = rest.subspan(size);
    }
  }

  std::mt19937_64 random_;
};

TEST_P(Property, RandomPipelinesMatchTheReference) {
  constexpr std::uint64_t kCases = 200;
  const std::uint64_t first = from_environment("CUDACHUNK_SEED");
  const std::chrono::seconds soak{from_environment("CUDACHUNK_SOAK_SECONDS")};
  const auto end = Clock::now() + soak;
  std::uint64_t count = 0;
  std::size_t descriptors = 0;
  for (; (count < kCases || Clock::now() < end) && !HasFailure(); ++count) {
    SCOPED_TRACE("CUDACHUNK_SEED=" + std::to_string(first + count));
    Case{first + count}.run(probe);
    EXPECT_EQ(probe->live_handles(), 0U);
    if (count < kCases / 2) descriptors = std::max(descriptors, descriptor_count());
  }
  EXPECT_LE(descriptor_count(), descriptors);
  if (soak != 0s) std::cout << "  " << count << " cases in " << soak.count() << " s\n";
}

}  // namespace
}  // namespace cudachunk::test
