#pragma once

#include "kernels/operations/infer/runner.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

struct InferOptions {
  std::string library;  ///< The file of ONNX Runtime.
  std::string model;
  /// Of the plan's output and then of its further ones. An empty one is the model's first.
  std::vector<std::string> outputs;
  std::size_t batch = 0;  ///< Rows in each run; 0 leaves it to the model, and then to the chunks.
  std::function<bool()> is_live;
  onnx::RunnerOptions running;
};

/// Runs an ONNX model, whose first axis is the stream's.
[[nodiscard]] std::unique_ptr<Operation> make_infer(InferOptions options);

}  // namespace cudachunk::kernels
