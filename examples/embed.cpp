// Embeds the pipeline in a program: floats go in through appsrc and come out through appsink.
//
//   g++ -std=c++20 embed.cpp $(pkg-config --cflags --libs gstreamer-app-1.0)

#include <gst/app/app.h>
#include <gst/gst.h>

#include <iostream>
#include <numeric>
#include <span>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t kPerBuffer = 1'000'000;

// Wraps `input` without copying it, so it must outlive the pipeline.
void produce(GstAppSrc* source, std::span<float> input) {
  for (std::size_t at = 0; at < input.size(); at += kPerBuffer) {
    const auto part = input.subspan(at, std::min(kPerBuffer, input.size() - at));
    GstBuffer* buffer =
        gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, part.data(), part.size_bytes(), 0,
                                    part.size_bytes(), nullptr, nullptr);
    if (gst_app_src_push_buffer(source, buffer) != GST_FLOW_OK) return;
  }
  gst_app_src_end_of_stream(source);
}

// Chunks are cut differently from the input's buffers, but they keep its order.
void append(GstSample* sample, std::vector<float>& output) {
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  const std::size_t old_size = output.size();
  const std::size_t bytes = gst_buffer_get_size(buffer);
  output.resize(old_size + bytes / sizeof(float));
  gst_buffer_extract(buffer, 0, output.data() + old_size, bytes);
}

// No EOS follows an error, so the loop watches the bus as well.
bool consume(GstAppSink* sink, GstBus* bus, std::vector<float>& output) {
  while (true) {
    if (g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(sink, 100 * GST_MSECOND)) {
      append(sample, output);
    } else if (g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR)) {
      g_autoptr(GError) error = nullptr;
      gst_message_parse_error(message, &error, nullptr);
      std::cerr << error->message << '\n';
      return false;
    } else if (gst_app_sink_is_eos(sink)) {
      return true;
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  std::vector<float> input(10'000'001);
  std::iota(input.begin(), input.end(), 0.0F);

  // The long names are ours even where stock nvcodec is installed. `block` and `max-buffers`
  // give back-pressure, which keeps memory bounded.
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline = gst_parse_launch(
      "appsrc name=source block=true ! cudachunkupload type=float32 ! cudachunkscale factor=3 ! "
      "cudachunkdownload ! appsink name=sink sync=false max-buffers=2",
      &error);
  if (error != nullptr) {
    std::cerr << error->message << '\n';
    return 1;
  }
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);

  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  std::thread producer{produce, GST_APP_SRC(source), std::span{input}};
  std::vector<float> output;
  const bool ended = consume(GST_APP_SINK(sink), bus, output);
  gst_element_set_state(pipeline, GST_STATE_NULL);  // Also frees a producer that is blocked.
  producer.join();
  if (!ended) return 1;

  for (float& value : input) value *= 3;
  const bool right = output == input;
  std::cout << output.size() << " values came back, " << (right ? "all right" : "WRONG") << '\n';
  return right ? 0 : 1;
}
