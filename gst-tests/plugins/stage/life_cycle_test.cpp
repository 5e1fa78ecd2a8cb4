// Branches, new caps, seeks, state changes and consumers of every temper.

#include <gst/controller/controller.h>

#include <future>
#include <random>
#include <thread>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/process.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(LifeCycle);

TEST_P(LifeCycle, BranchesOfATeeAreAllRightAndStayOnTheDevice) {
  for (const std::string queue : {"", "queue ! "}) {
    const auto device = new_probe();
    device->jitter(1, 1ms);
    Bytes tripled;
    Bytes untouched;
    Bytes early;
    Rig rig{
        "cudaupload chunk-size=4000 ! tee name=t "
        "t. ! " +
            queue +
            "cudachunkscale factor=3 ! cudadownload ! fakesink name=tripled async=false "
            "t. ! " +
            queue +
            "cudadownload ! fakesink name=untouched async=false "
            "t. ! " +
            queue +
            "cudachunkscale factor=-1 ! cudadownload ! valve name=valve "
            "drop-mode=forward-sticky-events ! fakesink name=early async=false "
            "t. ! " +
            queue + "cudachunkscale ! cudadownload",
        device};
    rig.pipeline.on_buffer("tripled", append_to(tripled));
    rig.pipeline.on_buffer("untouched", append_to(untouched));
    rig.pipeline.on_buffer("early", [&](GstBuffer* buffer) {
      append_to(early)(buffer);
      if (early.size() == 3 * 4000) g_object_set(rig.pipeline["valve"], "drop", TRUE, nullptr);
    });
    const Bytes input = random_floats(50'000);
    ASSERT_EQ(rig.source.push(input, 4000), GST_FLOW_OK);
    EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "");
    EXPECT_EQ(difference(tripled, scaled(input, SampleType::kFloat32, 3)), "");
    EXPECT_EQ(difference(untouched, input), "");
    EXPECT_EQ(difference(early, scaled(ByteView{input}.first(3 * 4000), SampleType::kFloat32, -1)),
              "");
    EXPECT_EQ(device->count(Call::kCopyNow), 0U);
    EXPECT_LE(device->count(Call::kCopy), 5 * 50U);  // One upload, and a download for each branch.
  }
}

TEST_P(LifeCycle, EachBufferMatchesItsCapsThroughAHundredChanges) {
  probe->jitter(2, 1ms);
  std::vector<std::pair<std::string, std::size_t>> seen;
  std::vector<Bytes> expected(100);
  Rig rig{main_job(), probe, "application/octet-stream", [&](GstBuffer* buffer) {
            seen.emplace_back(rig.output_caps(), gst_buffer_get_size(buffer));
            EXPECT_EQ(difference(Mapped{buffer}.bytes(), expected.at(seen.size() - 1)), "");
          }};
  std::vector<std::pair<std::string, std::size_t>> sent;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const SampleInfo& sample = kSampleTypes.at(i % 8);
    const std::size_t count = 1 + i * 37 % 100 * 1000;
    const Bytes input = random_bytes(count * sample.bytes);
    expected[i] = scaled(input, sample.type, 2);
    sent.emplace_back(std::string{"tensor/strided, type=(string)"} + sample.name +
                          ", dims=(int)< " + std::to_string(count) + " >",
                      input.size());
    ASSERT_TRUE(rig.source.set_caps(sent.back().first));
    ASSERT_EQ(rig.source.push(buffer_of(input)), GST_FLOW_OK);
  }
  ASSERT_EQ(rig.end(), "");
  EXPECT_EQ(seen, sent);
  // Five blocks of each size up to 1 MiB, against 18 MiB that went through.
  EXPECT_LE(probe->usage(Space::kDevice).peak, 10 * kMiB);
  EXPECT_LE(probe->usage(Space::kPinned).peak, 24 * kMiB);
}

