// Gathering, splitting, allocation and the choice of a device.

#include "gst-tests/support/fixture.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Upload);

TEST_P(Upload, SplitsIntoWholeItemsAndAShortLastChunk) {
  Rig rig{main_job("type=int16 dims=5,10 chunk-size=350"), probe};
  rig.source.push(random_bytes(800), 800);
  EXPECT_THAT(sizes_of(rig.finish()), ElementsAre(300, 300, 200));
  EXPECT_EQ(
      rig.output_caps(),
      "tensor/strided, type=(string)int16, dims=(int)< 0, 5, 10 >, dims-order=(string)row-major");
}

TEST_P(Upload, AChunkHoldsAtLeastOneItem) {
  Rig rig{main_job("type=uint8 dims=100 chunk-size=10"), probe};
  rig.source.push(random_bytes(200), 7);
  EXPECT_THAT(sizes_of(rig.finish()), ElementsAre(100, 100));
}

TEST_P(Upload, GathersOnlyWhileSomethingIsInFlight) {
  probe->hold("up");
  Rig rig{main_job("chunk-size=4000 max-delay=60000000000"), probe};
  const Bytes input = random_floats(2200);
  rig.source.push(input, 400);
  probe->release();
  // No EOS, and max-delay is far off: the rest leaves because the pipeline has run dry.
  const auto output = rig.take(input.size());
  EXPECT_THAT(sizes_of(output), ElementsAre(400, 4000, 4000, 400));
  EXPECT_EQ(difference(bytes_of(output), doubled(input)), "");
}

TEST_P(Upload, GatheredDataLeavesAfterMaxDelayThoughWorkIsInFlight) {
  probe->hold("up");
  Rig rig{"cudaupload name=up max-delay=2000000", probe};
  rig.source.push(random_floats(300), 400);
  EXPECT_TRUE(eventually([&] { return rig.arrived() == 1200; }));
  EXPECT_EQ(rig.pipeline.stat("up", "chunks"), 0U);
  probe->release();
}

TEST_P(Upload, UsesItsOwnAllocatorsMemoryWithoutStaging) {
  Rig rig{"cudaupload", probe};
  BufferPtr buffer = rig.source.acquire(kMiB);
  const Bytes input = random_floats(kMiB / 4);
  gst_buffer_fill(buffer.get(), 0, input.data(), input.size());
  rig.source.push(std::move(buffer));
  EXPECT_EQ(difference(bytes_of(rig.finish()), input), "");
  EXPECT_EQ(probe->usage(Space::kPinned).peak, kMiB);
}

TEST_P(Upload, MixesPinnedAndOrdinaryBuffersInOneChunk) {
  probe->hold("up");
  Rig rig{"cudaupload name=up max-delay=60000000000 ! cudadownload", probe};
  const Bytes input = random_floats(3 * kMiB / 4);
  for (std::size_t at = 0; at < input.size(); at += kMiB / 4) {
    BufferPtr buffer =
        at % (3 * kMiB / 4) == 0 ? rig.source.acquire(kMiB / 4) : buffer_of(Bytes(kMiB / 4));
    gst_buffer_fill(buffer.get(), 0, &input[at], kMiB / 4);
    rig.source.push(std::move(buffer));
  }
  probe->release();
  const auto output = rig.finish();
  EXPECT_EQ(output.size(), 2U);
  EXPECT_EQ(difference(bytes_of(output), input), "");
}

TEST_P(Upload, ProposesAPoolOnlyWhereBuffersHaveOneSize) {
  for (const auto& [caps, pools] :
       {std::pair{"application/octet-stream", 0U},
        std::pair{"tensor/strided,type=uint8,dims=<0,8>", 0U},
        std::pair{"audio/x-raw,format=S16LE,rate=8000,channels=1,layout=interleaved", 0U},
        std::pair{"tensor/strided,type=uint8,dims=<8,8>", 1U},
        std::pair{"video/x-raw,format=RGBA,width=8,height=8", 1U}}) {
    const Rig rig{"cudaupload", probe, caps};
    const QueryPtr query{gst_query_new_allocation(CapsPtr{gst_caps_from_string(caps)}.get(), TRUE)};
    ASSERT_TRUE(gst_pad_peer_query(rig.source.pad(), query.get()));
    EXPECT_EQ(gst_query_get_n_allocation_pools(query.get()), pools) << caps;
    EXPECT_EQ(gst_query_get_n_allocation_params(query.get()), 1U) << caps;
  }
}

TEST_P(Upload, GivesBuffersBackToASourceThatWaitsForThem) {
  // An item needs more buffers than the source has.
  Rig rig{main_job("dims=1000"), probe};
  const ObjectPtr<GstBufferPool> pool{gst_buffer_pool_new()};
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, nullptr, 600, 2, 2);
  ASSERT_TRUE(gst_buffer_pool_set_config(pool.get(), config) &&
              gst_buffer_pool_set_active(pool.get(), TRUE));
  const Bytes input = random_floats(3000);
  for (std::size_t at = 0; at < input.size(); at += 600) {
    GstBuffer* buffer = nullptr;
    ASSERT_EQ(gst_buffer_pool_acquire_buffer(pool.get(), &buffer, nullptr), GST_FLOW_OK);
    gst_buffer_fill(buffer, 0, &input[at], 600);
    rig.source.push(BufferPtr{buffer});
  }
  EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "");
  gst_buffer_pool_set_active(pool.get(), FALSE);
}

