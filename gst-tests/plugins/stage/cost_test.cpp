// What a buffer costs in the steady state, in counts: allocations, transfers and memory.

#include <numeric>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/heap_count.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Cost);

constexpr const char* kPatient = "max-delay=60000000000";

// Of the pushing thread, which enqueues the work of every stage.
std::size_t allocations_to_push(Rig& rig, ByteView input, std::size_t size) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < input.size(); at += size) {
    BufferPtr buffer = buffer_over(input.subspan(at, size));
    const std::size_t before = heap_allocations();
    rig.source.push(std::move(buffer));
    count += heap_allocations() - before;
  }
  return count;
}

// Pushes buffers of the upload's own allocator, and returns where each lay.
std::vector<const std::uint8_t*> push_pinned(Rig& rig, ByteView input, std::size_t size) {
  std::vector<BufferPtr> buffers;
  std::vector<const std::uint8_t*> addresses;
  for (std::size_t at = 0; at < input.size(); at += size) {
    GstBuffer* buffer = buffers.emplace_back(rig.source.acquire(size)).get();
    gst_buffer_fill(buffer, 0, &input[at], size);
    addresses.push_back(Mapped{buffer}.bytes().data());
  }
  for (BufferPtr& buffer : buffers) rig.source.push(std::move(buffer));
  return addresses;
}

TEST_P(Cost, AGatheredSmallBufferTakesNoHeapAllocation) {
  if (kSanitized) GTEST_SKIP() << "The sanitizer has taken malloc";
  probe->hold("up");
  Rig rig{main_job(kPatient), probe};
  const Bytes input = random_floats(200 * kKiB);
  // The first buffer leaves at once, the second starts a chunk, and the third its slab.
  EXPECT_GT(allocations_to_push(rig, ByteView{input}.first(12 * kKiB), 4 * kKiB), 0U);
  EXPECT_EQ(allocations_to_push(rig, ByteView{input}.subspan(12 * kKiB), 4 * kKiB), 0U);
  probe->release();
  EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "");
}

// Of the 55 or so, the host back end takes about 20 to queue its work.
TEST_P(Cost, ALoneChunkTakesABoundedNumberOfHeapAllocations) {
  if (kSanitized) GTEST_SKIP() << "The sanitizer has taken malloc";
  if (on_gpu()) GTEST_SKIP() << "The driver's allocations are not ours to bound";
  Rig rig{main_job("max-delay=0"), open_host_device()};
  const Bytes input = random_floats(kKiB);
  std::vector<std::size_t> counts(200);
  for (std::size_t& count : counts) {
    count = allocations_to_push(rig, input, input.size());
    rig.source.drain();
    static_cast<void>(rig.take(input.size()));
  }
  const auto steady = std::span{counts}.last(100);
  EXPECT_LE(std::reduce(steady.begin(), steady.end()) / steady.size(), 64U);
}

TEST_P(Cost, SmallBuffersOfOurAllocatorLeaveInATransferForEachSlab) {
  constexpr std::size_t kSize = 64 * kKiB;
  probe->hold("up");
  Rig rig{std::string{"cudaupload name=up "} + kPatient, probe};
  const Bytes input = random_floats(40 * kSize / 4);
  const auto addresses = push_pinned(rig, input, kSize);
  constexpr std::size_t kInFirstSlab = 8;
  for (std::size_t i = 1; i < addresses.size(); ++i)
    EXPECT_TRUE(i == kInFirstSlab || addresses[i] == addresses[i - 1] + kSize) << i;
  probe->release();
  const auto output = rig.finish();
  EXPECT_THAT(sizes_of(output), ElementsAre(kSize, 39 * kSize));
  EXPECT_EQ(probe->count(Call::kCopy), 3U);
  // Only the lone first one is staged.
  EXPECT_EQ(probe->usage(Space::kPinned).peak, kSize + kInFirstSlab * kSize + 4 * kMiB);
  EXPECT_EQ(difference(bytes_of(output), input), "");
}

TEST_P(Cost, SmallBuffersOfAnySizeAndOrderCrossSlabsWhole) {
  for (const std::size_t size : {16 * kKiB + 4, 100'004UL, 512 * kKiB - 4}) {
    Rig rig{main_job(), probe};
    const Bytes input = random_floats(9 * kMiB / size * size / 4);
    push_pinned(rig, input, size);
    EXPECT_EQ(difference(bytes_of(rig.take(input.size())), doubled(input)), "") << size;

    std::vector<BufferPtr> buffers(input.size() / size);
    for (BufferPtr& buffer : buffers) buffer = rig.source.acquire(size);
    for (std::size_t at = 0; at < input.size(); at += size, buffers.pop_back()) {
      gst_buffer_fill(buffers.back().get(), 0, &input[at], size);
      rig.source.push(std::move(buffers.back()));
    }
    EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "") << size;
  }
}

