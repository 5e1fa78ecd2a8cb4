// Every video format, judged by GStreamer's own unpacking of each pixel.

#include <gst/video/video.h>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/nvcodec/stock_elements.hpp"
#include "gst-tests/support/pixels.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/format/packings.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Video);

Pixels scaled_pixels(Pixels pixels, const GstVideoInfo& video, double factor) {
  const int depth = static_cast<int>(video.finfo->depth[0]);
  const int black = video.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255 ? 0 : 16 << (depth - 8);
  for (auto& pixel : pixels) {
    for (int i = 1; i <= (GST_VIDEO_INFO_IS_GRAY(&video) ? 1 : 3); ++i) {
      const int yuv_zero = i == 1 ? black : 1 << (depth - 1);
      pixel.at(i) = static_cast<int>(scaled_level(
          pixel.at(i), GST_VIDEO_INFO_IS_YUV(&video) ? yuv_zero : 0, 0, (1 << depth) - 1, factor));
    }
  }
  return pixels;
}

// The same frame with wider rows and gaps between the planes.
GstVideoInfo padded(GstVideoInfo video) {
  video.size = 0;
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(&video); ++plane) {
    video.stride[plane] += 32;
    video.offset[plane] = video.size + 48;
    video.size = video.offset[plane] + static_cast<gsize>(video.stride[plane]) * video.height;
  }
  return video;
}

BufferPtr frame_of(const Bytes& bytes, GstVideoInfo layout) {
  BufferPtr buffer = buffer_of(bytes);
  gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, layout.finfo->format,
                                 layout.width, layout.height, layout.finfo->n_planes,
                                 std::data(layout.offset), std::data(layout.stride));
  return buffer;
}

TEST_P(Video, CarriesEveryPlainFormatWithOrWithoutPadding) {
  const auto frames = frames_of(has_plain_planes, 37, 11);
  ASSERT_GT(frames.size(), 90U);
  for (const GstVideoInfo& video : frames) {
    SCOPED_TRACE(video.finfo->name);
    Rig rig{"cudaupload ! cudadownload", probe, caps_of(video)};
    const GstVideoInfo layout = padded(video);
    const Bytes plain = random_bytes(video.size);
    const Bytes loose = random_bytes(layout.size);
    rig.source.push(buffer_of(plain));
    rig.source.push(frame_of(loose, layout));
    const auto output = rig.finish();
    ASSERT_EQ(output.size(), 2U);
    EXPECT_EQ(difference(bytes_of(output[0].get()), plain), "");
    // The default layout suits a consumer that ignores the meta, and the meta says the same.
    EXPECT_TRUE(pixels_of(bytes_of(output[1].get()), video) == pixels_of(loose, layout));
    const GstVideoMeta* meta = gst_buffer_get_video_meta(output[1].get());
    ASSERT_NE(meta, nullptr);
    EXPECT_THAT(std::span(std::data(meta->stride), meta->n_planes),
                testing::ElementsAreArray(std::data(video.stride), meta->n_planes));
    EXPECT_THAT(std::span(std::data(meta->offset), meta->n_planes),
                testing::ElementsAreArray(std::data(video.offset), meta->n_planes));
  }
}

TEST_P(Video, ScalesEveryFormatAboutBlackAndNeutral) {
  for (const auto& [width, height, factor] : {std::tuple{37, 11, "1.5"}, {48, 4, "-0.3"}}) {
    const auto frames = frames_of(has_packing, width, height);
    ASSERT_GT(frames.size(), 85U);
    for (const GstVideoInfo& video : frames) {
      const Bytes input = random_bytes(video.size);
      const Bytes output = through(main_job("", std::string{"factor="} + factor), input,
                                   input.size(), caps_of(video));
      ASSERT_EQ(output.size(), input.size()) << video.finfo->name;
      EXPECT_TRUE(pixels_of(output, video) ==
                  scaled_pixels(pixels_of(input, video), video, std::stod(factor)))
          << video.finfo->name << " times " << factor;
      // The tee still holds the frame, so the stage writes to another block.
      EXPECT_EQ(difference(through(std::string{"cudaupload ! tee name=t ! cudachunkscale factor="} +
                                       factor +
                                       " ! cudadownload name=down t. ! fakesink async=false down.",
                                   input, input.size(), caps_of(video)),
                           output),
                "")
          << video.finfo->name;
    }
  }
}

