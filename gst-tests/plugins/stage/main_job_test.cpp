// The three elements together: files, long streams, types and media.

#include <gst/check/gstharness.h>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/spans.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(MainJob);

TEST_P(MainJob, DoublesFilesOfAnyLength) {
  constexpr std::size_t kChunk = 4 * kMiB / sizeof(float);
  const Scratch files;
  for (const std::size_t count :
       std::to_array<std::size_t>({0, 1, 50'001, kChunk - 1, kChunk + 1, 1 << 24})) {
    const Bytes input = random_floats(count);
    Pipeline pipeline{"filesrc location=" + files.write("in.f32", input) + " ! " +
                          main_job("", "factor=2") +
                          " ! filesink location=" + files.path("out.f32"),
                      probe};
    ASSERT_EQ(pipeline.run(), "");
    pipeline.set_state(GST_STATE_NULL);
    EXPECT_EQ(difference(files.read("out.f32"), doubled(input)), "") << count;
  }
}

TEST_P(MainJob, StreamsMoreThanFitsInBoundedMemory) {
  constexpr std::size_t kBound = 256 * kMiB;
  const std::size_t total = on_gpu() ? probe->memory_bytes() + 4 * kBound : kBound + 32 * kMiB;
  // A prime length, so that every chunk starts somewhere else in the pattern.
  const Bytes pattern = random_floats(4'000'037);
  const Bytes expected = doubled(pattern);
  std::size_t checked = 0;
  std::string wrong;
  Rig rig{main_job(), probe, "", [&](GstBuffer* buffer) {
            const Mapped mapped{buffer};
            for (ByteView rest = mapped.bytes(); !rest.empty() && wrong.empty();) {
              const ByteView next = ByteView{expected}.subspan(checked % expected.size());
              const std::size_t size = std::min(rest.size(), next.size());
              wrong = difference(rest.first(size), next.first(size));
              rest = rest.subspan(size);
              checked += size;
            }
          }};
  std::size_t pushed = 0;
  for (; pushed < total; pushed += pattern.size()) {
    ASSERT_EQ(rig.source.push(buffer_over(pattern)), GST_FLOW_OK);
  }
  ASSERT_EQ(rig.end(), "");
  EXPECT_EQ(wrong, "") << "before byte " << checked;
  EXPECT_EQ(checked, pushed);
  EXPECT_LT(probe->usage(Space::kDevice).peak, kBound);
  EXPECT_LT(probe->usage(Space::kPinned).peak, kBound);
  std::cout << "  " << checked << " bytes in " << probe->usage(Space::kDevice).peak / kMiB
            << " MiB of device and " << probe->usage(Space::kPinned).peak / kMiB
            << " MiB of pinned memory\n";
}

TEST_P(MainJob, WorksUnderTheLongNamesInAHarness) {
  const std::string line = std::string{"cudachunkupload backend="} + to_string(GetParam()) +
                           " ! cudachunkscale ! cudachunkdownload";
  const Owned<GstHarness, gst_harness_teardown> harness{gst_harness_new_parse(line.c_str())};
  gst_harness_set_src_caps_str(harness.get(), "tensor/strided,type=float32,dims=<0>");
  ASSERT_EQ(gst_harness_push(harness.get(), buffer_of(bytes_of<float>({1, -2.5})).release()),
            GST_FLOW_OK);
  const BufferPtr output{gst_harness_pull(harness.get())};
  ASSERT_NE(output, nullptr);
  EXPECT_THAT(values_of<float>(bytes_of(output.get())), ElementsAre(2, -5));
}

TEST_P(MainJob, ScalesEveryTypeAsBytesAndAsTensors) {
  for (const auto& [type, name, bytes] : kSampleTypes) {
    const Bytes input = random_bytes(bytes * 6 * 1001);
    const Bytes expected = scaled(input, type, -0.75);
    const std::string caps = std::string{"tensor/strided,type="} + name;
    const std::string job = main_job("chunk-size=1000", "factor=-0.75");
    const std::string typed = main_job(std::string{"chunk-size=1000 type="} + name, "factor=-0.75");
    EXPECT_EQ(difference(through(typed, input, 333), expected, type), "") << name;
    EXPECT_EQ(difference(through(job, input, 333, caps + ",dims=<0,2,3>"), expected, type), "")
        << name;
    EXPECT_EQ(
        difference(through(job, input, bytes * 6 * 143, caps + ",dims=<143,6>"), expected, type),
        "")
        << name;
  }
}

TEST_P(MainJob, ScalesInterleavedAudio) {
  for (const auto& [format, type] :
       {std::pair{"F32LE", SampleType::kFloat32}, std::pair{"F64LE", SampleType::kFloat64},
        std::pair{"S16LE", SampleType::kInt16}, std::pair{"S32LE", SampleType::kInt32}}) {
    const Bytes input = random_bytes(48'000);
    const std::string caps =
        std::string{"audio/x-raw,rate=48000,channels=2,layout=interleaved,format="} + format;
    EXPECT_EQ(difference(through(main_job("chunk-size=5000", "factor=1.3"), input, 4800, caps),
                         scaled(input, type, 1.3), type),
              "")
        << format;
  }
}

TEST_P(MainJob, ScalesColourAndLeavesAlphaAndPadding) {
  const Bytes rgba{10, 20, 200, 77, 1, 2, 3, 4};
  EXPECT_THAT(through(main_job(), rgba, 8, "video/x-raw,format=RGBA,width=2,height=1"),
              ElementsAre(20, 40, 255, 77, 2, 4, 6, 4));
  const Bytes gray{1, 2, 3, 99, 4, 5, 130, 98};
  EXPECT_THAT(through(main_job(), gray, 8, "video/x-raw,format=GRAY8,width=3,height=2"),
              ElementsAre(2, 4, 6, 99, 8, 10, 255, 98));
}

TEST_P(MainJob, StatsCountEveryStagesWork) {
  Rig rig{main_job("chunk-size=4096"), probe};
  rig.source.push(random_floats(10 * 1024 + 1), kMiB);
  ASSERT_EQ(rig.end(), "");
  rig.pipeline.set_state(GST_STATE_NULL);
  for (const char* stage : {"up", "scale", "down"}) {
    EXPECT_EQ(rig.pipeline.stat(stage, "chunks"), 11U);
    EXPECT_EQ(rig.pipeline.stat(stage, "bytes"), 40'964U);
    EXPECT_GT(rig.pipeline.stat(stage, "gpu-time"), 0U);
    GstStructure* stats = nullptr;
    g_object_get(rig.pipeline[stage], "stats", &stats, nullptr);
    EXPECT_STREQ(gst_structure_get_string(StructurePtr{stats}.get(), "backend"),
                 to_string(GetParam()));
  }
}

TEST_P(MainJob, AllThreeStagesWorkAtOnceWithoutAQueue) {
  if (!on_gpu()) {  // The host's copies would need processors of their own.
    probe->delay("up", 5ms);
    probe->delay("down", 5ms);
  }
  Spans spans;
  Rig rig{"cudaupload name=up ! testbusy name=busy duration=" +
              std::to_string(on_gpu() ? 150'000 : 5'000'000) + " ! cudadownload name=down",
          probe, "", [](GstBuffer* buffer) { const Mapped mapped{buffer}; }};
  for (int i = 0; i < 32; ++i)
    ASSERT_EQ(rig.source.push(rig.source.acquire(4 * kMiB)), GST_FLOW_OK);
  ASSERT_EQ(rig.end(), "");
  EXPECT_GT(spans.totals.overlap.time_with(3), 0ns);
}

TEST_P(MainJob, ASteadyStreamCreatesNothing) {
  Rig rig{main_job("chunk-size=65536"), probe, "", [](GstBuffer*) {}};
  ASSERT_EQ(rig.source.push(random_floats(1000 * 16 * kKiB / 4), 64 * kKiB), GST_FLOW_OK);
  ASSERT_EQ(rig.end(), "");
  // What the depth allows, against 250 chunks.
  EXPECT_LE(probe->count(Call::kAllocate), kMainJobDeviceBlocks + kMainJobPinnedBlocks);
  EXPECT_LE(probe->count(Call::kMakeEvent), 64U);
  EXPECT_EQ(probe->count(Call::kMakeStream), 3U);
}

}  // namespace
}  // namespace cudachunk::test
