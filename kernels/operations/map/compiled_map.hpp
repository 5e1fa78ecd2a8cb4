#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/formats/npy/array.hpp"
#include "kernels/jit/compiler.hpp"
#include "kernels/operations/map/plan.hpp"
#include "kernels/runtime/block_pool.hpp"

namespace cudachunk::kernels {

/// An array on the device, as floats or as doubles. The copy has ended on return.
[[nodiscard]] BlockPtr upload(const npy::Array& array, bool wide,
                              const std::shared_ptr<Device>& device);

/// An expression that is ready to run on one device. It must outlive the work that it launched.
class CompiledMap : Immovable {
 public:
  /// `arrays` follow the plan's, in the program's precision; unused ones may be null.
  /// The host back end compiles nothing.
  CompiledMap(MapPlan plan, std::vector<BlockPtr> arrays, Device& device,
              const jit::Compile& compile);

  /// The values for the launches from now on, in the order of the program's scope.
  void set_params(std::span<const double> params);

  void launch(Stream& stream, const Region& region);
  /// Instead, if the plan has a Stencil.
  void launch(Stream& stream, const Neighbourhood& items);

 private:
  [[nodiscard]] bool is_aligned(const Region& region, std::size_t lanes) const;
  int launch_cuda(CUstream_st* stream, Region region);

  MapPlan plan_;
  std::optional<Tiling> tiling_;
  StencilTiling stencil_tiling_;
  std::vector<BlockPtr> arrays_;
  std::shared_ptr<Module> module_;
  std::shared_ptr<const std::vector<double>> uniform_;  // Host launches in flight keep theirs.
  MapArguments arguments_{};
};

}  // namespace cudachunk::kernels
