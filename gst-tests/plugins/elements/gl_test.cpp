// OpenGL memory on either side. Without a display, Mesa's or NVIDIA's EGL device serves.

#include "gst-tests/support/child.hpp"
#include "gst-tests/support/fixture.hpp"

namespace cudachunk::test {
namespace {

// The frames that `chain` makes of a test picture; empty if it fails.
Bytes frames_through(const std::string& format, const std::string& chain) {
  const Scratch files;
  const Ended launch = run_line({"env", "GST_GL_PLATFORM=egl", "GST_GL_WINDOW=egl-device"},
                                "videotestsrc num-buffers=8 pattern=ball ! "
                                "video/x-raw,width=200,height=120,format=" +
                                    format + " ! " + chain +
                                    " ! video/x-raw ! filesink location=" + files.path("out"));
  return launch.status == 0 ? files.read("out") : Bytes{};
}

TEST(Launch, GlMemoryIsTakenAndGiven) {
  if (frames_through("RGBA", "glupload ! gldownload").empty()) GTEST_SKIP() << "No OpenGL";
  const std::string gl = " ! video/x-raw(memory:GLMemory) ! ";
  for (const char* format : {"RGBA", "I420"}) {
    const Bytes expected = frames_through(format, "identity");
    ASSERT_FALSE(expected.empty());
    for (const std::string& chain : {"glupload" + gl + "cudaupload ! cudadownload",
                                     "cudaupload ! cudadownload" + gl + "gldownload",
                                     "cudadownload" + gl + "queue ! tee ! gldownload"}) {
      EXPECT_EQ(difference(frames_through(format, chain), expected), "") << format << chain;
    }
  }
  // A shader reads only real textures.
  EXPECT_EQ(
      difference(frames_through("RGBA", "cudaupload ! cudadownload" + gl +
                                            "glvideoflip method=rotate-180 ! gldownload"),
                 frames_through("RGBA", "glupload ! glvideoflip method=rotate-180 ! gldownload")),
      "");
}

}  // namespace
}  // namespace cudachunk::test
