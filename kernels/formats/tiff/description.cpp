#include "kernels/formats/tiff/description.hpp"

#include <algorithm>
#include <charconv>

#include "kernels/formats/store/grid.hpp"

namespace cudachunk::store::tiff {
namespace {

// The numbers after `key`, parted by a comma and a space.
Shape numbers_after(std::string_view text, std::string_view key) {
  Shape numbers;
  const std::size_t at = text.find(key);
  if (at == std::string_view::npos) return numbers;
  for (text.remove_prefix(at + key.size());; text.remove_prefix(2)) {
    std::size_t number = 0;
    text = {std::from_chars(text.begin(), text.end(), number).ptr, text.end()};
    numbers.push_back(std::max<std::size_t>(number, 1));
    if (!text.starts_with(", ")) return numbers;
  }
}

// Outermost first, though the description has the innermost first.
std::string order_in(std::string_view description) {
  constexpr std::string_view kKey = "\norder=";
  const std::size_t at = description.find(kKey);
  std::string_view stated =
      description.substr(at == std::string_view::npos ? description.size() : at + kKey.size());
  if (stated.starts_with("xy")) stated.remove_prefix(2);
  stated = stated.substr(0, 3);
  const std::string usual = "tzc";
  return std::ranges::is_permutation(stated, usual) ? std::string{stated.rbegin(), stated.rend()}
                                                    : usual;
}

}  // namespace

Shape stated_axes(std::string_view description, std::size_t page_samples) {
  if (description.starts_with("ImageJ=") || description.starts_with("SCIFIO=")) {
    Shape axes;
    for (const char letter : order_in(description)) {
      const char* key = letter == 'z' ? "\nslices=" : "\nchannels=";
      if (letter == 't') key = "\nframes=";
      if (const Shape count = numbers_after(description, key); product_of(count) > 1)
        axes.push_back(count.front());
    }
    // Where the two differ, as when the channels are the colours of a page, ImageJ goes by
    // `images`.
    const Shape images = numbers_after(description, "\nimages=");
    if (!axes.empty() && (images.empty() || checked_bytes(axes, 1) == images.front())) return axes;
    return images.empty() ? images : Shape{images.front()};
  }
  const Shape shape = numbers_after(description, R"("shape": [)");
  if (shape.empty() || description.find(R"("truncated": true)") == std::string_view::npos)
    return {};
  return {std::max<std::size_t>(checked_bytes(shape, 1) / page_samples, 1)};
}

}  // namespace cudachunk::store::tiff
