// Every audio format and layout, and the times of audio that is cut.

#include <gst/audio/audio.h>

#include "gst-tests/support/fixture.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Audio);

std::string caps_of(const char* format, int channels, const char* layout = "interleaved") {
  return std::string{"audio/x-raw,rate=44100,format="} + format +
         ",channels=" + std::to_string(channels) + ",layout=" + layout;
}

// Samples as numbers, read by GStreamer's own unpacking.
std::vector<double> levels_of(const GstAudioFormatInfo& format, const Bytes& bytes) {
  const std::size_t count = bytes.size() / (format.width / 8);
  std::vector<double> levels(count);
  std::vector<std::int32_t> wide(count);
  const bool is_float = GST_AUDIO_FORMAT_INFO_IS_FLOAT(&format);
  format.unpack_func(&format, GST_AUDIO_PACK_FLAG_TRUNCATE_RANGE,
                     is_float ? static_cast<void*>(levels.data()) : wide.data(),
                     const_cast<std::uint8_t*>(bytes.data()), static_cast<gint>(count));
  if (!is_float)
    std::ranges::transform(wide, levels.begin(),
                           [&](std::int32_t level) { return level >> (32 - format.depth); });
  return levels;
}

// Random samples, written by GStreamer's own packing.
Bytes random_samples(const GstAudioFormatInfo& format, std::size_t count) {
  Bytes wide = random_bytes(count * sizeof(std::int32_t));
  if (GST_AUDIO_FORMAT_INFO_IS_FLOAT(&format)) {
    const auto floats = values_of<float>(random_floats(count));
    wide = bytes_of(std::vector<double>{floats.begin(), floats.end()});
  }
  Bytes bytes(count * format.width / 8);
  format.pack_func(&format, GST_AUDIO_PACK_FLAG_NONE, wide.data(), bytes.data(),
                   static_cast<gint>(count));
  return bytes;
}

double expected_level(const GstAudioFormatInfo& format, double level, double factor) {
  if (!GST_AUDIO_FORMAT_INFO_IS_FLOAT(&format)) {
    const long long half = 1LL << (format.depth - 1);
    return static_cast<double>(
        scaled_level(static_cast<long long>(level), 0, -half, half - 1, factor));
  }
  return format.width == 32 ? static_cast<float>(level) * static_cast<float>(factor)
                            : level * factor;
}

TEST_P(Audio, ScalesEveryFormatAboutSilence) {
  guint count = 0;
  const GstAudioFormat* formats = gst_audio_formats_raw(&count);
  ASSERT_GE(count, 30U);
  for (const GstAudioFormat id : std::span{formats, count}) {
    const GstAudioFormatInfo& format = *gst_audio_format_get_info(id);
    // GStreamer 1.28.3 packs these as if they had three bytes, so the next test has them.
    if (format.width == 32 && format.depth == 20) continue;
    for (const auto& [channels, factor] : {std::pair{1, "0.5"}, {3, "-1.7"}, {70, "3"}}) {
      const Bytes input = random_samples(format, 210 * 5);
      std::vector<double> expected = levels_of(format, input);
      for (double& level : expected) level = expected_level(format, level, std::stod(factor));
      const Bytes output = through(main_job("chunk-size=1000", std::string{"factor="} + factor),
                                   input, 331, caps_of(format.name, channels));
      EXPECT_TRUE(levels_of(format, output) == expected) << format.name << " times " << factor;
    }
  }
}

TEST_P(Audio, ScalesTwentyBitsInThirtyTwo) {
  if (gst_audio_format_from_string("S20_32LE") == GST_AUDIO_FORMAT_UNKNOWN)
    GTEST_SKIP() << "Needs GStreamer 1.28";
  const auto twice = [&](const char* format, const Bytes& input) {
    return through(main_job(), input, 8, caps_of(format, 1));
  };
  EXPECT_THAT(twice("S20_32LE", {0xfb, 0xff, 0xff, 0xff, 0, 0, 5, 0}),
              ElementsAre(0xf6, 0xff, 0xff, 0xff, 0xff, 0xff, 7, 0));
  EXPECT_THAT(twice("U20_32BE", {0, 8, 0, 3, 0, 1, 0, 0}), ElementsAre(0, 8, 0, 6, 0, 0, 0, 0));
}

TEST_P(Audio, SignedSamplesFillTheirContainer) {
  EXPECT_THAT(values_of<std::int32_t>(through(main_job("", "factor=-2"),
                                              bytes_of<std::int32_t>({5, -5, 0x7fffff}), 12,
                                              caps_of("S24_32LE", 1))),
              ElementsAre(-10, 10, -0x800000));
}

