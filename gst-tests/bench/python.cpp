#include <iostream>

#include "gst-tests/bench/measure.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/nvcodec/stock_elements.hpp"

namespace cudachunk::bench {

void bench_apply(Yardstick& yardstick) {
  print_heading("gstcudachunk.apply on 4 GiB of NumPy, into an array that is paged in", "GB/s");
  double scale = 0;
  double function = 0;
  double cupy = 0;
  double small = 0;
  if (!(figures_from("torch_apply.py") >> scale >> function >> cupy >> small)) {
    std::cout << "  (PyTorch or CuPy is not installed)\n";
    return;
  }
  const double link = medians({[&] { return yardstick.both_ways(); }}).front();
  const double copies = yardstick.best_memcpy() / 2;
  print_row("cudachunkscale", scale, "link, both ways", link,
            link <= copies ? std::optional{Target{0.8}} : std::nullopt);
  print_row("", scale, "half the threaded memcpy", copies,
            link > copies ? std::optional{Target{0.8}} : std::nullopt);
  print_row("", scale, "CuPy, there and back", cupy, Target{5});
  print_row("x * 2 in PyTorch", function, "cudachunkscale", scale, Target{0.8});
  print_heading("gstcudachunk.apply on 1 MB, after the first call", "ms");
  print_figure("cudachunkscale", small, Target{5, true});
}

void bench_python(Yardstick& /*yardstick*/) {
  print_heading("1080p H.264 to normalised float16 batches in PyTorch", "frames/s");
  const Scratch files;
  constexpr int kFrames = 16 * 8;
  if (!has_element("nvh264dec") || !has_element("cudaconvertscale") ||
      h264_source(files, 1920, 1080, kFrames).empty()) {
    std::cout << "  (this needs nvh264dec, cudaconvertscale and openh264enc)\n";
    return;
  }
  // Clips can be joined, which is quicker than encoding a long one.
  const Bytes once = files.read("clip-1920.h264");
  Bytes clip;
  for (int i = 0; i < 5; ++i) clip.insert(clip.end(), once.begin(), once.end());
  const std::string source = "filesrc location=" + files.write("long", clip) + " ! h264parse !";
  double ours = 0;
  double alone = 0;
  double stock = 0;
  if (figures_from("torch_video.py", {source}) >> ours >> alone >> stock) {
    print_row("gstcudachunk.pull", ours, "into a fakesink", alone, Target{0.9});
    print_row("", ours, "stock download, NumPy", stock);
  } else {
    std::cout << "  (PyTorch or PyGObject is not installed)\n";
  }
}

}  // namespace cudachunk::bench