TEST_P(Upload, KeepsTheMediaTypeOnTheDevice) {
  Rig rig{"cudaupload", probe, "video/x-raw,format=GRAY8,width=4,height=1"};
  rig.source.push(random_bytes(4), 4);
  const auto output = rig.finish();
  EXPECT_THAT(rig.output_caps(),
              testing::StartsWith("video/x-raw(memory:CUDAChunk), format=(string)GRAY8"));
  EXPECT_NE(view_of(gst_buffer_peek_memory(output.at(0).get(), 0), Space::kDevice).block, nullptr);
}

TEST_P(Upload, AGatheredChunkSpansTheTimesAndOffsetsOfItsBuffers) {
  probe->hold("up");
  Rig rig{main_job("chunk-size=40 max-delay=60000000000"), probe};
  for (guint64 i = 0; i < 11; ++i) {
    BufferPtr buffer = buffer_of(random_floats(2));
    buffer->pts = 100 * i;
    buffer->duration = 100;
    buffer->offset = 8 * i;
    buffer->offset_end = 8 * i + 8;
    rig.source.push(std::move(buffer));
  }
  probe->release();
  std::vector<std::array<guint64, 4>> seen;
  for (const BufferPtr& chunk : rig.finish())
    seen.push_back({chunk->pts, chunk->duration, chunk->offset, chunk->offset_end});
  EXPECT_THAT(seen, ElementsAre(ElementsAre(0, 100, 0, 8), ElementsAre(100, 500, 8, 48),
                                ElementsAre(600, 500, 48, 88)));
}

TEST_P(Upload, AChunkHasTheTimeOfTheFirstBufferThatStartsInIt) {
  probe->hold("up");
  Rig rig{main_job("type=uint8 dims=1000 max-delay=60000000000"), probe};
  for (guint64 at = 0; at < 6000; at += 300) {
    BufferPtr buffer = buffer_of(random_bytes(300));
    buffer->pts = at;
    rig.source.push(std::move(buffer));
    if (at == 3600) rig.source.push(gst_event_new_tag(gst_tag_list_new_empty()));  // Ends a chunk.
  }
  probe->release();
  std::vector<guint64> times;
  for (const BufferPtr& chunk : rig.finish()) times.push_back(chunk->pts);
  EXPECT_THAT(times, ElementsAre(0, 1200, 3000));
}

TEST_P(Upload, ItsTypeSteersNegotiation) {
  Pipeline pipeline{
      "audiotestsrc num-buffers=2 ! audioconvert ! cudaupload type=float32 ! fakesink "
      "videotestsrc num-buffers=2 ! cudaupload type=uint8 ! fakesink",
      probe};
  EXPECT_EQ(pipeline.run(), "");
}

TEST_P(Upload, TensorsMayLeaveAsUntypedBytes) {
  const Bytes input = random_floats(10);
  EXPECT_EQ(through("cudaupload ! cudadownload ! application/octet-stream", input, 40), input);
}

TEST_P(Upload, StrayBytesDoNotCarryIntoTheNextStream) {
  Rig rig{main_job(), probe};
  rig.source.push(random_bytes(9), 9);
  rig.source.start("");
  EXPECT_THAT(rig.pipeline.outcome(), HasSubstr("1 stray byte"));
  EXPECT_EQ(rig.arrived(), 8U);
}

TEST_P(Upload, MergesAtMostATenthOfASecondOfTimedAudio) {
  probe->hold("up");
  Rig rig{main_job("max-delay=60000000000"), probe,
          "audio/x-raw,format=S8,rate=1000,channels=1,layout=interleaved"};
  for (GstClockTime time = 0; time < 250 * GST_MSECOND; time += 25 * GST_MSECOND) {
    BufferPtr buffer = buffer_of(random_bytes(25));
    GST_BUFFER_PTS(buffer.get()) = time;
    rig.source.push(std::move(buffer));
  }
  probe->release();
  EXPECT_THAT(sizes_of(rig.finish()), ElementsAre(25, 100, 100, 25));
}

TEST_P(Upload, WritesThroughMapsThatAreOpenTogetherAllArrive) {
  Rig rig{"cudaupload", probe};
  rig.source.push(Bytes(4), 4);
  const BufferPtr chunk = std::move(rig.finish().at(0));
  {
    const Mapped first{chunk.get(), GST_MAP_READWRITE};
    const Mapped second{chunk.get(), GST_MAP_READWRITE};
    first.bytes()[0] = 1;
    second.bytes()[3] = 2;
  }
  EXPECT_THAT(bytes_of(chunk.get()), ElementsAre(1, 0, 0, 2));
}

TEST(DeviceChoice, AutoWarnsOnceIfAndOnlyIfItFallsBackToTheHost) {
  Pipeline pipeline{"fakesrc num-buffers=0 ! " + main_job("backend=auto") + " ! fakesink"};
  ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
  if (!has_gpu()) {
    const MessagePtr warning = pipeline.pop(GST_MESSAGE_WARNING, 0);
    ASSERT_NE(warning, nullptr);
    EXPECT_THAT(text_of(warning.get()), HasSubstr("host back end"));
  }
  EXPECT_EQ(pipeline.pop(GST_MESSAGE_WARNING, 0), nullptr);
}

TEST(DeviceChoice, AGpuThatIsNotThereIsAnError) {
  Pipeline pipeline{"fakesrc ! cudaupload backend=auto cuda-device-id=99 ! fakesink"};
  EXPECT_THAT(pipeline.run(), HasSubstr("cuda-device-id"));
}

}  // namespace
}  // namespace cudachunk::test