TEST_P(Cost, SmallBuffersKeepTheirAlignmentAndMargins) {
  const Rig rig{"cudaupload", probe};
  const QueryPtr query{gst_query_new_allocation(nullptr, FALSE)};
  ASSERT_TRUE(gst_pad_peer_query(rig.source.pad(), query.get()));
  GstAllocator* proposed = nullptr;
  gst_query_parse_nth_allocation_param(query.get(), 0, &proposed, nullptr);
  const ObjectPtr<GstAllocator> allocator{proposed};

  constexpr std::size_t kPrefix = 3;
  constexpr std::size_t kSize = 20'001;
  std::vector<BufferPtr> buffers;
  Bytes expected;
  for (const gsize align : {0, 15, 4095, 63, 255, 65535, 0}) {
    GstAllocationParams params{};
    params.flags =
        static_cast<GstMemoryFlags>(GST_MEMORY_FLAG_ZERO_PREFIXED | GST_MEMORY_FLAG_ZERO_PADDED);
    params.align = align;
    params.prefix = kPrefix;
    params.padding = 50;
    const Mapped mapped{
        buffers.emplace_back(gst_buffer_new_allocate(proposed, kSize, &params)).get(),
        GST_MAP_WRITE};
    EXPECT_EQ((reinterpret_cast<std::uintptr_t>(mapped.bytes().data()) - kPrefix) & align, 0U);
    const Bytes own = random_bytes(kSize);
    std::ranges::copy(own, mapped.bytes().begin());
    expected.resize(expected.size() + kPrefix);
    expected.insert(expected.end(), own.begin(), own.end());
    expected.resize(expected.size() + params.padding);
  }
  for (const BufferPtr& buffer : buffers)
    gst_buffer_resize(buffer.get(), -gssize{kPrefix}, kPrefix + kSize + 50);
  EXPECT_EQ(difference(bytes_of(buffers), expected), "");
}

TEST_P(Cost, TheDownloadCopiesOnlyAFewLargeChunksAhead) {
  constexpr std::size_t kSize = 8 * kMiB;
  probe->hold("down");
  Rig rig{"cudaupload max-delay=0 depth=6 chunk-size=8388608 ! cudadownload name=down", probe};
  const Bytes input = random_floats(6 * kSize / 4);
  EXPECT_EQ(rig.source.push(input, kSize), GST_FLOW_OK);
  EXPECT_EQ(probe->count(Call::kCopy), 6U + 2U);
  probe->release();
  EXPECT_EQ(difference(bytes_of(rig.take(input.size())), input), "");
}

TEST_P(Cost, TheDownloadCopiesAtOnceWhatOthersHoldToo) {
  constexpr std::size_t kSize = 8 * kMiB;
  probe->hold("down");
  Rig rig{
      "cudaupload max-delay=0 chunk-size=8388608 ! identity name=between ! cudadownload name=down",
      probe};
  std::vector<BufferPtr> held;
  const ObjectPtr<GstPad> pad{gst_element_get_static_pad(rig.pipeline["between"], "src")};
  const auto hold = [](GstPad*, GstPadProbeInfo* info, gpointer buffers) {
    static_cast<decltype(held)*>(buffers)->emplace_back(
        gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info)));
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, hold, &held, nullptr);
  const Bytes input = random_floats(4 * kSize / 4);
  EXPECT_EQ(rig.source.push(input, kSize), GST_FLOW_OK);
  EXPECT_EQ(probe->count(Call::kCopy), 4U + 4U);
  probe->release();
  EXPECT_EQ(difference(bytes_of(rig.finish()), input), "");
}

TEST_P(Cost, AFewSmallFramesPinLittle) {
  Pipeline pipeline{
      "videotestsrc num-buffers=2 ! video/x-raw,format=GRAY8,width=160,height=120 ! cudaupload ! "
      "fakesink",
      probe};
  ASSERT_EQ(pipeline.run(), "");
  EXPECT_LT(probe->usage(Space::kPinned).peak, kMiB);
}

}  // namespace
}  // namespace cudachunk::test
