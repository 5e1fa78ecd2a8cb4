#include "kernels/operations/infer/model.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "kernels/user_error.hpp"

namespace cudachunk::kernels::onnx {
namespace {

std::string names_of(const std::vector<Port>& ports) {
  std::string names;
  for (const Port& port : ports) names += (names.empty() ? "" : ", ") + port.name;
  return names;
}

// A launch line has only such characters in the name of a pad.
std::string as_word(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

bool fits(std::span<const std::size_t> shape, std::span<const std::int64_t> dims) {
  return std::ranges::equal(shape, dims, [](std::size_t length, std::int64_t dim) {
    return dim < 0 || std::cmp_equal(length, dim);
  });
}

template <class Lengths>
Lengths without_ones(Lengths lengths) {
  std::erase(lengths, 1);
  return lengths;
}

Shape with_first(std::size_t length, Shape shape) {
  shape.insert(shape.begin(), length);
  return shape;
}

}  // namespace

Model::Model(const Api& api, std::string path, std::span<const std::string> outputs)
    : api_{api}, path_{std::move(path)} {
  const Session session{api_, path_, {.inspects = true}};
  const std::vector<Port> inputs = session.inputs();
  if (inputs.size() != 1) {
    throw UserError{title() + " has " + std::to_string(inputs.size()) + " inputs (" +
                    names_of(inputs) + "), but a stream feeds one. Export it with just that."};
  }
  const auto checked = [&](const Port& port) {
    if (port.type) return port;
    throw UserError{title() + " has \"" + port.name + "\", which is no tensor of real numbers."};
  };
  input_ = checked(inputs.front());
  const std::vector<Port> all = session.outputs();
  for (const std::string& name : outputs) {
    auto found = name.empty() ? all.begin() : std::ranges::find(all, name, &Port::name);
    if (found == all.end())
      found = std::ranges::find(all, name, [](const Port& port) { return as_word(port.name); });
    if (found == all.end())
      throw UserError{title() + " has no output \"" + name + "\", only " + names_of(all) + "."};
    if (std::ranges::count(outputs_, found->name, &Port::name) != 0) {
      throw UserError{"The output \"" + found->name +
                      "\" is asked for twice. The pad src gives the one that the property output "
                      "names, else the first."};
    }
    outputs_.push_back(checked(*found));
  }
}

std::size_t Model::fixed_rows() const {
  return input_.dims.empty() ? 0 : std::max<std::int64_t>(input_.dims.front(), 0);
}

Shapes Model::input_shapes(const Layout& item) const {
  const Shape& shape = item.shape;
  if (input_.dims.empty()) return {shape};
  const std::vector<std::int64_t> row{input_.dims.begin() + 1, input_.dims.end()};
  if (fits(shape, row)) return {shape};
  if (!shape.empty() && fits(std::span{shape}.subspan(1), row))
    return {{shape.begin() + 1, shape.end()}, shape.front()};
  if (std::ranges::none_of(row, [](std::int64_t dim) { return dim < 0; }) &&
      fits(without_ones(shape), without_ones(row)))
    return {{row.begin(), row.end()}};

  std::string given = "(batch";
  for (const std::size_t length : shape) given += ", " + std::to_string(length);
  throw InputError{title() + " takes \"" + input_.name + "\" with the shape " +
                   input_.shape_text() + ", but the stream has " + given +
                   (shape.empty() ? ",). " : "). ") +
                   (row.size() >= 3 ? "Check the batches' size, layout and channels, or reorder "
                                      "their axes with cudachunkview transpose."
                                    : "Check dims on cudaupload, or reshape with cudachunkview.")};
}

// Where the model does not declare them, a run on zeros shows them.
std::vector<Shape> Model::output_shapes(const Shape& input) const {
  std::vector<Shape> declared;
  for (const Port& port : outputs_) {
    Shape& shape = declared.emplace_back();
    for (std::size_t axis = 0; axis < port.dims.size(); ++axis) {
      const std::string& name = port.dim_names[axis];
      const auto same = std::ranges::find(input_.dim_names, name);
      if (port.dims[axis] >= 0) {
        shape.push_back(port.dims[axis]);
      } else if (axis == 0 && !name.empty() && same == input_.dim_names.begin() &&
                 same != input_.dim_names.end()) {
        shape.push_back(input.front());
      }
    }
    if (shape.empty() || shape.size() != port.dims.size()) {
      Binding zeros{&input_, input};
      std::vector<std::uint8_t> bytes(zeros.bytes());
      zeros.data = bytes.data();
      return Session{api_, path_, {.inspects = true}}.try_out(zeros, outputs_);
    }
  }
  return declared;
}

Shapes Model::shapes_for(const Layout& item) const {
  if (item.is_complex()) {
    throw InputError{title() + " takes real numbers, but the stream has a " + item.name +
                     ". Put cudachunkmap before it, as with expr=abs(x)."};
  }
  Shapes shapes = input_shapes(item);
  const std::size_t rows = fixed_rows() != 0 ? fixed_rows() : 2;
  const Shape input = with_first(rows, shapes.row);
  for (const Shape& shape : output_shapes(input)) {
    const bool has_batch_axis = !shape.empty() && shape.front() == rows;
    if ((!has_batch_axis && rows != 1) || product_of(shape) == 0) {
      throw UserError{title() + " gives \"" + outputs_[shapes.outputs.size()].name +
                      "\" with the shape " + to_string(shape) + " for an input of " +
                      to_string(input) +
                      ". Its first axis must be the batch, and its size must not depend on the "
                      "data: export it without such a last step, or choose another output."};
    }
    shapes.outputs.push_back(
        {{shape.begin() + (has_batch_axis ? 1 : 0), shape.end()}, has_batch_axis});
  }
  return shapes;
}

}  // namespace cudachunk::kernels::onnx
