#include "kernels/operations/scale/launch.hpp"

#include "config.hpp"
#include "kernels/operations/scale/arithmetic.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk::kernels {
namespace {

void scale_on_host(const Samples& samples, double factor) {
  with_scale_function(samples.type, factor, [samples]<class Function>(Function function) {
    const std::size_t count = samples.bytes / sizeof(typename Function::Value);
    for (std::size_t i = 0; i < count; ++i) scale_value(samples, i, function);
  });
}

void scale_on_host(const Cells& cells, double factor) {
  for (std::size_t row = 0; row < cells.rows; ++row) {
    for (std::size_t column = 0; column < cells.per_row; ++column) {
      scale_cell(cells, row, column, factor);
    }
  }
}

template <class Data>
void launch(Stream& stream, const Data& data, const ScaleOptions& options) {
  Kernel kernel{.host = [data, options] { scale_on_host(data, options.factor); }};
  if constexpr (CUDACHUNK_HAVE_CUDA) {
    kernel.cuda = [&](CUstream_st* handle) { return cuda::scale(handle, data, options); };
  }
  stream.launch(std::move(kernel));
}

}  // namespace

void load_scale([[maybe_unused]] Stream& stream) {
  if constexpr (CUDACHUNK_HAVE_CUDA) {
    stream.launch({.cuda = [](CUstream_st*) { return cuda::load_scale(); }});
  }
}

void scale(Stream& stream, const Samples& samples, const ScaleOptions& options) {
  if (samples.bytes != 0) launch(stream, samples, options);
}

void scale(Stream& stream, const Cells& cells, const ScaleOptions& options) {
  if (cells.rows != 0 && cells.per_row != 0) launch(stream, cells, options);
}

}  // namespace cudachunk::kernels
