// How a stream must pass any stage. A new operation gets all of this by adding a row to kRows.

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "gst-tests/support/onnx_file.hpp"

namespace cudachunk::test {
namespace {

// Both have items of 8 bytes, 1000 in a second.
constexpr const char* kAudio = "audio/x-raw,format=S32LE,rate=1000,channels=2,layout=interleaved";
constexpr const char* kVideo = "video/x-raw,format=GRAY8,width=4,height=2,framerate=1000/1";
constexpr std::size_t kItem = 8;

struct Row {
  const char* name;
  const char* chain;         // DIR stands for a folder with matrix.npy, m.onnx and copy.cu.
  std::size_t bytes_of_240;  // The output's, for so many items.
  GstClockTime latency = 0;  // In items.
  bool keeps_silence = false;
  const char* caps = kAudio;
};

constexpr auto kRows = std::to_array<Row>({
    {"copies", "identity", 1920, 0, true},
    {"scale", "cudachunkscale factor=0.5", 1920, 0, true},
    {"map", "cudachunkmap expr=x+1 type=float64", 3840},
    {"zip", "tee name=z ! zip.sink_0 z. ! identity ! cudachunkzip name=zip expr=a+b+1 type=float64",
     3840},
    {"kernel", "cudachunkkernel location=DIR/copy.cu entry=copy type=float64", 3840},
    {"fir", "cudachunkfir taps=1,2,3,4,5,6,7 decimate=4", 480},
    {"blocks", "cudachunkfir taps=1,2,3,4,5,6,7 decimate=4 method=fft", 480, 4088},
    {"resample", "cudachunkresample up=3 down=2", 2880, 11},
    {"iir", "cudachunkiir b=1,2 a=1,-0.5", 1920},
    {"centred", "cudachunkfft size=8 hop=4 center=true", 61 * 80, 4},
    {"mel", "cudachunkfft size=8 ! cudachunkmap expr=abs(x) ! cudachunkmel bands=1", 240, 7},
    {"overlap", "cudachunkfft size=8 hop=4 ! cudachunkfft size=8 hop=4 inverse=true overlap=true",
     1920, 7},
    // Without the column that numbers the items, which depends on where a run starts.
    {"select", "cudachunkselect expr=x[1]||1 ! cudachunkview index=:,1:", 7680, 1},
    {"fft", "cudachunkfft size=8 hop=4", 59 * 80, 7},
    {"reduce", "cudachunkreduce items=12", 160, 11},
    {"matmul", "cudachunkmatmul matrix=DIR/matrix.npy", 960},
    {"tensor", "cudachunktensor batch=6", 7680, 5, false, kVideo},
    {"resize", "cudachunktensor batch=6 size=3x3 fit=pad", 8640, 5, false, kVideo},
    {"infer", "cudachunkinfer model=DIR/m.onnx", 1920, 3},
    {"neighbours", "cudachunkmap expr=x[-3]+x[2] edge=nearest type=float64", 3840, 2},
    {"frames", "cudachunkmap expr=x[1,-1]-x[-1]", 1920, 1, false, kVideo},
    {"halo", "cudachunkkernel location=DIR/copy.cu entry=copy type=float64 lookahead=3", 3840, 3},
    {"convolve", "cudachunkconvolve sigma=1", 1920, 4},
    {"view", "cudachunkview index=...,None", 1920},
    {"regroup", "cudachunkview reshape=4", 1920, 1},
    {"median", "cudachunkreduce op=median items=12 axes=0", 160, 11},
    {"histogram", "cudachunkreduce op=histogram range=0,2e9 bins=3 items=12", 960, 11},
    {"upsample", "cudachunkupsample factor=3", 5760, 1},
});

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
void PrintTo(const Row& row, std::ostream* to) { *to << row.name; }

class EveryStage : public testing::TestWithParam<std::tuple<Row, Backend>> {
 protected:
  void SetUp() override {
    const bool on_gpu = std::get<Backend>(GetParam()) == Backend::kCuda;
    if (on_gpu ? !has_gpu() : stage.starts_with("cudachunkkernel")) GTEST_SKIP() << "No GPU";
    if (stage.starts_with("cudachunkinfer") && !has_onnx_runtime())
      GTEST_SKIP() << "No ONNX Runtime";
    files.write("m.onnx", onnx_file());
    probe = std::make_shared<ProbeDevice>(on_gpu ? open_cuda_device(0) : open_host_device());
    files.write("matrix.npy", npy_file("'<f4'", "(2, 1)", bytes_of<float>({1, -2})));
    files.write("copy.cu",
                "__global__ void copy(const In* in, Out* out, Chunk chunk, Params) {"
                "  const long long n = blockIdx.x * blockDim.x + threadIdx.x;"
                "  if (n < chunk.samples) out[n] = in[n] + 1.0; }");
    if (const std::size_t at = stage.find("DIR/"); at != std::string::npos)
      stage.replace(at, 4, files.path(""));
    chain = "cudaupload max-delay=0 ! " + stage + " ! cudadownload name=down";
  }

