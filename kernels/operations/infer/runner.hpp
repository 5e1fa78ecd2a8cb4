#pragma once

#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/infer/conversion.hpp"
#include "kernels/operations/infer/model.hpp"
#include "kernels/runtime/cuda/graph.hpp"

namespace cudachunk::kernels::onnx {

struct RunnerOptions {
  bool uses_graph = true;
  std::map<std::string, std::string> cuda_options;
};

/// A model on one stream, for one number of rows. With another, ONNX Runtime would choose its
/// kernels anew, which takes far longer than a run. Its work must have ended before it goes.
class Runner : Immovable {
 public:
  Runner(const Model& model, const Shapes& shapes, std::size_t rows, const RunnerOptions& options,
         const std::shared_ptr<Device>& device, Stream& stream);
  ~Runner();

  [[nodiscard]] std::size_t rows() const noexcept { return input_.shape.front(); }

  /// Runs the model on the samples of `input`, which are up to rows() whole rows, and puts as many
  /// of each output at its address. `input` needs no destination.
  void enqueue(Stream& stream, Conversion input, std::span<std::uint8_t* const> outputs);

 private:
  void run(Stream& stream, const Binding& input, std::span<const Binding> outputs) const;
  void capture(Stream& stream);

  CUctx_st* context_;  // Null on the host.
  std::unique_ptr<Session> session_;
  // The bindings to memory of our own: for rows that must be gathered, padded or trimmed, and for
  // the graph, which keeps its addresses.
  std::vector<Workspace> spaces_;
  Binding input_;
  std::vector<Binding> outputs_;
  Replay replay_;
};

}  // namespace cudachunk::kernels::onnx
