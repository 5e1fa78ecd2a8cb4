// One step of heat diffusion in each volume, as a 3D stencil of seven points:
//   cudaupload dims=64,64,64 ! cudachunkkernel location=diffuse.cu entry=diffuse
//   params="rate=0.125"
// No heat leaves through a volume's faces. A chunk may hold several volumes.

__global__ void diffuse(const In* in, Out* out, Chunk chunk, Params params) {
  for (long long n = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x;
       n < chunk.samples; n += gridDim.x * static_cast<long long>(blockDim.x)) {
    // Tensors are dense, so sample n lies at n.
    const float here = in[n];
    float inflow = 0;
    for (int axis = 0; axis < chunk.rank; ++axis) {
      const long long step = chunk.in.axis[axis];
      const long long at = n / step % chunk.shape[axis];
      if (at > 0) inflow += in[n - step] - here;
      if (at < chunk.shape[axis] - 1) inflow += in[n + step] - here;
    }
    out[n] = convert<Out>(here + static_cast<float>(params.rate) * inflow);
  }
}
