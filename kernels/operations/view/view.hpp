#pragma once

#include "kernels/operations/operation.hpp"
#include "kernels/operations/view/selection.hpp"

namespace cudachunk::kernels {

/// They apply in this order.
struct ViewOptions {
  std::vector<Subscript> index;
  std::vector<std::int64_t> transpose;
  std::optional<std::vector<std::int64_t>> reshape;  ///< Positive, but for at most one -1.
};

/// Audio and video stay so if their axes keep their meaning.
[[nodiscard]] std::unique_ptr<Operation> make_view(ViewOptions options);

}  // namespace cudachunk::kernels
