// A box blur of video, as a 2D stencil:
//   cudachunkkernel location=blur.cu entry=blur params="radius=2"
// Each plane comes as rows, columns and channels.

__global__ void blur(const In* in, Out* out, Chunk chunk, Params params) {
  const long long rows = chunk.shape[0], columns = chunk.shape[1], channels = chunk.shape[2];
  const long long radius = max(0LL, static_cast<long long>(params.radius));

  // This loop suits any grid.
  for (long long n = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x;
       n < chunk.samples; n += gridDim.x * static_cast<long long>(blockDim.x)) {
    const long long c = n % channels, x = n / channels % columns, y = n / channels / columns;
    float sum = 0;
    int count = 0;
    for (long long v = max(y - radius, 0LL); v <= min(y + radius, rows - 1); ++v) {
      for (long long u = max(x - radius, 0LL); u <= min(x + radius, columns - 1); ++u) {
        sum += in[v * chunk.in.axis[0] + u * chunk.in.axis[1] + c];
        ++count;
      }
    }
    out[y * chunk.out.axis[0] + x * chunk.out.axis[1] + c] = convert<Out>(sum / count);
  }
}
