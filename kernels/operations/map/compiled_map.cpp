#include "kernels/operations/map/compiled_map.hpp"

#include <algorithm>
#include <ranges>

#include "kernels/expression/translate.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/interval.hpp"
#include "kernels/operations/map/interpreter.hpp"
#include "kernels/operations/map/source.hpp"
#include "kernels/runtime/cache.hpp"

namespace cudachunk::kernels {
namespace {

static_assert(expression::kMostUniforms <= kUniformSlots);

constexpr std::size_t kMostBlocks = 0x7fffffff;
constexpr std::size_t kMostRowBlocks = 0xffff;

template <class T>
BlockPtr upload(const std::vector<T>& values, const std::shared_ptr<Device>& device) {
  const auto bytes = std::as_bytes(std::span{values});
  auto block = std::make_shared<Block>(Placement{device}, Space::kDevice, bytes.size());
  device->copy_now(block->data(), bytes.data(), bytes.size());
  return block;
}

}  // namespace

BlockPtr upload(const npy::Array& array, bool wide, const std::shared_ptr<Device>& device) try {
  check_fits(array, (wide ? sizeof(double) : sizeof(float)) * (array.is_complex() ? 2 : 1),
             *device);
  return wide ? upload(array.values<double>(), device) : upload(array.values<float>(), device);
} catch (const OutOfMemory&) {
  array.refuse("does not fit the memory that is free on " + device->name() + ".");
}

CompiledMap::CompiledMap(MapPlan plan, std::vector<BlockPtr> arrays, Device& device,
                         const jit::Compile& compile)
    : plan_{std::move(plan)}, tiling_{Tiling::of(plan_)}, arrays_{std::move(arrays)} {
  std::ranges::transform(arrays_, std::begin(arguments_.arrays),
                         [](const BlockPtr& block) { return block ? block->data() : nullptr; });
  if (plan_.stencil) stencil_tiling_ = StencilTiling::of(plan_.program, *plan_.stencil);
  if (device.backend() == Backend::kCuda) {
    const jit::Binary binary = compile(map_source(plan_, device.identity().architecture));
    // Unlike a user's kernel, it has no variables that the next pipeline could find changed.
    const std::string key = "module on " + std::to_string(device.identity().index) + binary.image;
    module_ = Cache::shared().lend<Module>(key, [&] {
      return Cache::Item{device.load(binary.image, binary.entries, 0), 2 * binary.image.size()};
    });
  }
}

// What depends on params alone is computed here, once, rather than by every thread.
void CompiledMap::set_params(std::span<const double> params) {
  uniform_ = std::make_shared<const std::vector<double>>(plan_.program.evaluate(params));
  for (std::uint64_t* slot = std::begin(arguments_.uniforms);
       const auto at : plan_.program.uniforms()) {
    const double value = (*uniform_)[at];
    plan_.program.code()[at].wide ? store(slot, value) : store(slot, static_cast<float>(value));
    ++slot;
  }
}

void CompiledMap::launch(Stream& stream, const Region& region) {
  if (region.rows == 0 || region.columns == 0) return;
  stream.launch(
      {.cuda = [&](CUstream_st* handle) { return launch_cuda(handle, region); },
       .host = [this, region,
                uniform = uniform_] { interpret(plan_, region, arguments_.arrays, *uniform); }});
}

void CompiledMap::launch(Stream& stream, const Neighbourhood& items) {
  if (items.count == 0 || !plan_.stencil) return;
  const auto blocks =
      static_cast<unsigned>(parts_of(stencil_tiling_.threads_for(items.count), kMapThreads));
  arguments_.neighbourhood = items;
  void* argument = &arguments_;
  stream.launch({.cuda =
                     [&](CUstream_st* handle) {
                       return module_->launch(handle, 0, {{blocks, 1, 1}, kMapThreads}, &argument);
                     },
                 .host =
                     [this, &stencil = *plan_.stencil, items, uniform = uniform_] {
                       interpret(plan_, stencil, items, arguments_.arrays, *uniform);
                     }});
}

bool CompiledMap::is_aligned(const Region& region, std::size_t lanes) const {
  const auto fits = [&](const Strided& samples) {
    return reinterpret_cast<std::uintptr_t>(samples.data) % (lanes * samples.step) == 0;
  };
  return fits(region.out) &&
         std::ranges::all_of(region.in | std::views::take(plan_.inputs.size()), fits);
}

int CompiledMap::launch_cuda(CUstream_st* stream, Region region) {
  void* argument = &arguments_;
  if (tiling_ && region.columns >= tiling_->lanes && is_aligned(region, tiling_->lanes)) {
    const auto [lanes, period, lines, unroll] = *tiling_;
    const std::size_t body = region.columns / lanes * lanes;
    const std::size_t blocks =
        parts_of(period / lanes, kMapThreads) * parts_of(body, period * lines);
    arguments_.region = region;
    arguments_.region.columns = body;
    const int status =
        module_->launch(stream, 1, {{static_cast<unsigned>(blocks), 1, 1}, kMapThreads}, &argument);
    if (status != 0 || body == region.columns) return status;

    for (Strided& input : std::span{region.in, plan_.inputs.size()}) input.data = input.at(0, body);
    region.out.data = region.out.at(0, body);
    region.first += body;
    region.columns -= body;
  }
  arguments_.region = region;
  const auto columns =
      static_cast<unsigned>(std::min(parts_of(region.columns, kMapThreads), kMostBlocks));
  const auto rows = static_cast<unsigned>(std::min(region.rows, kMostRowBlocks));
  return module_->launch(stream, 0, {{columns, rows, 1}, kMapThreads}, &argument);
}

}  // namespace cudachunk::kernels
