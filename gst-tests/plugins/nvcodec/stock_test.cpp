// With the real nvcodec, on a GPU. What stock's own two elements give is the reference.

#include "gst-tests/support/nvcodec/stock.hpp"

#include <iostream>

#include "gst-tests/support/child.hpp"
#include "gst-tests/support/device/stall.hpp"
#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/nvcodec/driver_calls.hpp"
#include "gst-tests/support/nvcodec/neighbour.hpp"
#include "gst-tests/support/nvcodec/stock_elements.hpp"
#include "plugins/format/caps.hpp"

namespace cudachunk::test {
namespace {

using nvcodec::Library;

constexpr const char* kFrames = " ! video/x-raw(memory:CUDAMemory) ! ";

// Every frame differs from the one before.
std::string pictures(const std::string& format, int frames = 12) {
  return "videotestsrc horizontal-speed=5 num-buffers=" + std::to_string(frames) +
         " ! video/x-raw,width=648,height=362,format=" + format + " ! ";
}

// An application's context, which is not the primary one.
void give_private_context(const Pipeline& pipeline) {
  const auto object = Library::get().context_for(*open_host_device());
  const ContextPtr context{gst_context_new("gst.cuda.context", TRUE)};
  gst_structure_set(gst_context_writable_structure(context.get()), "gst.cuda.context",
                    G_OBJECT_TYPE(object.get()), object.get(), "cuda-device-id", G_TYPE_UINT, 0U,
                    nullptr);
  gst_element_set_context(pipeline.get(), context.get());
}

enum class Context : std::uint8_t { kAny, kPrivate };

Bytes output_of(const std::string& line, Context context = Context::kAny,
                std::shared_ptr<Device> device = nullptr) {
  Bytes output;
  Pipeline pipeline{line + " ! fakesink name=sink", std::move(device)};
  if (context == Context::kPrivate) give_private_context(pipeline);
  pipeline.on_buffer("sink", append_to(output));
  EXPECT_EQ(pipeline.run(), "") << line;
  EXPECT_FALSE(output.empty()) << line;
  return output;
}

// The frames must have no padding, which stock leaves undefined.
void expect_as_stock(const std::string& line, Context context = Context::kAny) {
  EXPECT_EQ(difference(output_of(line, context), output_of(with_stock_elements(line))), "") << line;
}

void expect_as_without_our_plugins(const Scratch& files, const std::string& line) {
  const std::string whole = line + " ! filesink location=" + files.path("out");
  const Ended stock = run_line(without_our_plugins(files), whole);
  ASSERT_EQ(stock.status, 0) << stock.errors;
  const Bytes expected = files.read("out");
  // An nvcodec element that comes first would take the names.
  const Ended ours = run_line(
      {"env"}, "--gst-plugin-load=" + plugin_file("cudachunknames").string() + ' ' + whole);
  ASSERT_EQ(ours.status, 0) << ours.errors;
  EXPECT_EQ(difference(files.read("out"), expected), "") << line;
}

bool has_streams() {
  return Library::get().new_stream(Library::get().context_for(*open_cuda_device(0)).get()) !=
         nullptr;
}

// The driver calls of `frames` frames in the middle of a run, by function.
class SteadyCalls {
 public:
  SteadyCalls(const std::string& line, int first, int frames) {
    const DriverCalls calls;
    if (!calls.counting()) throw std::runtime_error{"CUPTI cannot count"};
    Pipeline pipeline{line + " ! fakesink name=sink"};
    int frame = 0;
    pipeline.on_buffer("sink", [&](GstBuffer*) {
      if (frame == first) before_ = calls.counts();
      if (frame++ == first + frames) after_ = calls.counts();
    });
    EXPECT_EQ(pipeline.run(), "") << line;
    EXPECT_GT(frame, first + frames);
    std::cout << "Driver calls in " << frames << " frames of " << line << ':';
    for (const char* part : {"Synchronize", "Memcpy", "WaitEvent", "Launch", "Alloc"}) {
      std::cout << ' ' << part << '=' << count(part);
    }
    std::cout << '\n';
  }

