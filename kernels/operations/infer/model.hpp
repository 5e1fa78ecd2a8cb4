#pragma once

#include "kernels/operations/infer/session.hpp"

namespace cudachunk::kernels::onnx {

/// How a stream's items go through a model. A row is one step along the model's first axis.
struct Shapes {
  struct Output {
    Shape row;
    bool has_batch_axis = true;  ///< A model for single rows may leave it out.
  };

  Shape row;                     ///< Of the input.
  std::size_t rows_in_item = 0;  ///< 0 if an item is a row, and has no axis that counts them.
  std::vector<Output> outputs;
};

/// What is known of a model before it is loaded for a device. That takes a session on the CPU,
/// because caps are needed before the first buffer shows the device.
class Model {
 public:
  /// `outputs` are names; an empty one stands for the model's first.
  /// @throws UserError, as do the other members.
  Model(const Api& api, std::string path, std::span<const std::string> outputs);

  [[nodiscard]] const Api& api() const noexcept { return api_; }
  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] const Port& input() const noexcept { return input_; }
  [[nodiscard]] const std::vector<Port>& outputs() const noexcept { return outputs_; }
  /// The rows that it takes at a time; 0 if any number will do.
  [[nodiscard]] std::size_t fixed_rows() const;

  [[nodiscard]] Shapes shapes_for(const Layout& item) const;

 private:
  [[nodiscard]] Shapes input_shapes(const Layout& item) const;
  [[nodiscard]] std::vector<Shape> output_shapes(const Shape& input) const;
  [[nodiscard]] std::string title() const { return "The model \"" + path_ + '"'; }

  const Api& api_;
  std::string path_;
  Port input_;
  std::vector<Port> outputs_;
};

}  // namespace cudachunk::kernels::onnx
