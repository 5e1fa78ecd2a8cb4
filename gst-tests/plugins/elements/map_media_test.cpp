// cudachunkmap on audio and video.

#include "config.hpp"
#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "gst-tests/support/nvcodec/neighbour.hpp"
#include "gst-tests/support/pixels.hpp"
#include "plugins/format/layouts.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(MappingMedia);

std::string map_job(const std::string& properties, const std::string& upload = "") {
  return "cudaupload " + upload + " ! cudachunkmap " + properties + " ! cudadownload";
}

std::string audio_caps(const char* format, int channels, const char* layout = "interleaved") {
  return std::string{"audio/x-raw,rate=8000,format="} + format +
         ",channels=" + std::to_string(channels) + ",layout=" + layout;
}

// audio_test.cpp holds the scale element against GStreamer's own reading of each format.
TEST_P(MappingMedia, EveryAudioFormatIsComputedAboutSilence) {
  guint count = 0;
  const GstAudioFormat* formats = gst_audio_formats_raw(&count);
  for (const GstAudioFormat id : std::span{formats, count}) {
    const GstAudioFormatInfo& format = *gst_audio_format_get_info(id);
    const std::string caps = audio_caps(format.name, 3);
    Bytes input = random_bytes(3 * 333 * format.width / 8);
    // No NaNs, whose payloads may differ, and no bits beyond the format's depth.
    for (std::uint8_t& byte : input) byte &= GST_AUDIO_FORMAT_INFO_IS_FLOAT(&format) ? 0xbf : 0xff;
    if (format.depth != format.width) input = through(map_job("expr=x"), input, input.size(), caps);
    EXPECT_EQ(difference(through(map_job("expr=x*1.5"), input, input.size(), caps),
                         through(main_job("", "factor=1.5"), input, input.size(), caps)),
              "")
        << format.name;
  }
}

TEST_P(MappingMedia, PlanarAudioIsNumberedAsIfInterleaved) {
  const std::string caps = audio_caps("S16LE", 2, "non-interleaved");
  const Bytes input = bytes_of<std::int16_t>({1, 2, 3, 4, 5, 6});
  const std::string expr = "expr=x*100+i*10+ch";
  EXPECT_THAT(values_of<std::int32_t>(
                  through(map_job(expr + " type=int32", "chunk-size=8"), input, 12, caps)),
              ElementsAre(100, 220, 411, 531, 340, 651));
  EXPECT_THAT(values_of<std::int64_t>(through(map_job(expr + " type=int64"), input, 12, caps)),
              ElementsAre(100, 411, 220, 531, 340, 651));
}

TEST_P(MappingMedia, AfterASeekTheIndexFollowsTheTime) {
  Rig rig{map_job("expr=i"), probe, audio_caps("S32LE", 2)};
  rig.source.flush();
  BufferPtr buffer = buffer_of(Bytes(8));
  GST_BUFFER_PTS(buffer.get()) = 3 * GST_SECOND;
  rig.source.push(std::move(buffer));
  EXPECT_THAT(values_of<std::int32_t>(bytes_of(rig.finish())), ElementsAre(48000, 48001));
}

TEST_P(MappingMedia, EveryVideoFormatKnowsItsComponentsAndKeepsAlpha) {
  const auto frames = frames_of(has_whole_samples, 38, 6);
  ASSERT_GT(frames.size(), 80U);
  for (const GstVideoInfo& video : frames) {
    const Bytes input = random_bytes(video.size);
    Pixels expected = pixels_of(input, video);
    const int top = (1 << video.finfo->depth[0]) - 1;
    for (auto& pixel : expected) {
      for (int c = 0; c < (GST_VIDEO_INFO_IS_GRAY(&video) ? 1 : 3); ++c)
        pixel.at(c + 1) = std::min(top, pixel.at(c + 1) / 2 + 70 * c + 1);
    }
    Pixels actual = pixels_of(
        through(map_job("expr=floor(x/2)+70*ch+1"), input, input.size(), caps_of(video)), video);
    EXPECT_TRUE(actual == expected) << video.finfo->name;
  }
}

