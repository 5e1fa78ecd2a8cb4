// The main job on a generated file: runs it, checks every value, and reports the throughput.

#include <gst/gst.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <vector>

namespace {

namespace fs = std::filesystem;

constexpr std::size_t kCount = (std::size_t{1} << 26) + 1;  // Leaves a short last chunk.
constexpr std::streamsize kBytes = kCount * sizeof(float);

void set_location(GstElement* pipeline, const char* name, const fs::path& path) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
  g_object_set(element, "location", path.c_str(), nullptr);
}

void print_stats(GstElement* pipeline, const char* name) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
  g_autoptr(GstStructure) stats = nullptr;
  g_object_get(element, "stats", &stats, nullptr);
  guint64 chunks = 0;
  guint64 time = 0;
  gst_structure_get(stats, "chunks", G_TYPE_UINT64, &chunks, "gpu-time", G_TYPE_UINT64, &time,
                    nullptr);
  std::cout << "  " << name << ": " << chunks << " chunks at " << kBytes / static_cast<double>(time)
            << " GB/s on the " << gst_structure_get_string(stats, "backend") << " back end\n";
}

bool run(const fs::path& in, const fs::path& out) {
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline = gst_parse_launch(
      "filesrc name=in ! cudachunkupload name=upload ! cudachunkscale name=scale factor=2 ! "
      "cudachunkdownload name=download ! filesink name=out",
      &error);
  if (error == nullptr) {
    set_location(pipeline, "in", in);
    set_location(pipeline, "out", out);
    // Starting CUDA takes a while, and is no part of the throughput.
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    const auto start = std::chrono::steady_clock::now();
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        bus, GST_CLOCK_TIME_NONE, static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    gst_element_set_state(pipeline, GST_STATE_NULL);
    if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_EOS) {
      std::cout << (kBytes >> 20) << " MiB from file to file at " << kBytes / time.count()
                << " GB/s\n";
      for (const char* stage : {"upload", "scale", "download"}) print_stats(pipeline, stage);
      return true;
    }
    gst_message_parse_error(end, &error, nullptr);
  }
  std::cerr << error->message << '\n';
  return false;
}

bool demonstrate(const fs::path& folder) {
  std::vector<float> values(kCount);
  std::minstd_rand random{std::random_device{}()};
  for (float& value : values) value = std::uniform_real_distribution<float>{-1, 1}(random);
  if (!std::ofstream{folder / "in.f32"}
           .write(reinterpret_cast<char*>(values.data()), kBytes)
           .flush()) {
    std::cerr << "Cannot write 256 MiB to " << folder << ". Set TMPDIR to another folder.\n";
    return false;
  }
  if (!run(folder / "in.f32", folder / "out.f32")) return false;

  std::vector<float> output(kCount);
  std::ifstream{folder / "out.f32"}.read(reinterpret_cast<char*>(output.data()), kBytes);
  for (float& value : values) value *= 2;
  const bool right = fs::file_size(folder / "out.f32") == kBytes && output == values;
  std::cout << (right ? "Verified: every value was doubled.\n" : "THE OUTPUT IS WRONG.\n");
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  g_autoptr(GError) error = nullptr;
  g_autofree const gchar* folder = g_dir_make_tmp("cudachunk-demo-XXXXXX", &error);
  if (folder == nullptr) {
    std::cerr << error->message << '\n';
    return 1;
  }
  std::cout.precision(3);
  const bool right = demonstrate(folder);
  fs::remove_all(folder);
  return right ? 0 : 1;
}