  void TearDown() override {
    if (!probe) return;
    EXPECT_EQ(probe->usage(Space::kDevice).now + probe->usage(Space::kPinned).now, 0U) << "Leaked";
  }

  // Pushes the input's items from `first` to `end` with their times, `step` in a buffer.
  void push(Source& source, std::size_t first, std::size_t end, std::size_t step = 5,
            guint flags = 0) const {
    if (is_video()) step = 1;
    for (std::size_t at = first; at < end; at += step) {
      const std::size_t count = std::min(step, end - at);
      BufferPtr buffer = buffer_of(ByteView{input}.subspan(at * kItem, count * kItem));
      buffer->pts = at * GST_MSECOND;
      buffer->duration = count * GST_MSECOND;
      GST_BUFFER_FLAG_SET(buffer.get(), flags);
      ASSERT_EQ(source.push(std::move(buffer)), GST_FLOW_OK);
    }
  }

  // What those items give as a run of their own.
  [[nodiscard]] Bytes result_of(std::size_t first, std::size_t end) const {
    Rig rig{chain, probe, row.caps};
    push(rig.source, first, end, end - first);
    return bytes_of(rig.finish());
  }

  [[nodiscard]] Bytes two_runs(std::size_t middle) const {
    Bytes both = result_of(0, middle);
    std::ranges::copy(result_of(middle, 240), std::back_inserter(both));
    return both;
  }

  [[nodiscard]] bool is_video() const { return row.caps == kVideo; }

  // A source of those items, in a segment of bytes.
  [[nodiscard]] std::string file_source(const std::string& name, std::size_t first,
                                        std::size_t end) const {
    return "cudachunkfilesrc location=" +
           files.write(name, ByteView{input}.subspan(first * kItem, (end - first) * kItem)) +
           " ! " + row.caps;
  }

