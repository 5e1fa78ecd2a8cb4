#include "config.hpp"
#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/nvcodec/neighbour.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Zipping);
CUDACHUNK_TEST_SUITE(OrderingInZip);

// A zip whose inputs are files, each with its own upload.
class Files {
 public:
  struct Input {
    Bytes bytes;
    std::string upload;  ///< What lies between the file and the zip.
  };

  Files(const std::shared_ptr<Device>& device, const std::string& zip,
        const std::vector<Input>& inputs)
      : pipeline{line(zip, inputs), device} {
    pipeline.on_buffer("sink", append_to(output));
  }

  Scratch files;
  Bytes output;
  Pipeline pipeline;

 private:
  [[nodiscard]] std::string line(const std::string& zip, const std::vector<Input>& inputs) const {
    std::string text = "cudachunkzip name=z " + zip + " ! cudadownload ! fakesink name=sink";
    for (int n = 0; const auto& [bytes, upload] : inputs) {
      text +=
          " filesrc location=" + files.write(std::to_string(n++), bytes) + " ! " + upload + " ! z.";
    }
    return text;
  }
};

Bytes minus(ByteView a, ByteView b) {
  auto left = values_of<float>(a);
  const auto right = values_of<float>(b);
  left.resize(std::min(left.size(), right.size()));
  std::ranges::transform(left, right, left.begin(), std::minus{});
  return bytes_of(left);
}

