#include "kernels/operations/scale/scale.hpp"

namespace cudachunk::kernels {
namespace {

void scale_frame(Stream& stream, const Items& in, const Items& out, const ScaleOptions& options) {
  for (std::size_t index = 0; const Layout& plane : in.layout->planes) {
    const Layout& target = out.layout->planes[index++];
    const std::byte* from = in.as<std::byte>() + plane.offset;
    std::byte* to = out.as<std::byte>() + target.offset;
    // A plane of alpha has no cells, but must arrive too.
    if (plane.cells == 0 && from != to) {
      stream.copy(
          {to, from, target.row_stride(), plane.row_stride(), plane.rows(), plane.row_bytes()});
    }
    scale(stream,
          Cells{from, to, plane.row_stride(), target.row_stride(), plane.rows(), plane.cells,
                plane.packing},
          options);
  }
}

class Scale final : public Operation {
 public:
  explicit Scale(std::function<ScaleOptions()> options) : options_{std::move(options)} {}

  Plan plan(const Layout& input) override {
    return {.output = input, .keeps_buffers = true, .in_place = true, .keeps_silence = true};
  }

  void prepare(const Setup& setup) override { load_scale(setup.stream); }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    const Layout& layout = *chunk.in.layout;
    const auto* in = chunk.in.as<std::byte>();
    auto* out = chunk.out.as<std::byte>();
    const std::size_t bytes = chunk.in.count * layout.bytes;
    // Unsigned audio is silent at its midpoint, unlike an unsigned tensor.
    const bool centred = layout.media == Media::kAudio && layout.encoding.zero != 0;
    if (layout.media == Media::kVideo) {
      scale_frame(stream, chunk.in, chunk.out, options_());
    } else if (layout.type && !centred) {
      scale(stream, Samples{in, out, bytes, *layout.type}, options_());
    } else {
      scale(stream, Cells{in, out, 0, 0, 1, chunk.in.count * layout.cells, layout.packing},
            options_());
    }
  }

 private:
  std::function<ScaleOptions()> options_;
};

}  // namespace

std::unique_ptr<Operation> make_scale(std::function<ScaleOptions()> options) {
  return std::make_unique<Scale>(std::move(options));
}

}  // namespace cudachunk::kernels
