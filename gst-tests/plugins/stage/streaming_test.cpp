// Files, latency, and threads that must sleep.

#include <sys/stat.h>

#include <list>
#include <thread>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/process.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Streaming);

// Plays a file through the main job, and keeps the output.
struct Player {
  Player(const std::string& source, std::shared_ptr<Device> device)
      : pipeline{source + " ! " + main_job() + " ! fakesink name=sink", std::move(device)} {
    pipeline.on_buffer("sink", append_to(output));
  }

  Bytes output;
  Pipeline pipeline;
};

TEST_P(Streaming, APlainFileIsReadInWholeChunksWithoutStaging) {
  const Scratch files;
  const Bytes input = random_floats(3 * kMiB);
  Player player{"filesrc name=file location=" + files.write("in", input), probe};
  ASSERT_EQ(player.pipeline.run(), "");
  EXPECT_EQ(difference(player.output, doubled(input)), "");
  EXPECT_EQ(probe->count(Call::kCopy), 6U);
  player.pipeline.set_state(GST_STATE_NULL);
  guint blocksize = 0;
  g_object_get(player.pipeline["file"], "blocksize", &blocksize, nullptr);
  EXPECT_EQ(blocksize, 4096U);
}

TEST_P(Streaming, APlainFileGivesWholeChunksHoweverSlowTheStagesAre) {
  const Scratch files;
  const Bytes input = random_floats(9 * kMiB + 5);
  for (const auto delay : {0ms, 3ms}) {
    const auto device = new_probe();
    device->delay("up", delay);
    Pipeline pipeline{"filesrc location=" + files.write("in", input) +
                          " ! cudaupload name=up depth=1 ! cudadownload ! fakesink name=sink",
                      device};
    std::vector<std::size_t> sizes;
    pipeline.on_buffer("sink",
                       [&](GstBuffer* buffer) { sizes.push_back(gst_buffer_get_size(buffer)); });
    ASSERT_EQ(pipeline.run(), "");
    std::vector<std::size_t> expected(9, 4 * kMiB);
    expected.push_back(20);
    EXPECT_EQ(sizes, expected);
  }
}

TEST_P(Streaming, NumBuffersStillCountsBlocks) {
  const Scratch files;
  const Bytes input = random_floats(100'000);
  Player player{"filesrc num-buffers=3 location=" + files.write("in", input), probe};
  ASSERT_EQ(player.pipeline.run(), "");
  EXPECT_EQ(difference(player.output, doubled(ByteView{input}.first(3 * 4096))), "");
}

TEST_P(Streaming, ANamedPipeIsReadAsItComes) {
  const Scratch files;
  ASSERT_EQ(mkfifo(files.path("pipe").c_str(), 0600), 0);
  const Bytes input = random_floats(100'000);
  const std::jthread writer{[&] { files.write("pipe", input); }};
  Player player{"filesrc location=" + files.path("pipe"), probe};
  ASSERT_EQ(player.pipeline.run(), "");
  EXPECT_EQ(difference(player.output, doubled(input)), "");
}

TEST_P(Streaming, AFileSeeksInBytes) {
  const Scratch files;
  const Bytes input = random_floats(3 * kMiB);
  Player player{"filesrc location=" + files.write("in", input), probe};
  ASSERT_TRUE(player.pipeline.reach(GST_STATE_PAUSED));
  GstElement* pipeline = player.pipeline.get();
  gint64 duration = 0;
  EXPECT_TRUE(gst_element_query_duration(pipeline, GST_FORMAT_BYTES, &duration));
  EXPECT_EQ(duration, std::ssize(input));

  // A segment seek, and then one that carries on from elsewhere without a flush.
  constexpr auto kFlags = static_cast<GstSeekFlags>(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT);
  ASSERT_TRUE(gst_element_seek(pipeline, 1, GST_FORMAT_BYTES, kFlags, GST_SEEK_TYPE_SET, 400,
                               GST_SEEK_TYPE_SET, 5'000'000));
  player.pipeline.set_state(GST_STATE_PLAYING);
  ASSERT_NE(player.pipeline.pop(GST_MESSAGE_SEGMENT_DONE), nullptr);
  ASSERT_TRUE(gst_element_seek(pipeline, 1, GST_FORMAT_BYTES, GST_SEEK_FLAG_NONE, GST_SEEK_TYPE_SET,
                               5'000'000, GST_SEEK_TYPE_SET, -1));
  ASSERT_EQ(player.pipeline.outcome(), "");
  EXPECT_EQ(difference(player.output, doubled(ByteView{input}.subspan(400))), "");
}

TEST_P(Streaming, WhateverIsPushedComesOutWithNoFurtherInput) {
  Rig rig{main_job(), probe};
  for (const auto& [count, size] : {std::pair{1, 4},
                                    {1024, 4096},
                                    {100'000, 4096},
                                    {3'000'001, 700'000},
                                    {2'097'152, 4'194'304}}) {
    const Bytes input = random_floats(count);
    rig.source.push(input, size);
    EXPECT_EQ(difference(bytes_of(rig.take(input.size())), doubled(input)), "") << count;
  }
}

TEST_P(Streaming, TheLatencyQueryAddsMaxDelay) {
  const auto latency = [&](const std::string& chain) {
    Pipeline pipeline{"audiotestsrc is-live=true samplesperbuffer=441 ! " + chain +
                          " name=last ! fakesink sync=true",
                      probe};
    EXPECT_TRUE(pipeline.reach(GST_STATE_PLAYING));
    const QueryPtr query{gst_query_new_latency()};
    const ObjectPtr<GstPad> pad{gst_element_get_static_pad(pipeline["last"], "src")};
    EXPECT_TRUE(gst_pad_query(pad.get(), query.get()));
    gboolean live = FALSE;
    GstClockTime min = 0;
    gst_query_parse_latency(query.get(), &live, &min, nullptr);
    EXPECT_TRUE(live);
    return min;
  };
  EXPECT_EQ(latency("cudaupload max-delay=7000000 ! cudadownload"),
            latency("identity") + 7 * GST_MSECOND);
}

TEST_P(Streaming, AnIdlePipelineWakesNoThread) {
  Rig rig{main_job(), probe};
  rig.source.push(random_floats(4 * kMiB), 4 * kMiB);
  static_cast<void>(rig.take(16 * kMiB));
  // Threads that linger or poll after their last work must come to rest.
  EXPECT_TRUE(eventually([] {
    const auto before = thread_switches("up:src down:src cudachunk-copy");
    std::this_thread::sleep_for(50ms);
    return !before.empty() && thread_switches("up:src down:src cudachunk-copy") == before;
  }));
}

TEST_P(Streaming, PipelinesShareOneCrewThatFitsTheProcessors) {
  std::list<Rig> rigs;
  for (int i = 0; i < 4; ++i)
    rigs.emplace_back(main_job(), probe).source.push(random_floats(kMiB), 4 * kMiB);
  for (Rig& rig : rigs) static_cast<void>(rig.take(4 * kMiB));
  EXPECT_LT(thread_switches("cudachunk-copy").size(), g_get_num_processors());
}

}  // namespace
}  // namespace cudachunk::test
