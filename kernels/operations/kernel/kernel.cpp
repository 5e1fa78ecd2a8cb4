#include "kernels/operations/kernel/kernel.hpp"

#include <algorithm>

#include "kernels/operations/common/rearrange.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/kernel/chunk.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {
namespace {

KernelChunk::Strides dense_strides(const Shape& shape) {
  KernelChunk::Strides strides{.item = 1};
  for (std::size_t axis = shape.size(); axis-- != 0;) {
    strides.axis[axis] = strides.item;
    strides.item *= static_cast<long long>(shape[axis]);
  }
  return strides;
}

KernelChunk with_shape(KernelChunk chunk, const Shape& shape) {
  chunk.in = chunk.out = dense_strides(shape);
  chunk.samples = chunk.items * chunk.in.item;
  chunk.rank = static_cast<int>(shape.size());
  std::ranges::fill(chunk.shape, 1);
  std::ranges::copy(shape, std::begin(chunk.shape));
  return chunk;
}

// `before` counts the samples of the earlier planes, which is where a tensor has this one.
std::uint8_t* place_plane(const Items& items, int index, std::size_t before,
                          KernelChunk::Strides& strides) {
  const std::size_t bytes = items.encoding.sample_bytes();
  strides.item = static_cast<long long>(items.layout->bytes / bytes);
  if (items.layout->planes.empty()) return items.data + before * bytes;
  const Layout& plane = items.layout->planes[index];
  strides.axis[0] = static_cast<long long>(plane.row_stride() / bytes);
  return items.data + plane.offset;
}

// The type that a kernel sees the samples as.
SampleType type_of(const Layout& input) {
  if (input.shape.size() > KernelChunk::kMostRank) {
    throw InputError{"One " + input.name +
                     " has more than the 8 axes that a kernel can be told of."};
  }
  if (input.media == Media::kVideo)
    return input.encoding.bytes == 1 ? SampleType::kUint8 : SampleType::kUint16;
  if (input.type) return *input.type;
  throw InputError{"C++ has no type for the samples of a " + input.name +
                   ". Put cudachunkmap expr=x type=float32 before this element."};
}

class OwnKernel final : public Operation {
 public:
  explicit OwnKernel(KernelOptions options) : options_{std::move(options)} {}

  // Never in place: a stencil reads what its neighbours would already have overwritten.
  Plan plan(const Layout& input) override {
    CustomKernel& kernel = options_.kernel;
    kernel.in = type_of(input);
    kernel.out = options_.type.value_or(kernel.in);
    const Layout item = reaches() ? input.array_item() : input;
    Plan plan{.output = kernel.out == kernel.in ? item : item.with_type(kernel.out),
              .cadence = {.history = options_.history, .lookahead = options_.lookahead},
              .keeps_buffers = !reaches()};
    plan.output.planar = input.planar;
    if (reaches()) plan.packed_inputs = {item};
    return plan;
  }

  void prepare(const Setup& setup) override {
    Device& device = *setup.device;
    if (device.backend() != Backend::kCuda) {
      throw UserError{
          "cudachunkkernel needs a GPU, but this pipeline runs on the host back end. "
          "cudachunkmap works on both."};
    }
    const jit::Binary binary =
        setup.compile(custom_source(options_.kernel, device.identity().architecture));
    if (!binary.warnings.empty()) warn_user(binary.warnings);
    setup.stream.finish();
    module_ = device.load(binary.image, binary.entries, options_.shared_bytes);
    joined_ = Workspace{setup.device};
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    if (chunk.out.count == 0) return;
    params_ = options_.params();
    if (params_.empty()) params_.push_back(0);  // An empty structure still has a byte.
    KernelChunk place{.items = static_cast<long long>(chunk.out.count),
                      .first = static_cast<long long>(chunk.first) + chunk.start,
                      .history = static_cast<long long>(options_.history),
                      .lookahead = options_.lookahead};
    if (!reaches()) {
      launch_planes(stream, chunk.in, chunk.out, place);
      return;
    }
    place.before = std::min(place.history, static_cast<long long>(chunk.earlier) + chunk.start);
    place.after = std::min(place.lookahead,
                           static_cast<long long>(chunk.in.count) - chunk.start - place.items);
    const Items all = joined(stream, chunk.in, chunk.start - place.before,
                             place.before + place.items + place.after);
    launch_planes(stream, all.slice(place.before, place.items), chunk.out, place);
  }

 private:
  [[nodiscard]] bool reaches() const { return options_.history != 0 || options_.lookahead != 0; }

  // The window's items from `first` on, side by side.
  [[nodiscard]] Items joined(Stream& stream, const Window& window, std::int64_t first,
                             std::size_t count) {
    if (first >= 0) return window.slice(first, count);
    const std::size_t held = std::min<std::size_t>(-first, count);
    Items all = window;
    all.data = joined_.reserve<std::uint8_t>(stream, count * window.item_stride);
    copy_items(stream, window.held_items().slice(window.held_count + first, held), all.data);
    copy_items(stream, window.slice(0, count - held), all.at(held, 0));
    return all;
  }

  // One launch for each plane of video, else one.
  void launch_planes(Stream& stream, const Items& in, const Items& out, const KernelChunk& place) {
    const Layout& layout = *in.layout;
    if (layout.planes.empty()) {
      KernelChunk told = with_shape(place, layout.shape);
      const KernelChunk::Strides planar{.item = 1, .axis = {told.items}};
      if (layout.planar) told.in = planar;
      if (out.layout->planar) told.out = planar;
      launch(stream, in.data, out.data, told);
    }
    std::size_t before = 0;
    for (int index = 0; const Layout& plane : layout.planes) {
      KernelChunk told = with_shape(place, plane.shape);
      told.plane = index++;
      const std::uint8_t* from = place_plane(in, told.plane, before, told.in);
      std::uint8_t* to = place_plane(out, told.plane, before, told.out);
      launch(stream, from, to, told);
      before += plane.samples();
    }
  }

  void launch(Stream& stream, const void* in, void* out, KernelChunk told) {
    constexpr long long kMostBlocks = 0x7fffffff;
    const int threads = options_.threads_per_block;
    const long long enough = (told.samples + threads - 1) / threads;
    if (!options_.blocks && enough > kMostBlocks) {
      throw UserError{
          "A thread for each sample would be too many blocks. Set grid, or raise "
          "threads-per-block."};
    }
    const Geometry geometry{
        options_.blocks.value_or(std::array{static_cast<unsigned>(enough), 1U, 1U}),
        static_cast<unsigned>(threads)};
    std::array<void*, 4> arguments{static_cast<void*>(&in), static_cast<void*>(&out), &told,
                                   params_.data()};
    stream.launch({.cuda = [&](CUstream_st* handle) {
      return module_->launch(handle, 0, geometry, arguments.data());
    }});
  }

  KernelOptions options_;
  std::vector<double> params_;
  std::unique_ptr<Module> module_;
  Workspace joined_;
};

}  // namespace

std::unique_ptr<Operation> make_kernel(KernelOptions options) {
  return std::make_unique<OwnKernel>(std::move(options));
}

}  // namespace cudachunk::kernels
