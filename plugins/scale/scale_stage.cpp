#include "plugins/scale/scale_stage.hpp"

#include <cmath>
#include <string>

#include "kernels/scale/scale.hpp"
#include "plugins/core/caps.hpp"
#include "plugins/core/element_type.hpp"
#include "plugins/core/packings.hpp"
#include "plugins/core/planes.hpp"
#include "plugins/core/transform.hpp"

namespace cudachunk {
namespace {

struct ScaleSettings {
  double factor = 2.0;
  int threads_per_block = 0;
};

class Scale final : public Transform, public Configurable<ScaleSettings> {
 public:
  static constexpr ElementInfo kInfo{"GstCudaChunkScale", "CUDA chunk scale",
                                     "Filter/Effect/Hardware",
                                     "Multiplies every sample by a factor, on the GPU"};

  static Properties properties() {
    return {{"factor", &Settings::factor, Mutability::kControllable,
             "Finite multiplier of every sample"},
            {"threads-per-block", &Settings::threads_per_block, Mutability::kPlaying,
             "Launch geometry for experiments, up to 1024 (0 = tuned); never changes results"}};
  }
  static CapsPtr sink_caps() { return device_caps(has_packing); }
  static CapsPtr src_caps() { return sink_caps(); }

  explicit Scale(GstElement* element) : Transform{element} {}

 private:
  void start() override { static_cast<void>(options()); }
  void prepare(Lane& lane) override { kernels::load_scale(lane.stream()); }

  void launch(Stream& stream, const Chunk& chunk) override {
    std::visit([&](const auto& media) { scale(stream, chunk, media, options()); }, format());
  }

  // Checked for every chunk, because both can change while playing.
  [[nodiscard]] kernels::ScaleOptions options() const {
    const auto [factor, threads] = settings();
    if (!std::isfinite(factor)) {
      throw SettingsError{"factor=" + std::to_string(factor) + " is not a finite number."};
    }
    if (threads < 0 || threads > kernels::kMostThreadsPerBlock) {
      throw SettingsError{"threads-per-block=" + std::to_string(threads) +
                          " is out of range. Use 1 to 1024, or 0 for the tuned value."};
    }
    return {factor, threads};
  }

  static void scale(Stream& stream, const Chunk& chunk, const TensorFormat& tensor,
                    const kernels::ScaleOptions& options) {
    kernels::scale(stream,
                   kernels::Samples{chunk.in.data(), chunk.out.data(), chunk.in.size, tensor.type},
                   options);
  }

  static void scale(Stream& stream, const Chunk& chunk, const GstAudioInfo& audio,
                    const kernels::ScaleOptions& options) {
    const Packing packing = packing_of(audio);
    // Unsigned audio is silent at its midpoint, unlike an unsigned tensor.
    if (const auto type = sample_type(audio); type && packing.kind != Packing::Kind::kUnsigned) {
      scale(stream, chunk, TensorFormat{.type = *type}, options);
      return;
    }
    const std::size_t count = chunk.in.size / packing.cell_bytes;
    kernels::scale(stream,
                   kernels::Cells{chunk.in.data(), chunk.out.data(), 0, 0, 1, count, packing},
                   options);
  }

  static void scale(Stream& stream, const Chunk& chunk, const GstVideoInfo& video,
                    const kernels::ScaleOptions& options) {
    for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&video); ++index) {
      const Plane in = plane_of(*chunk.in.layout(), index);
      const Plane out = plane_of(*chunk.out.layout(), index);
      const auto [packing, per_row] = cells_of(video, index);
      // A plane of alpha has no cells, but must arrive too.
      if (per_row == 0 && chunk.in.data() != chunk.out.data())
        copy_plane(stream, chunk.out.data(), out, chunk.in.data(), in);
      kernels::scale(stream,
                     kernels::Cells{chunk.in.data() + in.offset, chunk.out.data() + out.offset,
                                    in.stride, out.stride, in.rows, per_row, packing},
                     options);
    }
  }
};

}  // namespace

GType scale_type() { return element_type<Scale>(); }

}  // namespace cudachunk