TEST_P(MappingMedia, ATypeGivesTheSameMediaIfItCanAndElseATensor) {
  struct Case {
    std::string caps;
    std::string type;
    Bytes input;
    std::string output_caps;
    Bytes output;
  };
  const std::string video = "video/x-raw,width=1,height=2,format=";
  const std::vector<Case> cases{
      {audio_caps("U8", 2), "float32", {128, 130}, "format=(string)F32LE", bytes_of<float>({1, 3})},
      {audio_caps("S16LE", 2),
       "uint8",
       bytes_of<std::int16_t>({-3, 500}),
       "format=(string)U8",
       {126, 255}},
      {audio_caps("S8", 2), "int64", {1, 2}, "dims=(int)< 0, 2 >", bytes_of<std::int64_t>({2, 3})},
      {audio_caps("S8", 1), "complex64", {1}, "dims=(int)< 0 >", bytes_of<float>({2, 0})},
      {video + "GRAY8",
       "uint16",
       {255, 9, 9, 9, 1, 9, 9, 9},
       "GRAY16_LE",
       {0, 1, 0, 0, 2, 0, 0, 0}},
      {video + "RGBA",
       "uint16",
       {1, 2, 3, 255, 4, 5, 6, 1},
       "RGBA64_LE",
       bytes_of<std::uint16_t>({2, 3, 4, 65535, 5, 6, 7, 257})},
      {video + "BGR",
       "int8",
       {1, 2, 3, 9, 4, 5, 6, 9},
       "dims=(int)< 2, 1, 3 >",
       {2, 3, 4, 5, 6, 7}},
      {video + "RGBA",
       "int8",
       {1, 2, 3, 9, 4, 5, 6, 9},
       "dims=(int)< 2, 1, 4 >",
       {2, 3, 4, 9, 5, 6, 7, 9}},
      {"video/x-raw,width=2,height=1,format=RGBP",
       "int8",
       {1, 2, 9, 9, 3, 4, 9, 9, 5, 6, 9, 9},
       "dims=(int)< 3, 1, 2 >",
       {2, 3, 4, 5, 6, 7}},
  };
  for (const Case& test : cases) {
    Rig rig{map_job("expr=x+1 type=" + test.type), probe, test.caps};
    rig.source.push(test.input, test.input.size());
    EXPECT_EQ(bytes_of(rig.finish()), test.output) << test.caps;
    EXPECT_THAT(rig.output_caps(), HasSubstr(test.output_caps));
  }
  Rig subsampled{map_job("expr=x type=float32"), probe, video + "I420"};
  EXPECT_THAT(subsampled.end(), HasSubstr("Convert it to RGB, Y444 or gray"));
}

TEST_P(MappingMedia, TypeMeansAllItsBitsAndLeavesTheSourceFreeToFitDownstream) {
  EXPECT_THAT(values_of<std::uint16_t>(through(map_job("expr=5000 type=uint16"), Bytes(12), 12,
                                               "video/x-raw,width=2,height=1,format=Y444_10LE")),
              testing::Each(5000));
  Pipeline pipeline{"videotestsrc num-buffers=1 ! " + map_job("expr=x type=uint8") +
                        " ! video/x-raw,format=GRAY8 ! fakesink",
                    probe};
  EXPECT_EQ(pipeline.run(), "");
}

TEST_P(MappingMedia, ArraysAndTheIndexFollowMemoryOrderWithoutPadding) {
  const Scratch files;
  const std::string arrays =
      " arrays=g=" + files.write("g", npy_file("'|u1'", "(3,)", Bytes{0, 100, 200}));
  EXPECT_THAT(through(map_job("expr=g+i" + arrays), Bytes(16), 8,
                      "video/x-raw,width=1,height=2,format=BGR"),
              ElementsAre(0, 101, 202, 0, 3, 104, 205, 0, 6, 107, 208, 0, 9, 110, 211, 0));
}

TEST_P(MappingMedia, FramesOfNvcodecsAreReadAndWrittenInTheirOwnLayout) {
  if (!CUDACHUNK_HAVE_NVCODEC) GTEST_SKIP() << "No bridge";
  const Picture picture{"NV12", 37, 11};
  const std::string frames = " ! video/x-raw(memory:CUDAMemory) ! ";
  const std::string map = "cudachunkmap expr=x*200+ch type=uint16";
  const Bytes input = picture.random_frames(7);
  const Bytes expected = through("cudaupload ! " + map + " ! cudadownload", input,
                                 picture.video.size, picture.caps(kSystemFeature));
  for (const auto kind : {StandInLibrary::Kind::kStreams, StandInLibrary::Kind::kPrivateContext}) {
    const StandInLibrary library{probe, kind};
    Neighbour producer{library, probe, picture};
    Rig rig{map + frames + "cudadownload ! video/x-raw", probe, picture.caps(kCudaFeature)};
    for (std::size_t at = 0; at < input.size(); at += picture.video.size) {
      rig.source.push(producer.produce(ByteView{input}.subspan(at, picture.video.size)));
    }
    EXPECT_EQ(difference(bytes_of(rig.finish()), expected), "");
  }
}

}  // namespace
}  // namespace cudachunk::test
