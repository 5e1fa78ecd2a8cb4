#include "kernels/formats/store/dataset.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace cudachunk::store {
namespace {

// The largest come first, since detectors keep hundreds of small ones beside their data.
std::string list_of(std::vector<Listed> arrays) {
  constexpr std::size_t kMostListed = 30;
  if (arrays.empty()) return "It holds no array of numbers.";
  std::ranges::sort(arrays, [](const Listed& a, const Listed& b) {
    return std::pair{product_of(b.shape), a.name} < std::pair{product_of(a.shape), b.name};
  });
  std::string text = "Set dataset to one of: ";
  for (const Listed& array : std::span{arrays}.first(std::min(arrays.size(), kMostListed)))
    text += (&array == arrays.data() ? "" : ", ") + array.name + ' ' +
            (array.problem.empty() ? to_string(array.shape) : "(which " + array.problem + ")");
  if (arrays.size() > kMostListed)
    text += ", and " + std::to_string(arrays.size() - kMostListed) + " that are no larger";
  return text + '.';
}

// With all the digits that it takes to be read back.
std::string exactly(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

}  // namespace

Dataset Dataset::of(const ArrayPtr& array) {
  const Grid& grid = array->grid();
  return {array->description().type.type,
          grid.shape(),
          {{grid.shape().front() * grid.item_bytes(), 0, [array] { return array; }}}};
}

std::uint64_t Dataset::item_bytes() const {
  return product_of(std::span{shape}.subspan(1)) * info(type).bytes;
}

void Dataset::fail_from(std::uint64_t item, const std::string& text) {
  item = std::min(item, shape.front());
  std::uint64_t left = item * item_bytes();
  for (Part& part : parts) left -= part.size = std::min(part.size, left);
  shape.front() = std::max(shape.front(), item + 1);
  parts.push_back(
      {(shape.front() - item) * item_bytes(), 0, [text]() -> ArrayPtr { throw InputError{text}; }});
}

std::string only_array(std::vector<Listed> arrays) {
  const auto is_scalar = [](const Listed& array) {
    return array.problem.empty() && array.shape.empty();
  };
  if (!std::ranges::all_of(arrays, is_scalar)) std::erase_if(arrays, is_scalar);
  if (arrays.size() == 1) return arrays.front().name;
  if (arrays.empty()) throw InputError{"holds no array of numbers."};
  const std::string count = std::to_string(arrays.size());
  throw InputError{"holds " + count + " arrays. " + list_of(std::move(arrays))};
}

void refuse_dataset(const std::string& dataset, const std::string& cause,
                    std::vector<Listed> arrays) {
  throw InputError{"has no array \"" + dataset + '"' + (cause.empty() ? "" : " (" + cause + ')') +
                   ". " + list_of(std::move(arrays))};
}

void Dataset::set_scaling(std::optional<double> factor, std::optional<double> offset) {
  if (factor.value_or(1) != 1 || offset.value_or(0) != 0)
    scaling = "x * " + exactly(factor.value_or(1)) + " + " + exactly(offset.value_or(0));
}

}  // namespace cudachunk::store