TEST_P(LifeCycle, AFlushEndsEveryWaitThoughTheDeviceIsStuck) {
  for (const char* stream : {"up", "scale", "down"}) {
    const auto device = new_probe();
    device->hold(stream);
    Rig rig{main_job("chunk-size=400 depth=2"), device};
    auto pushing =
        std::async(std::launch::async, [&] { return rig.source.push(random_floats(10'000), 400); });
    ASSERT_TRUE(eventually([&] { return device->count(Call::kCopy) >= 4; }));
    rig.source.push(gst_event_new_flush_start());
    EXPECT_EQ(pushing.get(), GST_FLOW_FLUSHING);
    rig.source.flush();
    EXPECT_EQ(rig.pipeline.stat(stream, "chunks"), 0U) << "The flush waited for the device";
    device->release();
    const Bytes input = random_floats(1000);
    rig.source.push(input, 400);
    EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "");
  }
}

TEST_P(LifeCycle, CapsThatAFlushOvertookStillArrive) {
  probe->hold("down");
  Rig rig{main_job(), probe, "application/octet-stream"};
  rig.source.push(random_floats(1), 4);
  rig.source.set_caps("tensor/strided,type=int8,dims=<0>");
  rig.source.flush();
  probe->release();
  rig.source.push(Bytes{21}, 1);
  EXPECT_THAT(bytes_of(rig.finish()), ElementsAre(42));
  EXPECT_THAT(rig.output_caps(), HasSubstr("int8"));
}

// Plays a file, and checks at the sink's pad that each buffer continues its segment.
class Viewer {
 public:
  Viewer(const std::string& source, const Bytes& expected, std::shared_ptr<Device> device)
      : expected_{expected},
        pipeline{source + " ! " + main_job("chunk-size=65536 depth=2") + " ! fakesink name=sink",
                 std::move(device)} {
    const ObjectPtr<GstPad> pad{gst_element_get_static_pad(pipeline["sink"], "sink")};
    gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, look, this, nullptr);
  }

  bool seek(std::size_t offset) {
    return gst_element_seek_simple(pipeline.get(), GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH,
                                   static_cast<gint64>(offset));
  }

 private:
  static GstPadProbeReturn look(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
    auto& self = *static_cast<Viewer*>(data);
    if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) {
      const Mapped mapped{GST_PAD_PROBE_INFO_BUFFER(info)};
      const ByteView rest = ByteView{self.expected_}.subspan(self.position);
      EXPECT_EQ(
          difference(mapped.bytes(), rest.first(std::min(rest.size(), mapped.bytes().size()))), "");
      self.position += mapped.bytes().size();
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT) {
      const GstSegment* segment = nullptr;
      gst_event_parse_segment(GST_PAD_PROBE_INFO_EVENT(info), &segment);
      self.position = segment->start;
    }
    return GST_PAD_PROBE_OK;
  }

  const Bytes& expected_;

 public:
  std::atomic<std::size_t> position{0};
  Pipeline pipeline;
};

TEST_P(LifeCycle, SeeksAndStateChangesAtAnyMomentLeaveNoStaleData) {
  const Scratch files;
  const Bytes input = random_floats(kMiB);
  const Bytes expected = doubled(input);
  const std::string file = "filesrc location=" + files.write("in", input);
  std::minstd_rand random{std::random_device{}()};
  probe->jitter(3, 300us);
  for (const std::string& source : {file, file + " blocksize=10001 ! identity"}) {
    Viewer viewer{source, expected, probe};
    // A prerolled sink takes nothing, so every stage fills up and blocks.
    for (int i = 0; i < 100; ++i) {
      ASSERT_TRUE(viewer.pipeline.reach(GST_STATE_PAUSED));
      std::this_thread::sleep_for(random() % 30 * 100us);
      const std::size_t offset = random() % (input.size() / 8) * 4;
      ASSERT_TRUE(viewer.seek(offset));
    }
    for (int i = 0; i < 100; ++i) {
      const auto state = static_cast<GstState>(GST_STATE_NULL + random() % 4);
      ASSERT_NE(viewer.pipeline.set_state(state), GST_STATE_CHANGE_FAILURE);
      std::this_thread::sleep_for(random() % 20 * 100us);
      if (state >= GST_STATE_PAUSED && random() % 2 == 0)
        viewer.seek(random() % (input.size() / 4) * 4);
    }
    EXPECT_EQ(viewer.pipeline.pop(GST_MESSAGE_ERROR, 0), nullptr);
    // It plays to the end, and again after EOS.
    viewer.pipeline.set_state(GST_STATE_NULL);
    ASSERT_EQ(viewer.pipeline.run(), "");
    EXPECT_EQ(viewer.position.exchange(0), input.size());
    ASSERT_TRUE(viewer.seek(0));
    ASSERT_EQ(viewer.pipeline.outcome(), "");
    EXPECT_EQ(viewer.position, input.size());
  }
}

TEST_P(LifeCycle, ALiveSourcePlaysPausesAndResumes) {
  std::vector<GstClockTime> ends;
  std::atomic<int> count{0};
  Pipeline pipeline{
      "audiotestsrc is-live=true samplesperbuffer=441 num-buffers=30 ! audio/x-raw,rate=44100 ! " +
          main_job() + " ! fakesink name=sink sync=true",
      probe};
  pipeline.on_buffer("sink", [&](GstBuffer* buffer) {
    ends.push_back(buffer->offset_end);
    ++count;
  });
  EXPECT_EQ(pipeline.set_state(GST_STATE_PAUSED), GST_STATE_CHANGE_NO_PREROLL);
  ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
  ASSERT_TRUE(eventually([&] { return count > 0; }));
  EXPECT_EQ(pipeline.set_state(GST_STATE_PAUSED), GST_STATE_CHANGE_NO_PREROLL);
  ASSERT_EQ(pipeline.run(), "");
  EXPECT_TRUE(std::ranges::is_sorted(ends));
  EXPECT_EQ(ends.back(), 30 * 441U);
}

TEST_P(LifeCycle, AConsumerThatKeepsEverythingGetsOrdinaryMemoryPastTheCap) {
  const Bytes input = random_floats(kMiB);
  std::vector<BufferPtr> kept;
  {
    Rig rig{main_job(), probe};
    for (int i = 0; i < 60; ++i) ASSERT_EQ(rig.source.push(buffer_over(input)), GST_FLOW_OK);
    kept = rig.finish();
  }
  EXPECT_LE(probe->usage(Space::kPinned).now, BlockPool::kLoanBytes);
  EXPECT_LE(probe->usage(Space::kPinned).peak, BlockPool::kLoanBytes + 64 * kMiB);
  EXPECT_NE(view_of(gst_buffer_peek_memory(kept.front().get(), 0), Space::kPinned).block, nullptr);
  EXPECT_TRUE(
      gst_memory_is_type(gst_buffer_peek_memory(kept.back().get(), 0), GST_ALLOCATOR_SYSMEM));
  const Bytes expected = doubled(input);
  for (const BufferPtr& buffer : kept)
    EXPECT_EQ(difference(Mapped{buffer.get()}.bytes(), expected), "");
}

TEST_P(LifeCycle, AQueueThatGathersManyDeviceBuffersDoesNotDeadlock) {
  const Bytes input = random_floats(100'000);
  EXPECT_EQ(difference(through("cudaupload chunk-size=4000 depth=1 ! queue "
                               "min-threshold-buffers=50 ! cudachunkscale ! cudadownload",
                               input, 4000),
                       doubled(input)),
            "");
}

TEST_P(LifeCycle, ASlowSinkHoldsAFastSourceBack) {
  std::atomic<int> taken{0};
  Rig rig{main_job("chunk-size=65536"), probe, "", [&](GstBuffer*) {
            std::this_thread::sleep_for(300us);
            ++taken;
          }};
  const Bytes chunk = random_floats(16 * kKiB);
  for (int pushed = 1; pushed <= 500; ++pushed) {
    ASSERT_EQ(rig.source.push(buffer_over(chunk)), GST_FLOW_OK);
    ASSERT_LE(pushed - taken, kDefaultDepth + 2);
  }
  ASSERT_EQ(rig.end(), "");
  EXPECT_LE(probe->usage(Space::kDevice).peak, kMainJobDeviceBlocks * chunk.size());
  EXPECT_LE(probe->usage(Space::kPinned).peak, kMainJobPinnedBlocks * chunk.size());
}

TEST_P(LifeCycle, BuffersOutliveTheirPipeline) {
  const Bytes input = random_floats(1000);
  for (const char* chain :
       {"cudaupload ! cudachunkscale", "cudaupload ! cudachunkscale ! cudadownload"}) {
    auto rig = std::make_unique<Rig>(chain, probe);
    rig->source.push(input, input.size());
    const auto output = rig->finish();
    rig.reset();
    EXPECT_EQ(difference(bytes_of(output), doubled(input)), "");
  }
}

TEST_P(LifeCycle, PipelinesComeAndGoBesideOneThatRuns) {
  const auto steady = new_probe();
  const std::jthread other{[&](const std::stop_token& stop) {
    Rig rig{main_job("chunk-size=65536"), steady};
    while (!stop.stop_requested()) {
      const Bytes input = random_floats(40'000);
      rig.source.push(input, 30'000);
      ASSERT_EQ(difference(bytes_of(rig.take(input.size())), doubled(input)), "");
    }
  }};
  const Bytes input = random_floats(150'000);
  const Bytes expected = doubled(input);
  std::size_t threads = 0;
  std::size_t descriptors = 0;
  for (int i = 0; i < 200; ++i) {
    ASSERT_EQ(difference(through(main_job(), input, input.size()), expected), "");
    ASSERT_EQ(probe->usage(Space::kDevice).now + probe->usage(Space::kPinned).now, 0U);
    if (i < 20) {
      threads = std::max(threads, thread_count());
      descriptors = std::max(descriptors, descriptor_count());
    }
  }
  EXPECT_EQ(probe->live_handles(), 0U);
  EXPECT_LE(thread_count(), threads + 2);  // GLib keeps a few idle threads for a while.
  EXPECT_LE(descriptor_count(), descriptors);
}

TEST_P(LifeCycle, ANewFactorTakesEffectAtAChunkBoundary) {
  Rig rig{main_job("type=int32 chunk-size=4000", "factor=0"), probe};
  const Bytes ones = bytes_of(std::vector<std::int32_t>(1000, 1));
  {
    const std::jthread changer{[&](const std::stop_token& stop) {
      for (double factor = 0; !stop.stop_requested(); ++factor)
        g_object_set(rig.pipeline["scale"], "factor", factor, nullptr);
    }};
    for (int i = 0; i < 200; ++i) rig.source.push(ones, ones.size());
  }
  g_object_set(rig.pipeline["scale"], "factor", -7.0, nullptr);
  rig.source.push(ones, ones.size());
  const auto output = rig.finish();
  for (const BufferPtr& chunk : output) {
    const auto values = values_of<std::int32_t>(bytes_of(chunk.get()));
    ASSERT_THAT(values, testing::Each(values.front()));
  }
  EXPECT_EQ(values_of<std::int32_t>(bytes_of(output.back().get())).front(), -7);
}

TEST_P(LifeCycle, AControllerSetsTheFactorForEachChunksTime) {
  Rig rig{main_job("chunk-size=4"), probe,
          "audio/x-raw,format=S16LE,rate=2,channels=1,layout=interleaved"};
  const ObjectPtr<GstControlSource> curve{gst_interpolation_control_source_new()};
  g_object_set(curve.get(), "mode", GST_INTERPOLATION_MODE_LINEAR, nullptr);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(curve.get()), 0, 1);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(curve.get()), 2 * GST_SECOND,
                                     5);
  GstObject* scale = GST_OBJECT(rig.pipeline["scale"]);
  gst_object_add_control_binding(
      scale, gst_direct_control_binding_new_absolute(scale, "factor", curve.get()));
  BufferPtr buffer = buffer_of(bytes_of(std::vector<std::int16_t>(6, 10)));
  buffer->pts = 0;
  rig.source.push(std::move(buffer));
  EXPECT_THAT(values_of<std::int16_t>(bytes_of(rig.finish())), ElementsAre(10, 10, 30, 30, 50, 50));
}

}  // namespace
}  // namespace cudachunk::test
