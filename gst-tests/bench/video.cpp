#include <iostream>

#include "gst-tests/bench/measure.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/nvcodec/stock_elements.hpp"
#include "gst-tests/support/pipeline.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/tensor/converter.hpp"
#include "plugins/format/layouts.hpp"

namespace cudachunk::bench {
namespace {

constexpr std::size_t kBatch = 16;

// Frames in a second, by events. The script checks the same kernel against PyTorch.
double kernel_rate(int side) {
  GstVideoInfo video;
  gst_video_info_set_format(&video, GST_VIDEO_FORMAT_NV12, 1920, 1080);
  const Layout frame = layout_of(video);
  const kernels::FrameConverter converter{{.type = SampleType::kFloat16,
                                           .means = {0.485F, 0.456F, 0.406F},
                                           .deviations = {0.229F, 0.224F, 0.225F},
                                           .width = side,
                                           .height = side},
                                          frame};
  const auto device = open_cuda_device(0);
  kernels::Workspace in{device};
  kernels::Workspace out{device};
  FencedStream stream{device, "bench"};
  auto* frames = in.reserve<std::uint8_t>(stream.stream(), kBatch * frame.bytes);
  device->copy_now(reinterpret_cast<std::byte*>(frames),
                   reinterpret_cast<const std::byte*>(heap_input().data()), kBatch * frame.bytes);
  const std::size_t bytes = converter.output().bytes;
  auto* tensors = out.reserve<std::uint8_t>(stream.stream(), kBatch * bytes);
  constexpr std::size_t kGiga = 1'000'000'000;
  return medians({on_device(stream, kBatch * kGiga,
                            [&] {
                              for (std::size_t n = 0; n < kBatch; ++n) {
                                converter.enqueue(stream.stream(),
                                                  {.data = frames + n * frame.bytes,
                                                   .encoding = frame.encoding,
                                                   .layout = &frame},
                                                  tensors + n * bytes);
                              }
                            })})
      .front();
}

void write_clip(const std::string& path, int frames, int speed) {
  require_same("Encoding",
               Pipeline{"videotestsrc pattern=smpte75 horizontal-speed=" + std::to_string(speed) +
                        " num-buffers=" + std::to_string(frames) +
                        " ! video/x-raw,width=1920,height=1080,framerate=30/1 ! openh264enc "
                        "bitrate=8000000 ! h264parse ! mp4mux ! filesink location=" +
                        path}
                   .run());
}

// 0 if the script lacks a module.
double figure_of(const char* script, std::vector<std::string> arguments) {
  double figure = 0;
  figures_from(script, std::move(arguments)) >> figure;
  return figure;
}

void print_if_known(const std::string& name, double ours, const std::string& peer, double theirs,
                    double target) {
  if (ours != 0 && theirs != 0) {
    print_row(name, ours, peer, theirs, Target{target});
  } else {
    std::cout << "  (a module is missing for " << name << " against " << peer << ")\n";
  }
}

}  // namespace

void bench_video(Yardstick& /*yardstick*/) {
  print_heading("1080p video into float16 batches of 16, and through ResNet-50", "frames/s");
  for (const int side : {224, 640}) {
    const std::string name = std::to_string(side);
    print_if_known("the kernel, NV12 to " + name, kernel_rate(side), "PyTorch",
                   figure_of("torch_resize.py", {name}), 3);
  }
  if (!has_element("nvh264dec") || !has_element("openh264enc")) {
    std::cout << "  (the rest needs nvh264dec and openh264enc)\n";
    return;
  }
  const Scratch files;
  write_clip(files.path("long.mp4"), 450, 3);
  for (int n = 0; n < 4; ++n)
    write_clip(files.path("clip" + std::to_string(n) + ".mp4"), 30, n + 1);

  const std::string model = files.path("resnet50.onnx");
  double alone = 0;
  double eager = 0;
  figures_from("torch_resnet.py", {"ours", model}) >> alone >> eager;
  const double bare = figure_of("torch_resnet.py", {"bare", model});
  print_if_known("the model", alone, "bare ONNX Runtime", bare, 0.95);
  print_if_known("the model", alone, "eager PyTorch", eager, 3);

  double decoders = 0;
  double streams = 0;
  double clips = 0;
  double ordered = 0;
  double classified = 0;
  figures_from("torch_videos.py", {"ours", files.path("")}) >> decoders >> streams >> clips >>
      ordered >> classified;
  double peer_streams = 0;
  double peer_clips = 0;
  figures_from("torch_videos.py", {"peer", files.path("")}) >> peer_streams >> peer_clips;
  print_if_known("16 streams", streams, "their decoders", decoders, 0.95);
  print_if_known("16 streams", streams, "PyNvVideoCodec", peer_streams, 1);
  print_if_known("256 clips of 1 s", clips, "the streams' decoders", decoders, 0.5);
  print_if_known("256 clips of 1 s", clips, "PyNvVideoCodec", peer_clips, 1);
  if (ordered != 0) print_figure("the same, ordered", ordered);
  print_if_known("16 streams through the model", classified, "the slower part",
                 std::min(decoders, alone), 0.9);
}

}  // namespace cudachunk::bench
