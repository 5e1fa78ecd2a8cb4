#pragma once

#include <map>
#include <set>
#include <span>

#include "kernels/layout.hpp"
#include "kernels/operations/infer/onnx_runtime.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk::kernels::onnx {

/// An input or an output of a model.
struct Port {
  /// As "(batch, 3, 224, 224)".
  [[nodiscard]] std::string shape_text() const;

  std::string name;
  int element = 0;                 ///< ONNX's number for its type.
  std::optional<SampleType> type;  ///< Empty unless it is a tensor of real numbers.
  std::vector<std::int64_t> dims;  ///< Negative where free; empty too if the model does not tell.
  std::vector<std::string> dim_names;
};

/// A port's values in one run.
struct Binding {
  [[nodiscard]] std::size_t bytes() const;

  const Port* port;
  Shape shape;
  std::uint8_t* data = nullptr;
};

struct SessionOptions {
  /// Only the model's shapes are wanted, so it is not worth optimising.
  bool inspects = false;
  std::map<std::string, std::int64_t> fixed_dims;
  CUstream_st* stream = nullptr;  ///< Null for the CPU.
  int gpu = 0;
  std::map<std::string, std::string> cuda_options;
};

/// A loaded model. Every member throws UserError, which names it. For a GPU, its context must be
/// current in each.
class Session : Immovable {
 public:
  Session(const Api& api, std::string path, const SessionOptions& options);

  [[nodiscard]] std::vector<Port> inputs() const;
  [[nodiscard]] std::vector<Port> outputs() const;
  /// The kinds of operator that the GPU leaves to the CPU.
  [[nodiscard]] const std::set<std::string>& cpu_operators() const { return cpu_operators_; }

  /// Whether the CPU takes the input, gives an output or runs such an operator. ONNX Runtime then
  /// copies past the stream, so the stream must be idle before each run.
  [[nodiscard]] bool uses_cpu() const noexcept { return uses_cpu_; }

  /// Unless it uses the CPU, it only enqueues the work.
  void run(const Binding& input, std::span<const Binding> outputs) const;
  /// Runs, to see what shapes these outputs have.
  [[nodiscard]] std::vector<Shape> try_out(const Binding& input,
                                           std::span<const Port> outputs) const;

 private:
  void add_gpu(Handle to, const SessionOptions& options) const;
  [[nodiscard]] bool has_port_on_cpu(decltype(Api::input_count) count,
                                     decltype(Api::input_memories) memories) const;
  [[nodiscard]] Port port_of(const Object& type) const;
  [[nodiscard]] std::vector<Port> ports(decltype(Api::input_count) count,
                                        decltype(Api::input_name) name,
                                        decltype(Api::input_type) type) const;
  [[nodiscard]] std::vector<Object> call(const Binding& input,
                                         std::span<const Binding> outputs) const;

  const Api& api_;
  std::string path_;
  std::set<std::string> cpu_operators_;  // The session's logger adds to it while loading.
  bool uses_cpu_ = true;
  Object memory_;
  Object run_options_;
  Object session_;
};

}  // namespace cudachunk::kernels::onnx