TEST_P(Video, FullRangeLumaScalesAboutZero) {
  const std::string caps = "video/x-raw,format=AYUV,width=1,height=1,colorimetry=";
  const Bytes pixel{7, 20, 130, 120};
  EXPECT_THAT(through(main_job(), pixel, 4, caps + "bt709"), ElementsAre(7, 24, 132, 112));
  EXPECT_THAT(through(main_job(), pixel, 4, caps + "1:4:7:1"), ElementsAre(7, 40, 132, 112));
}

TEST_P(Video, PaddingSurvivesAlsoAfterATee) {
  // The tee still holds the frame, so the stage cannot work in place.
  const std::string job =
      "cudaupload ! tee name=t ! fakesink async=false t. ! cudachunkscale ! cudadownload";
  EXPECT_THAT(through(job, Bytes{1, 2, 3, 9}, 4, "video/x-raw,format=RGBx,width=1,height=1"),
              ElementsAre(2, 4, 6, 9));
  EXPECT_THAT(through(job, Bytes{1, 2, 3, 9}, 4, "video/x-raw,format=RGB,width=1,height=1"),
              ElementsAre(2, 4, 6, 9));
}

TEST_P(Video, CapsMayLackAFieldThatDownstreamLists) {
  const Bytes pixel{1, 2, 3, 4};
  EXPECT_EQ(through("cudaupload ! cudadownload ! videoconvert", pixel, 4,
                    "video/x-raw,format=RGBA,width=1,height=1"),
            pixel);
}

TEST_P(Video, AFilterThatTakesAnyMemoryGetsSystemMemoryToWorkOn) {
  if (!has_element("videocrop")) GTEST_SKIP() << "No videocrop";
  const std::string caps = "video/x-raw,format=RGBA,width=2,height=1,framerate=1/1";
  for (const char* before : {"cudaupload", "cudaupload ! queue ! tee"}) {
    EXPECT_THAT(through(std::string{before} + " ! videocrop left=1 ! cudadownload",
                        Bytes{1, 2, 3, 4, 5, 6, 7, 8}, 8, caps),
                ElementsAre(5, 6, 7, 8));
  }
}

TEST_P(Video, ASecondUploadLeavesTheFrameAlone) {
  const Bytes pixel{1, 2, 3, 4};
  EXPECT_EQ(through("cudaupload ! cudaupload ! cudadownload", pixel, 4,
                    "video/x-raw,format=RGBA,width=1,height=1"),
            pixel);
  EXPECT_EQ(probe->count(Call::kCopy), 2U);
}

TEST_P(Video, AFormatThatCannotBeScaledFailsNegotiation) {
  for (const std::string format : {"RGB16", "NV12_10LE40", "RGB8P", "NV12_64Z32"}) {
    Rig rig{main_job(), probe, "video/x-raw,width=64,height=64,format=" + format};
    EXPECT_EQ(rig.source.push(random_bytes(16 * kKiB), 16 * kKiB), GST_FLOW_NOT_NEGOTIATED)
        << format;
  }
}

TEST_P(Video, ABufferThatDoesNotHoldItsFrameIsAnError) {
  GstVideoInfo video;
  gst_video_info_set_format(&video, GST_VIDEO_FORMAT_I420, 16, 16);
  Rig small{main_job(), probe, caps_of(video)};
  small.source.push(random_bytes(100), 100);
  EXPECT_THAT(small.end(), AllOf(HasSubstr("100 bytes"), HasSubstr("16x16 I420 frame has 384")));
  Rig large{main_job(), probe, caps_of(video)};
  large.source.push(random_bytes(4096), 4096);
  EXPECT_THAT(large.end(), HasSubstr("rawvideoparse"));
  Rig outside{main_job(), probe, caps_of(video)};
  outside.source.push(frame_of(random_bytes(video.size), padded(video)));
  EXPECT_THAT(outside.end(), HasSubstr("outside its 384 bytes"));
}

}  // namespace
}  // namespace cudachunk::test