  const Row row = std::get<Row>(GetParam());
  const Bytes input = random_bytes(240 * kItem);
  Scratch files;
  std::string stage = row.chain;
  std::string chain;
  std::shared_ptr<ProbeDevice> probe;
};

INSTANTIATE_TEST_SUITE_P(, EveryStage,
                         testing::Combine(testing::ValuesIn(kRows),
                                          testing::Values(Backend::kHost, Backend::kCuda)),
                         [](const auto& test) {
                           return std::string{std::get<Row>(test.param).name} + '_' +
                                  to_string(std::get<Backend>(test.param));
                         });

// Calls `see` with each buffer or event that reaches the sink.
void watch(const Pipeline& pipeline, std::function<void(GstMiniObject*)> see) {
  using See = std::function<void(GstMiniObject*)>;
  const ObjectPtr<GstPad> pad{gst_element_get_static_pad(pipeline["sink"], "sink")};
  gst_pad_add_probe(
      pad.get(), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
      [](GstPad*, GstPadProbeInfo* info, gpointer function) {
        (*static_cast<See*>(function))(GST_MINI_OBJECT(info->data));
        return GST_PAD_PROBE_OK;
      },
      new See{std::move(see)}, [](gpointer function) { delete static_cast<See*>(function); });
}

TEST_P(EveryStage, CutsAndRepeatedCapsChangeNeitherBitsNorTimes) {
  const Bytes expected = result_of(0, 240);
  EXPECT_EQ(expected.size(), row.bytes_of_240);
  probe->jitter(1, 100us);
  for (const std::size_t step : {1, 7, 100}) {
    Rig rig{chain, probe, row.caps};
    push(rig.source, 0, 101, step);
    rig.source.set_caps(row.caps);
    push(rig.source, 101, 240, step);
    const auto output = rig.finish();
    EXPECT_EQ(difference(bytes_of(output), expected), "") << step;
    for (GstClockTime end = 0; const BufferPtr& buffer : output) {
      EXPECT_EQ(buffer->pts, end) << step;
      end = buffer->pts + buffer->duration;
    }
  }
}

TEST_P(EveryStage, AFlushStartsAfresh) {
  Rig rig{chain, probe, row.caps};
  push(rig.source, 0, 53);
  rig.source.flush();
  static_cast<void>(rig.take());
  push(rig.source, 53, 240);
  EXPECT_EQ(difference(bytes_of(rig.finish()), result_of(53, 240)), "");
}

TEST_P(EveryStage, TheFlagGapStaysOnlyIfSilenceDoes) {
  Rig rig{chain, probe, row.caps};
  push(rig.source, 0, 24, 12, GST_BUFFER_FLAG_GAP);
  const auto output = rig.finish();
  ASSERT_FALSE(output.empty());
  for (const BufferPtr& buffer : output)
    EXPECT_EQ(GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_BUFFER_FLAG_GAP), row.keeps_silence);
}

TEST_P(EveryStage, AGapEventOvertakesNoDataAndLosesNone) {
  GstClockTime announced = 0;
  GstClockTime length = 0;
  Rig rig{chain, probe, row.caps};
  watch(rig.pipeline, [&](GstMiniObject* data) {
    if (GST_IS_BUFFER(data)) {
      EXPECT_GE(GST_BUFFER_PTS(data), announced);
    } else if (GST_EVENT_TYPE(data) == GST_EVENT_GAP) {
      gst_event_parse_gap(GST_EVENT(data), &announced, &length);
    }
  });
  push(rig.source, 0, 53);
  rig.source.push(gst_event_new_gap(53 * GST_MSECOND - 2, 1));
  rig.source.push(gst_event_new_gap(53 * GST_MSECOND - 1, 1));
  push(rig.source, 53, 235);
  rig.source.push(gst_event_new_gap(235 * GST_MSECOND, GST_SECOND));
  EXPECT_EQ(difference(bytes_of(rig.finish()), result_of(0, 235)), "");
  // Those that wait for the same output become one.
  EXPECT_EQ(announced, row.latency > 235 ? 53 * GST_MSECOND - 2 : 235 * GST_MSECOND);
  EXPECT_EQ(announced + length, 1235 * GST_MSECOND);
}

TEST_P(EveryStage, AnErrorFollowsAllTheDataBeforeIt) {
  probe->delay("down", 1ms);
  Rig rig{chain, probe, row.caps};
  push(rig.source, 0, 53);
  rig.source.push(Bytes(3), 3);
  EXPECT_THAT(rig.end(), testing::ContainsRegex("3 (stray )?bytes"));
  EXPECT_EQ(difference(bytes_of(rig.take()), result_of(0, 53)), "");
}

TEST_P(EveryStage, ASeekStartsARunAndItsSegmentCountsTheOutputsBytes) {
  Pipeline pipeline{file_source("in", 0, 240) + " ! " + chain + " ! fakesink name=sink", probe};
  const ObjectPtr<GstPad> pad{gst_element_get_static_pad(pipeline["sink"], "sink")};
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  ASSERT_TRUE(
      gst_element_seek_simple(pipeline.get(), GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, 120 * kItem));
  Bytes output;
  pipeline.on_buffer("sink", append_to(output));
  ASSERT_EQ(pipeline.run(), "");
  EXPECT_EQ(difference(output, result_of(120, 240)), "");
  GstSegment segment;
  gst_event_copy_segment(EventPtr{gst_pad_get_sticky_event(pad.get(), GST_EVENT_SEGMENT, 0)}.get(),
                         &segment);
  // Nobody knows how many rows would have been selected before.
  EXPECT_EQ(segment.start,
            stage.starts_with("cudachunkselect") ? 0 : row.bytes_of_240 - output.size());
}

TEST_P(EveryStage, OffsetsOfAudioWithFramesOfOneByteAreNotTakenForBytes) {
  if (is_video()) GTEST_SKIP() << "It takes no audio";
  files.write("matrix.npy", npy_file("'<f4'", "(1, 1)", bytes_of<float>({2})));
  files.write("m.onnx", onnx_file(1));
  const auto offsets_of = [&](const std::string& format, std::size_t bytes) {
    Rig rig{chain, probe, "audio/x-raw,rate=1000,channels=1,layout=interleaved,format=" + format};
    BufferPtr buffer = buffer_of(Bytes(48 * bytes));
    buffer->offset = 480;
    buffer->offset_end = 528;
    rig.source.push(std::move(buffer));
    const BufferPtr first = std::move(rig.finish().at(0));
    return std::pair{first->offset, first->offset_end};
  };
  EXPECT_EQ(offsets_of("U8", 1), offsets_of("S16LE", 2));
}

TEST_P(EveryStage, TheLatencyIsThatOfTheItemsThatWait) {
  Pipeline pipeline{std::string{"appsrc name=src is-live=true min-latency=0 caps="} + row.caps +
                        " ! " + chain + " ! fakesink name=sink async=false",
                    probe};
  ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
  GstFlowReturn flow{};
  g_signal_emit_by_name(pipeline["src"], "push-buffer", buffer_of(Bytes(kItem)).get(), &flow);
  g_signal_emit_by_name(pipeline["src"], "end-of-stream", &flow);
  ASSERT_EQ(pipeline.outcome(), "");
  const QueryPtr query{gst_query_new_latency()};
  ASSERT_TRUE(gst_element_query(pipeline["down"], query.get()));
  GstClockTime latency = 0;
  gst_query_parse_latency(query.get(), nullptr, &latency, nullptr);
  EXPECT_EQ(latency, row.latency * GST_MSECOND);
}

TEST_P(EveryStage, EachPartOfAConcatIsARun) {
  Bytes output;
  Pipeline pipeline{"concat name=c ! " + stage + " ! cudadownload ! fakesink name=sink " +
                        file_source("a", 0, 53) + " ! cudaupload chunk-size=80 ! c. " +
                        file_source("b", 53, 240) + " ! cudaupload chunk-size=56 ! c.",
                    probe};
  pipeline.on_buffer("sink", append_to(output));
  ASSERT_EQ(pipeline.run(), "");
  EXPECT_EQ(difference(output, two_runs(53)), "");
}

TEST_P(EveryStage, UploadsMayTakeTurnsWithoutNewMemory) {
  for (const std::string merger : {"funnel", "input-selector sync-streams=false"}) {
    Rig rig{
        "cudaupload max-delay=0 ! m.sink_0 identity name=second ! cudaupload max-delay=0 ! "
        "m.sink_1 " +
            merger + " name=m ! " + stage + " ! cudadownload name=down",
        probe, row.caps};
    Source second{rig.pipeline["second"]};
    second.start(row.caps);
    const Bytes expected = result_of(0, 24);
    const auto take_turns = [&] {
      for (int turn = 0; turn < 12; ++turn) {
        const ObjectPtr<GstPad> pad{
            gst_element_get_static_pad(rig.pipeline["m"], turn % 2 == 0 ? "sink_0" : "sink_1")};
        if (merger != "funnel") g_object_set(rig.pipeline["m"], "active-pad", pad.get(), nullptr);
        Source& source = turn % 2 == 0 ? rig.source : second;
        push(source, 0, 24, 24);
        source.push_segment();
        EXPECT_EQ(difference(bytes_of(rig.take(expected.size())), expected), "") << merger;
      }
      return probe->count(Call::kAllocate);
    };
    // A pinned pool grows by a block whenever its threads overlap more than they ever did, which on
    // a busy machine takes more than one round to settle.
    take_turns();
    const std::size_t warm = take_turns();
    EXPECT_LE(take_turns(), warm + 5) << merger;
  }
}

TEST_P(EveryStage, AnotherBranchOfATeeDoesNotKeepItFromPrerolling) {
  Pipeline pipeline{file_source("in", 0, 240) +
                        " ! cudaupload chunk-size=8 depth=1 ! tee name=t ! cudadownload ! "
                        "cudachunkfilesink location=" +
                        files.path("copy") + " t. ! " + stage +
                        " ! cudadownload ! cudachunkfilesink location=" + files.path("out"),
                    probe};
  ASSERT_EQ(pipeline.run(), "");
  EXPECT_EQ(difference(files.read("copy"), input), "");
  EXPECT_EQ(difference(files.read("out"), result_of(0, 240)), "");
}

CUDACHUNK_TEST_SUITE(Recipe);

TEST_P(Recipe, ItsOperationGetsLookaheadAnEndARateAndRangesFromTheStage) {
  Rig rig{"cudaupload max-delay=0 ! cudachunkupsample factor=4 ! cudadownload", probe,
          "audio/x-raw,format=U8,rate=1000,channels=1,layout=interleaved"};
  rig.source.push(Bytes{128, 132, 140}, 1);
  EXPECT_THAT(values_of<float>(bytes_of(rig.finish())),
              ElementsAre(0, 1, 2, 3, 4, 6, 8, 10, 12, 9, 6, 3));
  EXPECT_THAT(rig.output_caps(), AllOf(HasSubstr("F32LE"), HasSubstr("rate=(int)4000")));
  EXPECT_THAT(
      Pipeline("fakesrc ! cudaupload ! cudachunkupsample factor=65 ! fakesink", probe).run(),
      HasSubstr("factor=65 is out of range. Use 1 to 64."));
}

}  // namespace
}  // namespace cudachunk::test
