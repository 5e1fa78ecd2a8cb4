// How cudachunktensor batches. Its arithmetic is checked against NumPy, in python/test_tensor.py.

#include <gst/cudachunk/cudachunk.h>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/nvcodec/neighbour.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Batching);

constexpr const char* kChain =
    "cudaupload ! cudachunktensor name=tensor batch=3 type=uint8 ! cudadownload";
constexpr const char* kGray = "video/x-raw,format=GRAY8,width=8,height=4,framerate=25/1";
constexpr std::size_t kFrame = 32;

void push_frames(Rig& rig, ByteView frames, GstClockTime first = 0) {
  for (std::size_t n = 0; n < frames.size() / kFrame; ++n) {
    BufferPtr frame = buffer_of(frames.subspan(n * kFrame, kFrame));
    frame->pts = first + n * n;
    frame->duration = 1;
    ASSERT_EQ(rig.source.push(std::move(frame)), GST_FLOW_OK);
  }
}

std::vector<GstClockTime> times_of(const BufferPtr& batch) {
  guint count = 0;
  const GstClockTime* times = gst_cuda_chunk_get_frame_times(batch.get(), &count);
  return {times, times + count};
}

TEST_P(Batching, AShortLastBatchGetsNewCapsAndEveryFrameKeepsItsTime) {
  const Bytes frames = random_bytes(5 * kFrame);
  Rig rig{kChain, probe, kGray};
  push_frames(rig, frames, 100);
  const auto full = rig.take(3 * kFrame);
  EXPECT_THAT(rig.output_caps(), HasSubstr("< 3, 1, 4, 8 >"));
  const auto rest = rig.finish();
  EXPECT_THAT(rig.output_caps(), HasSubstr("< 2, 1, 4, 8 >"));
  ASSERT_EQ(full.size() + rest.size(), 2U);
  EXPECT_THAT(times_of(full[0]), ElementsAre(100, 101, 104));
  EXPECT_THAT(times_of(rest[0]), ElementsAre(109, 116));
  EXPECT_EQ(rest[0]->pts, 109U);
  EXPECT_EQ(rest[0]->duration, 8U);
  EXPECT_EQ(difference(bytes_of(rest), ByteView{frames}.subspan(3 * kFrame)), "");
}

TEST_P(Batching, TagsLeaveABatchOpenAFlushDropsItAndAnotherSizeEndsIt) {
  const Bytes frames = random_bytes(4 * kFrame);
  Rig rig{kChain, probe, kGray};
  push_frames(rig, random_bytes(2 * kFrame));
  rig.source.flush();
  push_frames(rig, ByteView{frames}.first(kFrame));
  rig.source.push(gst_event_new_tag(gst_tag_list_new_empty()));
  push_frames(rig, ByteView{frames}.subspan(kFrame));
  rig.source.set_caps("video/x-raw,format=GRAY8,width=16,height=2");
  push_frames(rig, random_bytes(3 * kFrame));
  const auto batches = rig.finish();
  EXPECT_THAT(sizes_of(batches), ElementsAre(3 * kFrame, kFrame, 3 * kFrame));
  EXPECT_EQ(difference(ByteView{bytes_of(batches)}.first(frames.size()), frames), "");
  EXPECT_THAT(rig.output_caps(), HasSubstr("< 3, 1, 2, 16 >"));
}

TEST_P(Batching, FramesFromBeforeAnErrorUpstreamArrive) {
  Rig rig{kChain, probe, kGray};
  push_frames(rig, random_bytes(2 * kFrame));
  rig.source.push(buffer_of(random_bytes(3)));
  EXPECT_NE(rig.pipeline.outcome(), "");
  EXPECT_EQ(rig.arrived(), 2 * kFrame);
}

TEST_P(Batching, TheLatencyIsThatOfTheFramesThatWait) {
  Pipeline pipeline{
      std::string{"videotestsrc is-live=true ! "} + kGray +
          " ! cudaupload max-delay=0 ! cudachunktensor name=tensor batch=3 ! fakesink",
      probe};
  ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
  const QueryPtr query{gst_query_new_latency()};
  ASSERT_TRUE(gst_element_query(pipeline["tensor"], query.get()));
  GstClockTime latency = 0;
  gst_query_parse_latency(query.get(), nullptr, &latency, nullptr);
  EXPECT_EQ(latency, (40 + 2 * 40) * GST_MSECOND);
}

TEST_P(Batching, FramesOfNvcodecAreReadInAnyContext) {
  if (!CUDACHUNK_HAVE_NVCODEC) GTEST_SKIP() << "No bridge";
  for (const auto kind : {StandInLibrary::Kind::kStreams, StandInLibrary::Kind::kPrivateContext}) {
    const StandInLibrary library{probe, kind};
    const Picture picture{"RGBP", 24, 6};
    const Bytes frames = picture.random_frames(5);
    Neighbour decoder{library, probe, picture};
    Rig rig{"cudachunktensor batch=2 type=uint8 ! cudadownload", probe, picture.caps(kCudaFeature)};
    for (std::size_t at = 0; at < frames.size(); at += picture.video.size) {
      rig.source.push(decoder.produce(ByteView{frames}.subspan(at, picture.video.size)));
    }
    EXPECT_EQ(difference(bytes_of(rig.finish()), frames), "");
  }
}

TEST_P(Batching, TheCApiTellsOfEachFrame) {
  Rig rig{"cudaupload ! cudachunktensor size=4x4 fit=pad batch=2", probe,
          Picture{"RGB", 8, 4}.caps(kSystemFeature)};
  rig.source.push(random_bytes(192), 96);
  const auto batches = rig.finish();
  ASSERT_EQ(batches.size(), 1U);
  const GstCudaChunkFrame* frame = gst_cuda_chunk_get_frame(batches[0].get(), 1);
  ASSERT_NE(frame, nullptr);
  EXPECT_THAT((std::array<double, 7>{static_cast<double>(frame->number), 1.0 * frame->width,
                                     1.0 * frame->height, frame->scale_x, frame->scale_y,
                                     1.0 * frame->offset_x, 1.0 * frame->offset_y}),
              ElementsAre(1, 8, 4, 0.5, 0.5, 0, 1));
  EXPECT_EQ(gst_cuda_chunk_get_frame(batches[0].get(), 2), nullptr);
}

}  // namespace
}  // namespace cudachunk::test
