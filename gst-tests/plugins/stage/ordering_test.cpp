// Each test holds one stream back, so that a missing wait gives wrong data.
// gst-tests/mutants removes each wait in turn and checks that one of them notices.

#include "gst-tests/support/ordering.hpp"
#include "gst-tests/support/device/stall.hpp"
#include "gst-tests/support/fixture.hpp"
#include "kernels/runtime/block_pool.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Ordering);

TEST_P(Ordering, TheKernelWaitsForALateUpload) {
  probe->delay("up", kLate);
  const Bytes input = chunks(8);
  EXPECT_EQ(difference(through(main_job(kUpload), input, kChunk), doubled(input)), "");
}

TEST_P(Ordering, TheDownloadWaitsForALateKernel) {
  probe->delay("scale", kLate);
  const Bytes input = chunks(8);
  EXPECT_EQ(difference(through(main_job(kUpload), input, kChunk), doubled(input)), "");
}

TEST_P(Ordering, ADeviceBlockIsNotReusedBeforeALateDownload) {
  probe->delay("down", kLate);
  const Bytes input = chunks(8);
  EXPECT_EQ(difference(through(main_job(kUpload), input, kChunk), doubled(input)), "");
}

TEST_P(Ordering, AnUploadThatRunsAheadDoesNotOverwriteWhatALateDownloadReads) {
  probe->delay("late", 10 * kLate);
  Rig rig{std::string{"cudaupload "} + kUpload + " ! cudadownload name=late", probe};
  drop_later_chunks(rig.pipeline["late"]);
  const Bytes input = chunks(8);
  rig.source.push(input, kChunk);
  EXPECT_EQ(difference(bytes_of(rig.finish()), ByteView{input}.first(kChunk)), "");
}

TEST_P(Ordering, TheSinkGetsOnlyFinishedCopies) {
  probe->delay("down", kLate);
  const Bytes input = chunks(4);
  Bytes seen;
  Rig rig{main_job(kUpload, "factor=1"), probe, "", append_to(seen)};
  rig.source.push(input, kChunk);
  ASSERT_EQ(rig.end(), "");
  EXPECT_EQ(difference(seen, input), "");
}

TEST_P(Ordering, APinnedInputIsNotReusedBeforeALateUpload) {
  probe->delay("up", kLate);
  const Bytes input = chunks(8);
  Rig rig{main_job(kUpload, "factor=1"), probe};
  for (std::size_t at = 0; at < input.size(); at += kChunk) {
    BufferPtr buffer = rig.source.acquire(kChunk);
    gst_buffer_fill(buffer.get(), 0, &input[at], kChunk);
    ASSERT_EQ(rig.source.push(std::move(buffer)), GST_FLOW_OK);
  }
  EXPECT_EQ(difference(bytes_of(rig.finish()), input), "");
}

TEST_P(Ordering, ABranchDoesNotOverwriteWhatALateBranchReads) {
  probe->delay("late", kLate);
  // The first branch has let go by the time the second runs, so the second works in place.
  Rig rig{std::string{"cudaupload "} + kUpload +
              " ! tee name=t ! cudadownload name=late ! fakesink name=plain async=false "
              "t. ! queue ! identity sleep-time=2000 ! cudachunkscale ! cudadownload",
          probe};
  Bytes plain;
  rig.pipeline.on_buffer("plain", append_to(plain));
  const Bytes input = chunks(6);
  rig.source.push(input, kChunk);
  EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "");
  EXPECT_EQ(difference(plain, input), "");
}

TEST_P(Ordering, NoStageWaitsOnTheHostForAnother) {
  probe->hold("up");
  Rig rig{main_job("chunk-size=262144 depth=4"), probe};
  const Bytes input = chunks(4);
  ASSERT_EQ(rig.source.push(input, kChunk), GST_FLOW_OK);
  EXPECT_EQ(probe->count(Call::kCopy), 8U);
  EXPECT_EQ(rig.pipeline.stat("up", "chunks"), 0U);
  EXPECT_EQ(rig.arrived(), 0U);
  probe->release();
  EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "");
}

TEST_P(Ordering, EosWaitsForTheWorkOfEveryStage) {
  probe->delay("scale", 5 * kLate);
  Rig rig{"cudaupload ! cudachunkscale name=scale", probe};
  rig.source.push(chunks(1), kChunk);
  ASSERT_EQ(rig.end(), "");
  EXPECT_EQ(rig.pipeline.stat("scale", "chunks"), 1U);
}

TEST_P(Ordering, AMapOrACopyOfDeviceMemoryWaitsForTheWriter) {
  probe->delay("up", 5 * kLate);
  Rig rig{"cudaupload name=up chunk-size=262144", probe};
  for (const bool copy : {false, true}) {
    const Bytes input = chunks(1);
    rig.source.push(input, kChunk);
    BufferPtr chunk = std::move(rig.take(kChunk).at(0));
    if (copy) chunk.reset(gst_buffer_copy_deep(chunk.get()));
    EXPECT_EQ(difference(bytes_of(chunk.get()), input), "");
  }
}

TEST_P(Ordering, AWriteThroughAMapWaitsForTheReaders) {
  probe->delay("late", 5 * kLate);
  Rig rig{"cudaupload ! tee name=t ! fakesink name=device async=false t. ! cudadownload name=late",
          probe};
  BufferPtr chunk;
  rig.pipeline.on_buffer("device", [&](GstBuffer* buffer) { chunk.reset(gst_buffer_ref(buffer)); });
  const Bytes input = chunks(1);
  rig.source.push(input, kChunk);
  ASSERT_TRUE(chunk && gst_buffer_is_writable(chunk.get()));
  gst_buffer_memset(chunk.get(), 4, 0, 4);
  EXPECT_EQ(difference(bytes_of(rig.finish()), input), "");
  Bytes changed = input;
  std::fill_n(changed.begin() + 4, 4, 0);
  EXPECT_EQ(difference(bytes_of(chunk.get()), changed), "");
}

TEST_P(Ordering, AppendedChunksAreJoinedAfterTheirWriters) {
  probe->delay("up", 5 * kLate);
  Rig first{"cudaupload name=up chunk-size=262144", probe};
  Rig second{"cudadownload", probe, "tensor/strided(memory:CUDAChunk),type=float32,dims=<0>"};
  const Bytes input = chunks(2);
  first.source.push(input, kChunk);
  auto parts = first.take(input.size());
  second.source.push(BufferPtr{gst_buffer_append(parts.at(0).release(), parts.at(1).release())});
  EXPECT_EQ(difference(bytes_of(second.finish()), input), "");
}

TEST_P(Ordering, ABlockIsNotFreedUnderItsLastUser) {
  FencedStream stream{probe, "test"};
  auto block = std::make_unique<Block>(Placement{probe}, Space::kDevice, kChunk);
  stall(stream.stream(), 5 * kLate);
  const Fence end = stream.mark();
  block->log()->add(Access::kRead, end);
  bool ended = false;
  probe->on_release = [&] { ended = end.reached(); };  // Afterwards, cudaFree would have waited.
  block.reset();
  probe->on_release = nullptr;
  EXPECT_TRUE(ended);
}

}  // namespace
}  // namespace cudachunk::test
