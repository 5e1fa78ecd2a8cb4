// libFuzzer target: any file is refused with a reason, or gives as many values as its shape says.

#include <cstdlib>

#include "kernels/formats/npy/array.hpp"
#include "kernels/user_error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  const cudachunk::npy::Array array{std::string{data, data + size}};
  std::size_t count = array.is_complex() ? 2 : 1;
  for (const std::size_t extent : array.shape()) count *= extent;
  if (array.values<float>().size() != count || array.values<double>().size() != count) std::abort();
  return 0;
} catch (const cudachunk::UserError&) {
  return 0;
}
