#include "kernels/tensor/normalise.hpp"

#include "config.hpp"

namespace cudachunk::kernels {

void load_normalise([[maybe_unused]] Stream& stream, [[maybe_unused]] const Normalisation& job) {
  if constexpr (CUDACHUNK_HAVE_CUDA) {
    stream.launch({.cuda = [&](CUstream_st*) { return cuda::load_normalise(job); }});
  }
}

void normalise(Stream& stream, const Normalisation& job) {
  Kernel kernel{.host = [job] {
    with_word(job.output, [&]<class Word>(Word) {
      for (std::size_t row = 0; row < job.height; ++row) {
        for (std::size_t column = 0; column < job.width; ++column)
          normalise_pixel<Word>(job, row, column);
      }
    });
  }};
  if constexpr (CUDACHUNK_HAVE_CUDA) {
    kernel.cuda = [&](CUstream_st* handle) { return cuda::normalise(handle, job); };
  }
  stream.launch(std::move(kernel));
}

}  // namespace cudachunk::kernels