  /// Of the functions whose name has this part.
  [[nodiscard]] int count(const char* part) const {
    std::size_t total = 0;
    for (const auto& [name, calls] : after_) {
      if (name.find(part) != std::string::npos)
        total += calls - (before_.contains(name) ? before_.at(name) : 0);
    }
    return static_cast<int>(total);
  }

 private:
  std::map<std::string, std::size_t> before_;
  std::map<std::string, std::size_t> after_;
};

TEST_F(Stock, OurElementsHaveEveryPropertyAndCapsOfTheirs) {
  for (const std::string name : {"upload", "download"}) {
    const Pipeline both{"cuda" + name + " name=ours stock" + name + " name=theirs"};
    ASSERT_THAT(G_OBJECT_TYPE_NAME(both["ours"]), HasSubstr("Chunk"));
    guint count = 0;
    GParamSpec** specs = g_object_class_list_properties(G_OBJECT_GET_CLASS(both["theirs"]), &count);
    const Owned<void, g_free> owner{static_cast<void*>(specs)};
    for (const GParamSpec* theirs : std::span{specs, count}) {
      const GParamSpec* ours =
          g_object_class_find_property(G_OBJECT_GET_CLASS(both["ours"]), theirs->name);
      EXPECT_TRUE(ours != nullptr && ours->value_type == theirs->value_type) << theirs->name;
    }
    for (const char* pad : {"sink", "src"}) {
      EXPECT_TRUE(gst_caps_is_subset(gst_element_get_pad_template(both["theirs"], pad)->caps,
                                     gst_element_get_pad_template(both["ours"], pad)->caps))
          << name << ' ' << pad;
    }
  }
}

TEST_F(Stock, EveryFormatCrossesInBothDirections) {
  guint count = 0;
  const GstVideoFormat* formats = gst_video_formats_raw(&count);
  std::size_t tried = 0;
  for (const GstVideoFormat format : std::span{formats, count}) {
    if (!nvcodec::has_frames_of(*gst_video_format_get_info(format))) continue;
    const std::string source = pictures(gst_video_format_to_string(format), 7);
    const Bytes expected = output_of(source + "identity");
    for (const char* upload : {"cudaupload", "stockupload"}) {
      const std::string line = source + upload + kFrames + (upload[0] == 'c' ? "stock" : "cuda") +
                               "download ! video/x-raw";
      EXPECT_EQ(difference(output_of(line), expected), "") << line;
    }
    ++tried;
  }
  EXPECT_GE(tried, 28U);
}

TEST_F(Stock, OurStagesWorkBetweenTheirsInAnyContext) {
  const std::string source = pictures("I420");
  const Bytes plain = output_of(source + "identity");
  const Bytes scaled = output_of(source + "cudaupload ! cudachunkscale ! cudadownload");
  for (const Context context : {Context::kAny, Context::kPrivate}) {
    for (const auto& device : {open_cuda_device(0), open_host_device()}) {
      const auto run = [&](const std::string& chain) {
        return output_of(source + chain + " ! video/x-raw", context, device);
      };
      SCOPED_TRACE(device->name() + (context == Context::kAny ? "" : ", private context"));
      EXPECT_EQ(difference(run("stockupload ! cudachunkscale ! stockdownload"), scaled), "");
      EXPECT_EQ(difference(run(std::string{"stockupload"} + kFrames + "cudaupload ! cudadownload"),
                           plain),
                "");
      EXPECT_EQ(difference(run("cudaupload ! stockdownload"), plain), "");
      EXPECT_EQ(difference(run("cudaupload ! videoconvert ! video/x-raw ! cudadownload"), plain),
                "");
    }
  }
}

TEST_F(Stock, ConvertersGiveTheSameBytes) {
  if (!has_element("cudaconvertscale")) GTEST_SKIP() << "No cudaconvertscale";
  const Scratch files;
  expect_as_without_our_plugins(
      files,
      "videotestsrc num-buffers=9 ! cudaupload ! cudaconvertscale ! cudadownload ! video/x-raw");
  const std::string small = "video/x-raw(memory:CUDAMemory),format=RGBA,width=320,height=200";
  expect_as_without_our_plugins(files, pictures("NV12") + "cudaupload" + kFrames +
                                           "cudaconvertscale ! " + small +
                                           " ! cudadownload ! video/x-raw");
  const auto converting = [&](const char* between) {
    return pictures("I420", 40) + "cudaupload ! " + between + "cudaconvertscale ! " + small +
           " ! cudadownload ! video/x-raw";
  };
  // Before a tee, stock's upload is no reference: it does not share the converter's stream, and on
  // a busy GPU it refills a frame that the converter has yet to read.
  const Bytes expected = output_of(with_stock_elements(converting("")));
  for (const Context context : {Context::kAny, Context::kPrivate}) {
    for (const char* between : {"", "queue ! ", "tee ! queue ! "})
      EXPECT_EQ(difference(output_of(converting(between), context), expected), "") << between;
  }
}

TEST_F(Stock, DecodedFramesAreRight) {
  const Scratch files;
  const std::string clip = h264_source(files, 648, 362, 40);
  if (clip.empty()) GTEST_SKIP() << "No openh264enc";
  expect_as_without_our_plugins(files, clip + "nvh264dec ! cudadownload ! video/x-raw");
  const Bytes scaled =
      output_of(clip + "nvh264dec ! video/x-raw ! cudaupload ! cudachunkscale ! cudadownload");
  std::vector<std::string> decoders{"nvh264dec"};
  if (has_streams())
    decoders.insert(decoders.end(),
                    {"nvh264dec num-output-surfaces=0", "nvh264dec num-output-surfaces=2"});
  if (has_element("decodebin")) decoders.emplace_back("decodebin");
  for (const std::string& decoder : decoders) {
    for (const Context context : {Context::kAny, Context::kPrivate}) {
      expect_as_stock(clip + decoder + " ! cudadownload ! video/x-raw", context);
      for (const char* download : {"cudadownload", "stockdownload"}) {
        const std::string line =
            clip + decoder + " ! cudachunkscale ! " + download + " ! video/x-raw";
        EXPECT_EQ(difference(output_of(line, context), scaled), "") << line;
      }
    }
  }
}

TEST_F(Stock, ADecodedFrameIsReadInPlace) {
  const Scratch files;
  const std::string clip = h264_source(files, 648, 362, 20);
  if (clip.empty()) GTEST_SKIP() << "No openh264enc";
  for (const char* decoder : {"nvh264dec", "decodebin"}) {
    if (!has_element(decoder)) continue;
    const auto probe = std::make_shared<ProbeDevice>(open_cuda_device(0));
    Pipeline pipeline{clip + decoder + " ! cudachunkscale ! fakesink", probe};
    EXPECT_EQ(pipeline.run(), "");
    EXPECT_GE(probe->count(Call::kLaunch), 2 * 20U) << decoder;
    EXPECT_EQ(probe->count(Call::kCopy) + probe->count(Call::kCopyNow), 0U) << decoder;
  }
}

TEST_F(Stock, AnEncoderGetsOurFramesOnTheDevice) {
  if (!has_element("nvjpegenc")) GTEST_SKIP() << "No nvjpegenc";
  const std::string source = pictures("RGBA", 60) + "cudaupload ! cudachunkscale factor=0.5 ! ";
  const std::string encode = "cudaconvert ! video/x-raw(memory:CUDAMemory),format=I420 ! nvjpegenc";
  const std::string by_host = "cudadownload ! video/x-raw ! stockupload ! ";
  EXPECT_EQ(difference(output_of(source + encode), output_of(source + by_host + encode)), "");
  EXPECT_FALSE(output_of(source + "cudaconvert ! nvjpegenc").empty());

  // The encoder fetches its own result. Beyond that there is our one upload, as with stock's.
  const SteadyCalls ours{source + encode, 15, 30};
  const SteadyCalls stock{pictures("RGBA", 60) + "stockupload ! " + encode, 15, 30};
  EXPECT_NEAR(ours.count("Memcpy"), stock.count("Memcpy"), 1);
  EXPECT_NEAR(ours.count("Synchronize") + 30, stock.count("Synchronize"), 1);
}

TEST_F(Stock, TheExchangeHasNoHostWaitAndNoFurtherCopy) {
  if (!has_streams() || !has_element("cudaconvert")) GTEST_SKIP() << "Needs 1.24 and cudaconvert";
  constexpr int kCounted = 100;
  constexpr int kSlack = 2 * (kDefaultDepth + 1);  // Frames in flight at either end of the count.
  const std::string source = pictures("RGBA", 150);
  const std::string convert = "cudaconvert ! video/x-raw(memory:CUDAMemory),format=BGRA ! ";
  const std::string end = "cudadownload ! video/x-raw";
  for (const std::string& chain :
       {"cudaupload ! " + convert + end,
        "cudaupload ! cudachunkscale ! " + convert + "cudachunkscale ! " + end}) {
    const SteadyCalls calls{source + chain, 30, kCounted};
    EXPECT_EQ(calls.count("Synchronize"), 0);
    EXPECT_NEAR(calls.count("Memcpy"), 2 * kCounted, kSlack) << "One up and one down";
    EXPECT_GE(calls.count("WaitEvent"), 2 * kCounted - kSlack);
  }
  const SteadyCalls stock{source + with_stock_elements("cudaupload ! " + convert + end), 30,
                          kCounted};
  EXPECT_GE(stock.count("Synchronize"), 2 * kCounted) << "The counter must see nvcodec's calls";
}

// Counts would miss a wait that polls.
TEST_F(Stock, FramesPassAConverterWhileTheirUploadIsHeldBack) {
  if (!has_streams() || !has_element("cudaconvert")) GTEST_SKIP() << "Needs 1.24 and cudaconvert";
  const Picture picture{"RGBA", 128, 64};
  const auto probe = std::make_shared<ProbeDevice>(open_cuda_device(0));
  Rig rig{
      "cudaupload name=up ! cudaconvert ! video/x-raw(memory:CUDAMemory),format=BGRA ! "
      "cudaconvert ! video/x-raw(memory:CUDAMemory),format=RGBA ! cudadownload ! video/x-raw",
      probe, picture.caps(kSystemFeature)};
  probe->delay("up", 1ms);  // So that the pools reach their full size.
  rig.source.push(picture.random_frames(30), picture.video.size);
  static_cast<void>(rig.take(30 * picture.video.size));
  const std::size_t copies = probe->count(Call::kCopy);

  probe->hold("up");
  const Bytes input = picture.random_frames(3);
  ASSERT_EQ(rig.source.push(input, picture.video.size), GST_FLOW_OK);
  EXPECT_EQ(probe->count(Call::kCopy) - copies, 6U) << "The downloads are enqueued too";
  EXPECT_EQ(rig.arrived(), 0U);
  probe->release();
  EXPECT_EQ(difference(bytes_of(rig.finish()), input), "");
}

TEST_F(Stock, AMarkOnNoStreamFollowsAllOfTheirs) {
  if (!has_streams()) GTEST_SKIP() << "Needs 1.24";
  const Library& library = Library::get();
  const auto device = open_cuda_device(0);
  const auto context = library.context_for(*device);
  const MiniObjectPtr label = library.new_stream(context.get());
  FencedStream theirs{device, library.borrow(*device, label.get())};
  FencedStream all{device, library.borrow(*device, nullptr)};
  for (const bool on_host : {false, true}) {
    stall(theirs.stream(), 50ms);
    const Fence end = theirs.mark();
    on_host ? library.finish(context.get(), nullptr) : all.mark().wait();
    EXPECT_TRUE(end.reached());
  }
}

TEST_F(Stock, GlMemoryMeetsTheirFrames) {
  const std::vector<std::string> gl{"env", "GST_GL_PLATFORM=egl", "GST_GL_WINDOW=egl-device"};
  const std::string source = pictures("RGBA") + "glupload ! ";
  if (run_line(gl, source + "fakesink").status != 0) GTEST_SKIP() << "No OpenGL";
  const Scratch files;
  const std::string textures = "video/x-raw(memory:GLMemory) ! ";
  const Ended launch =
      run_line(gl, source + textures + "cudaupload" + kFrames + "cudadownload ! " + textures +
                       "gldownload ! video/x-raw ! filesink location=" + files.path("out"));
  ASSERT_EQ(launch.status, 0) << launch.errors;
  EXPECT_EQ(difference(files.read("out"), output_of(pictures("RGBA") + "identity")), "");
}

}  // namespace
}  // namespace cudachunk::test