TEST_P(Zipping, AddsTwoVectorsOf50001Floats) {
  const Bytes a = random_floats(50'001);
  const Bytes b = random_floats(50'001);
  std::vector<float> sum = values_of<float>(a);
  std::ranges::transform(sum, values_of<float>(b), sum.begin(), std::plus{});
  Files zip{probe, "expr=\"a + b\"", {{a, "cudaupload"}, {b, "cudaupload"}}};
  ASSERT_EQ(zip.pipeline.run(), "");
  EXPECT_EQ(difference(zip.output, bytes_of(sum)), "");
  EXPECT_EQ(zip.pipeline.stat("z", "bytes"), a.size());
}

TEST_P(Zipping, InputsLineUpHoweverEachWasCut) {
  const Bytes a = random_floats(30'000);
  const Bytes b = random_floats(30'000);
  probe->jitter(3, 100us);
  for (const auto& [first, second] : {std::pair{"chunk-size=4000000", "chunk-size=404"},
                                      {"chunk-size=404", "chunk-size=4000000"},
                                      {"chunk-size=1028 depth=1", "chunk-size=4100 depth=1"},
                                      {"dims=100,30", "chunk-size=52"}}) {
    Files zip{probe,
              "expr=a-b",
              {{a, std::string{"cudaupload "} + first}, {b, std::string{"cudaupload "} + second}}};
    ASSERT_EQ(zip.pipeline.run(), "") << first;
    EXPECT_EQ(difference(zip.output, minus(a, b)), "") << first;
  }
}

TEST_P(Zipping, InputsMayHaveDifferentTypes) {
  const Bytes a = random_bytes(2 * 999);
  const Bytes b = random_bytes(999);
  const Bytes c = random_bytes(4 * 999);
  std::vector<double> expected;
  expected.reserve(999);
  for (std::size_t n = 0; n < 999; ++n) {
    expected.push_back(values_of<std::int16_t>(a)[n] * b[n] +
                       static_cast<double>(values_of<std::int32_t>(c)[n]) +
                       static_cast<double>(n + n % 3));
  }
  Files zip{probe,
            "expr=a*b+c+i+ch type=float64",
            {{a, "cudaupload type=int16 dims=3 chunk-size=500"},
             {b, "cudaupload type=uint8 chunk-size=64"},
             {c, "cudaupload type=int32 chunk-size=700"}}};
  ASSERT_EQ(zip.pipeline.run(), "");
  EXPECT_EQ(values_of<double>(zip.output), expected);
}

TEST_P(Zipping, TheCommonPartIsDeliveredBeforeTheError) {
  probe->delay("z", 2ms);
  const std::string a_longer = "sink_0 (a) is longer than sink_1 (b)";
  const std::string b_longer = "sink_1 (b) is longer than sink_0 (a)";
  for (const auto& [first, second] :
       {std::pair{5000, 4999}, {5000, 2000}, {4999, 5000}, {10, 50'000}, {0, 1}, {1, 0}}) {
    const Bytes a = random_floats(first);
    const Bytes b = random_floats(second);
    Files zip{
        probe, "expr=a-b", {{a, "cudaupload chunk-size=4000"}, {b, "cudaupload chunk-size=2800"}}};
    g_object_set(zip.pipeline["sink"], "async", FALSE, nullptr);
    EXPECT_THAT(zip.pipeline.run(),
                AllOf(HasSubstr(first > second ? a_longer : b_longer),
                      HasSubstr("The " + std::to_string(std::min(first, second)) + " samples")));
    EXPECT_EQ(difference(zip.output, minus(a, b)), "") << first << ' ' << second;
  }
  Files empty{probe, "expr=a-b", {{{}, "cudaupload"}, {{}, "cudaupload"}}};
  EXPECT_EQ(empty.pipeline.run(), "");
}

TEST_P(Zipping, AfterASeekTheInputsLineUpAgain) {
  const Bytes a = random_floats(20'000);
  const Bytes b = random_floats(20'000);
  Files zip{
      probe, "expr=a-b", {{a, "cudaupload chunk-size=400"}, {b, "cudaupload chunk-size=1204"}}};
  for (const int byte : {40'000, 0, 79'996}) {
    ASSERT_TRUE(zip.pipeline.reach(GST_STATE_PAUSED));
    ASSERT_TRUE(
        gst_element_seek_simple(zip.pipeline.get(), GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, byte));
    zip.output.clear();
    ASSERT_EQ(zip.pipeline.run(), "");
    EXPECT_EQ(difference(zip.output, minus(ByteView{a}.subspan(byte), ByteView{b}.subspan(byte))),
              "")
        << byte;
  }
}

TEST_P(Zipping, StopsAnywhereAndStartsAgain) {
  const Bytes a = random_floats(20'000);
  const Bytes b = random_floats(20'000);
  Files zip{
      probe, "expr=a-b", {{a, "cudaupload chunk-size=400"}, {b, "cudaupload chunk-size=1204"}}};
  for (const GstState state : {GST_STATE_PAUSED, GST_STATE_PLAYING, GST_STATE_PAUSED}) {
    ASSERT_TRUE(zip.pipeline.reach(state));
    ASSERT_TRUE(zip.pipeline.reach(GST_STATE_NULL));
  }
  zip.output.clear();
  ASSERT_EQ(zip.pipeline.run(), "");
  EXPECT_EQ(difference(zip.output, minus(a, b)), "");
}

TEST_P(Zipping, OneThreadMayFeedAllInputs) {
  const Bytes input = random_floats(30'000);
  for (const char* fork :
       {"cudaupload chunk-size=1000 ! tee name=t ! cudachunkscale factor=0 ! z. t. ! identity",
        "tee name=t ! cudaupload chunk-size=50000 ! cudachunkscale factor=0 ! z. t. ! cudaupload "
        "chunk-size=100"}) {
    EXPECT_EQ(
        difference(through(std::string{fork} + " ! cudachunkzip name=z expr=a+b+b ! cudadownload",
                           input, 4000),
                   doubled(input)),
        "")
        << fork;
  }
}

TEST_P(Zipping, OneThreadMayRunAheadOnTheFirstInput) {
  const Bytes input = random_floats(30'000);
  EXPECT_EQ(difference(through("tee name=t ! cudaupload chunk-size=400 ! z. t. ! cudaupload "
                               "chunk-size=400 ! cudachunkzip name=z expr=a+b ! cudadownload",
                               input, 60'000),
                       doubled(input)),
            "");
}

TEST_P(Zipping, AnInputThatFailsIsDeliveredUpToItsError) {
  const Bytes a = random_floats(5000);
  Bytes b = random_floats(3001);
  b.resize(b.size() - 2);
  for (const bool first : {false, true}) {
    Files zip{probe,
              first ? "expr=b-a" : "expr=a-b",
              {{first ? b : a, "cudaupload"}, {first ? a : b, "cudaupload"}}};
    EXPECT_THAT(zip.pipeline.run(), HasSubstr("2 stray bytes"));
    EXPECT_EQ(difference(zip.output, minus(a, b)), "") << first;
  }
}

TEST_P(Zipping, NewCapsOnAnotherInputFailOnlyAfterTheSamplesBeforeThem) {
  const std::string mono = "audio/x-raw,rate=1000,format=S16LE,layout=interleaved,channels=1";
  const std::string faster = "audio/x-raw,rate=2000,format=S16LE,layout=interleaved,channels=1";
  const std::string wider = "audio/x-raw,rate=1000,format=S32LE,layout=interleaved,channels=1";
  for (const auto& [caps, lead_bytes, cause] : {std::tuple{faster, 8, "do not line up"},
                                                {faster, 4, "do not line up"},
                                                {wider, 8, "in the middle"}}) {
    probe->delay("z", 2ms);
    Rig rig{
        "cudaupload max-delay=0 ! cudachunkzip name=z expr=a+b ! cudadownload name=down "
        "identity name=second ! cudaupload max-delay=0 ! z. down.",
        probe, mono};
    Source second{rig.pipeline["second"]};
    second.start(mono);
    second.push(bytes_of<std::int16_t>({10, 20}), 4);
    second.set_caps(caps);
    second.push(Bytes(16), 16);
    rig.source.push(bytes_of<std::int16_t>({1, 2, 3, 4}), lead_bytes);
    EXPECT_THAT(rig.end(), HasSubstr(cause));
    EXPECT_THAT(values_of<std::int16_t>(bytes_of(rig.take())), ElementsAre(11, 22));
  }
}

TEST_P(Zipping, AnotherInputMayComeFromAConcat) {
  const Bytes a = random_floats(1000);
  const Bytes b = random_floats(1000);
  const Scratch parts;
  Files zip{
      probe,
      "expr=a-b",
      {{a, "cudaupload"},
       {{b.begin(), b.begin() + 400},
        "cudaupload ! c.sink_0 filesrc location=" + parts.write("rest", ByteView{b}.subspan(400)) +
            " ! cudaupload ! c.sink_1 concat name=c"}}};
  ASSERT_EQ(zip.pipeline.run(), "");
  EXPECT_EQ(difference(zip.output, minus(a, b)), "");
}

TEST_P(Zipping, ABranchThatFallsBehindItsTeeIsAnErrorBeforeMemoryRunsOut) {
  for (const auto& [branches, ahead] :
       {std::pair{"z.sink_0 t. ! cudachunkfir taps=1 decimate=2", "sink_0 (a)"},
        {"z.sink_0 t. ! cudachunkreduce", "sink_0 (a)"},
        {"queue max-size-buffers=2 ! z.sink_0 t. ! queue ! cudachunkfir taps=1 decimate=4",
         "sink_0 (a)"},
        {"cudachunkreduce items=100 ! z. t. ! identity", "sink_1 (b)"}}) {
    const auto device = new_probe();
    Pipeline pipeline{
        std::string{"filesrc location=/dev/zero blocksize=65536 ! cudaupload chunk-size=65536 ! "
                    "tee name=t ! "} +
            branches +
            " ! cudachunkzip name=z expr=a+b max-size-bytes=2000000 ! cudadownload ! fakesink",
        device};
    EXPECT_THAT(pipeline.run(),
                HasSubstr(std::string{ahead} + " is more than max-size-bytes=2000000"));
    EXPECT_LT(device->usage(Space::kDevice).peak, 8 * kMiB);
  }
}

TEST_P(Zipping, ShortestEndsWithoutAnError) {
  for (const auto& [first, second] : {std::pair{50'000, 999}, {999, 50'000}}) {
    const Bytes a = random_floats(first);
    const Bytes b = random_floats(second);
    Files zip{probe,
              "expr=a-b shortest=true",
              {{a, "cudaupload chunk-size=400"}, {b, "cudaupload chunk-size=280"}}};
    EXPECT_EQ(zip.pipeline.run(), "");
    EXPECT_EQ(difference(zip.output, minus(a, b)), "");
  }
}

TEST_P(Zipping, ASeekInBytesFindsTheSameSampleInEachTypeAndMustFlush) {
  Files zip{probe,
            "expr=a+b",
            {{bytes_of<std::int16_t>({1, 2, 3}), "cudaupload type=int16"},
             {bytes_of<double>({10, 20, 30}), "cudaupload type=float64"}}};
  ASSERT_TRUE(zip.pipeline.reach(GST_STATE_PAUSED));
  EXPECT_FALSE(
      gst_element_seek_simple(zip.pipeline.get(), GST_FORMAT_BYTES, GST_SEEK_FLAG_NONE, 2));
  ASSERT_TRUE(
      gst_element_seek_simple(zip.pipeline.get(), GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, 2));
  ASSERT_EQ(zip.pipeline.run(), "");
  EXPECT_THAT(values_of<std::int16_t>(zip.output), ElementsAre(22, 33));
}

TEST_P(Zipping, VideoPairsWithTensorsOfItsShape) {
  Files zip{probe,
            "expr=a-b",
            {{{10, 20, 30, 40, 50, 60, 70, 80},
              "rawvideoparse format=gray8 width=4 height=1 ! cudaupload"},
             {bytes_of<float>({1, 2, 3, 4, 5, 6, 7, 8}), "cudaupload dims=1,4"}}};
  ASSERT_EQ(zip.pipeline.run(), "");
  EXPECT_THAT(zip.output, ElementsAre(9, 18, 27, 36, 45, 54, 63, 72));
}

TEST_P(Zipping, DownstreamMayEndTheStream) {
  Pipeline pipeline{
      "cudachunkzip name=z expr=a+b ! cudadownload ! fakesink num-buffers=3 audiotestsrc ! "
      "cudaupload ! z. "
      "audiotestsrc samplesperbuffer=77 ! cudaupload ! z.",
      probe};
  EXPECT_EQ(pipeline.run(), "");
}

TEST_P(Zipping, AudioKeepsTheFirstInputsTimesWhateverTheLayouts) {
  const std::string caps = "audio/x-raw,rate=1000,channels=2,format=S16LE,layout=";
  Rig rig{
      "cudaupload ! cudachunkzip name=z expr=a*10+b ! cudadownload name=down identity name=second "
      "! cudaupload chunk-size=4 ! z. down.",
      probe, caps + "non-interleaved"};
  Source second{rig.pipeline["second"]};
  second.start(caps + "interleaved");
  BufferPtr lead = buffer_of(bytes_of<std::int16_t>({1, 2, 3, 4, 5, 6}));
  lead->pts = GST_SECOND;
  lead->duration = 3 * GST_MSECOND;
  rig.source.push(std::move(lead));
  second.push(bytes_of<std::int16_t>({1, 2, 3, 4}), 8);
  second.push(gst_event_new_eos());
  EXPECT_THAT(rig.end(), HasSubstr("(a) is longer"));
  const auto output = rig.take();
  EXPECT_THAT(values_of<std::int16_t>(bytes_of(output)), ElementsAre(11, 23, 42, 54));
  EXPECT_EQ(output.at(0)->pts, GST_SECOND);
  EXPECT_EQ(output.at(0)->duration, 2 * GST_MSECOND);
}

TEST_P(Zipping, VideoMayChangeItsSizeAndComeInEitherMemory) {
  if (!CUDACHUNK_HAVE_NVCODEC) GTEST_SKIP() << "No bridge";
  const StandInLibrary library{probe, StandInLibrary::Kind::kStreams};
  Rig rig{
      "cudaupload ! tee name=t ! cudachunkscale factor=1 ! video/x-raw(memory:CUDAMemory) ! "
      "z.sink_1 t. ! z.sink_0 "
      "cudachunkzip name=z expr=(a+b)/2 ! cudadownload",
      probe, Picture{"I420", 8, 8}.caps(kSystemFeature)};
  for (const Picture& picture : {Picture{"I420", 37, 11}, {"RGBA", 16, 4}}) {
    rig.source.set_caps(picture.caps(kSystemFeature));
    const Bytes input = picture.random_frames(9);
    ASSERT_EQ(rig.source.push(input, picture.video.size), GST_FLOW_OK) << rig.end();
    EXPECT_EQ(difference(bytes_of(rig.take(input.size())), input), "");
  }
}

TEST_P(Zipping, WhatCannotBePairedIsNamed) {
  const Files::Input plain{Bytes(48), "cudaupload"};
  const std::string video = "rawvideoparse width=4 height=4 format=";
  const std::string audio = "rawaudioparse num-channels=1 sample-rate=";
  const std::vector<std::tuple<std::string, std::vector<Files::Input>, std::string>> cases{
      {"expr=a", {}, "no inputs"},
      {"expr=a+c", {plain, plain}, "Known are a, b, i"},
      {"expr=a params=b=1", {plain, plain}, "param 'b' would hide"},
      {"expr=a+b",
       {{Bytes(48), "cudaupload dims=3,4"}, {Bytes(48), "cudaupload dims=4,3"}},
       "one shape"},
      {"expr=a+b",
       {{Bytes(48), audio + "8000 ! cudaupload"}, {Bytes(48), audio + "9000 ! cudaupload"}},
       "one rate"},
      {"expr=a+b",
       {{Bytes(48), video + "rgb ! cudaupload"}, {Bytes(48), video + "v308 ! cudaupload"}},
       "same components"},
      {"expr=a+b", {plain, {Bytes(48), video + "rgb ! cudaupload"}}, "the first must be"},
      {"expr=a+b", {plain, {Bytes(49), "cudaupload"}}, "1 stray byte"},
  };
  for (const auto& [properties, inputs, cause] : cases) {
    EXPECT_THAT(Files(probe, properties, inputs).pipeline.run(), HasSubstr(cause));
  }
}

TEST_P(Zipping, PadsAreLimitedAndFixedAtTheStart) {
  Files zip{probe, "expr=a", {{Bytes(4), "cudaupload"}}};
  const auto request = [&](const char* name) {
    return ObjectPtr<GstPad>{gst_element_request_pad_simple(zip.pipeline["z"], name)};
  };
  EXPECT_FALSE(request("sink_8"));
  gst_element_release_request_pad(zip.pipeline["z"], request("sink_7").get());
  ASSERT_EQ(zip.pipeline.run(), "");
  EXPECT_FALSE(request("sink_%u"));
}

TEST_P(OrderingInZip, EachInputIsWaitedForAndNotReusedEarly) {
  const Bytes a = random_floats(20'000);
  const Bytes b = random_floats(20'000);
  for (const char* late : {"first", "second", "z"}) {
    const auto device = new_probe();
    device->delay(late, 3ms);
    Files zip{device,
              "expr=a-b",
              {{a, "cudaupload name=first chunk-size=8000 depth=2"},
               {b, "cudaupload name=second chunk-size=5004 depth=2"}}};
    ASSERT_EQ(zip.pipeline.run(), "");
    EXPECT_EQ(difference(zip.output, minus(a, b)), "") << late;
  }
}

}  // namespace
}  // namespace cudachunk::test