TEST_P(Audio, PlanesAreFoundByTheirMetaAndCutAtFrames) {
  const std::string caps = caps_of("S16LE", 2, "non-interleaved");
  GstAudioInfo info;
  ASSERT_TRUE(gst_audio_info_from_caps(&info, CapsPtr{gst_caps_from_string(caps.c_str())}.get()));
  Rig rig{main_job("chunk-size=8"), probe, caps};
  // The second channel comes first, and there are gaps.
  BufferPtr buffer = buffer_of(bytes_of<std::int16_t>({99, 10, 20, 30, 99, 1, 2, 3}));
  std::array<gsize, 2> offsets{10, 2};
  gst_buffer_add_audio_meta(buffer.get(), &info, 3, offsets.data());
  GST_BUFFER_PTS(buffer.get()) = 0;
  rig.source.push(std::move(buffer));

  const auto output = rig.finish();
  ASSERT_EQ(output.size(), 2U);
  EXPECT_THAT(values_of<std::int16_t>(bytes_of(output)), ElementsAre(2, 4, 20, 40, 6, 60));
  EXPECT_EQ(GST_BUFFER_PTS(output[1].get()), 45'351U);
  const GstAudioMeta* meta = gst_buffer_get_audio_meta(output[0].get());
  ASSERT_NE(meta, nullptr);
  EXPECT_EQ(meta->samples, 2U);
  EXPECT_EQ(meta->offsets[1], 4U);
}

GstClockTime time_of(std::uint64_t frame) {
  return gst_util_uint64_scale_int_round(frame, GST_SECOND, 44100);
}

BufferPtr stereo_frames(std::uint64_t first, std::size_t count) {
  BufferPtr buffer = buffer_of(random_bytes(4 * count));
  GST_BUFFER_PTS(buffer.get()) = time_of(first);
  GST_BUFFER_DURATION(buffer.get()) = time_of(first + count) - time_of(first);
  GST_BUFFER_OFFSET(buffer.get()) = first;
  GST_BUFFER_OFFSET_END(buffer.get()) = first + count;
  return buffer;
}

TEST_P(Audio, ChunksHaveSampleExactTimesAndOffsets) {
  probe->delay("up", 1ms);
  Rig rig{main_job("chunk-size=1001"), probe, caps_of("S16LE", 2)};
  constexpr std::uint64_t kFirst = 1'000'003;
  std::uint64_t frame = kFirst;
  for (const std::size_t count : {7, 1000, 13, 13, 13, 601, 1, 249})
    rig.source.push(stereo_frames(std::exchange(frame, frame + count), count));
  std::uint64_t at = kFirst;
  GstClockTime time = time_of(kFirst);
  for (const BufferPtr& chunk : rig.finish()) {
    EXPECT_EQ(GST_BUFFER_OFFSET(chunk.get()), at);
    EXPECT_EQ(GST_BUFFER_PTS(chunk.get()), time);
    EXPECT_LE(std::abs(GST_CLOCK_DIFF(time, time_of(at))), 1);  // Two roundings to nanoseconds.
    at += gst_buffer_get_size(chunk.get()) / 4;
    time += GST_BUFFER_DURATION(chunk.get());
    EXPECT_EQ(GST_BUFFER_OFFSET_END(chunk.get()), at);
  }
  EXPECT_EQ(at, frame);
  EXPECT_EQ(time, time_of(frame));
}

TEST_P(Audio, IsNeverMergedAcrossADiscontAGapOrAJump) {
  probe->hold("up");
  Rig rig{main_job("depth=16 max-delay=60000000000"), probe, caps_of("S16LE", 2)};
  const auto push = [&](std::uint64_t first, int flags = 0) {
    BufferPtr buffer = stereo_frames(first, 10);
    GST_BUFFER_FLAG_SET(buffer.get(), flags);
    rig.source.push(std::move(buffer));
  };
  for (const int first : {0, 10, 20, 31, 41}) push(first);
  push(51, GST_BUFFER_FLAG_DISCONT);
  push(61, GST_BUFFER_FLAG_GAP);
  push(71);
  rig.source.push(gst_event_new_gap(time_of(81), 0));
  push(81);
  probe->release();
  std::vector<std::uint64_t> starts;
  for (const BufferPtr& chunk : rig.finish()) starts.push_back(GST_BUFFER_OFFSET(chunk.get()));
  EXPECT_THAT(starts, ElementsAre(0, 10, 31, 51, 61, 71, 81));
}

TEST_P(Audio, HalfAFrameBeforeADiscontIsAnError) {
  Rig rig{main_job(), probe, caps_of("S16LE", 2)};
  rig.source.push(random_bytes(6), 6);
  BufferPtr next = stereo_frames(100, 1);
  GST_BUFFER_FLAG_SET(next.get(), GST_BUFFER_FLAG_DISCONT);
  EXPECT_EQ(rig.source.push(std::move(next)), GST_FLOW_ERROR);
  EXPECT_THAT(rig.end(), AllOf(HasSubstr("2 stray bytes"), HasSubstr("S16LE")));
  EXPECT_EQ(rig.arrived(), 4U);
}

}  // namespace
}  // namespace cudachunk::test
