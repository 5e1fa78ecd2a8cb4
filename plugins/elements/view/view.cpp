#include <algorithm>

#include "kernels/operations/view/view.hpp"
#include "plugins/elements/view/index.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/number_lists.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

std::optional<std::vector<std::int64_t>> parse_reshape(const std::string& text) {
  auto dims = parse_integers("reshape", text, "1024,2,-1");
  if (!dims) return dims;
  const auto is_wrong = [](std::int64_t dim) { return dim < -1 || dim == 0 || dim > G_MAXINT; };
  if (std::ranges::any_of(*dims, is_wrong) || std::ranges::count(*dims, -1) > 1) {
    throw SettingsError{"reshape=\"" + text +
                        "\" is not the shape of one item. Write numbers from 1 to 2147483647, of "
                        "which one may be -1."};
  }
  TensorFormat known{.type = SampleType::kUint8};
  for (const std::int64_t dim : *dims) known.item_dims.push_back(static_cast<int>(std::abs(dim)));
  static_cast<void>(known.item_bytes());
  return dims;
}

struct ViewSettings : ArrayCaps {
  using Self = ViewSettings;
  static constexpr ElementInfo kInfo{
      "GstCudaChunkView", "CUDA chunk view", "Filter/Converter/Hardware",
      "Slices, transposes and reshapes a stream, as NumPy does an array, on the GPU"};

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    return {{"index", &Self::index, kAtStart,
             "NumPy's basic indexing of the whole stream, time first, as ::10,100:200,::-1. It "
             "takes slices, whole numbers, ... and None"},
            {"transpose", &Self::transpose, kAtStart,
             "After index: the new order of an item's axes, which count from 1, as 2,1"},
            {"reshape", &Self::reshape, kAtStart,
             "After transpose: the dims of an item, as 1024,2,-1, where -1 keeps its size. Another "
             "size regroups the stream, and () makes it single samples"}};
  }

  [[nodiscard]] bool slices_time() const { return !index.empty(); }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    return kernels::make_view(
        {parse_index(now.index),
         parse_integers("transpose", now.transpose, "2,1").value_or(std::vector<std::int64_t>{}),
         parse_reshape(now.reshape)});
  }

  std::string index;
  std::string transpose;
  std::string reshape;
};

}  // namespace

extern GType view_type() { return element_type<ComputeElement<ViewSettings>>(); }

}  // namespace cudachunk
