#include <cstddef>
#include <cstdint>

namespace cudachunk::bench {
namespace {

__global__ void doubled(const float4* in, float4* out, std::size_t count) {
  const std::size_t i = blockIdx.x * std::size_t{blockDim.x} + threadIdx.x;
  if (i >= count) return;
  const float4 v = in[i];
  out[i] = {v.x * 2, v.y * 2, v.z * 2, v.w * 2};
}

}  // namespace

int launch_doubling(const std::uint8_t* in, std::uint8_t* out, std::size_t bytes,
                    cudaStream_t stream) {
  const std::size_t count = bytes / sizeof(float4);
  doubled<<<static_cast<unsigned>((count + 255) / 256), 256, 0, stream>>>(
      reinterpret_cast<const float4*>(in), reinterpret_cast<float4*>(out), count);
  return cudaGetLastError();
}

}  // namespace cudachunk::bench
