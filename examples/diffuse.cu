// One step of heat diffusion, as a stencil of seven points. No heat leaves through the faces.
//
// In one volume that streams plane by plane, it asks for a plane on either side of its chunk:
//   cudaupload dims=64,64 ! cudachunkkernel location=diffuse.cu entry=diffuse params="rate=0.125"
//   history=1 lookahead=1
// Without those two, each item is a volume of its own, as with dims=64,64,64.

__global__ void diffuse(const In* in, Out* out, Chunk chunk, Params params) {
  for (long long n = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x;
       n < chunk.samples; n += gridDim.x * static_cast<long long>(blockDim.x)) {
    // Tensors are dense, so sample n lies at n.
    const float here = in[n];
    float inflow = 0;
    const long long item = n / chunk.in.item;
    if (chunk.history > 0 && item + chunk.before > 0) inflow += in[n - chunk.in.item] - here;
    if (chunk.lookahead > 0 && item + 1 < chunk.items + chunk.after)
      inflow += in[n + chunk.in.item] - here;
    for (int axis = 0; axis < chunk.rank; ++axis) {
      const long long step = chunk.in.axis[axis];
      const long long at = n / step % chunk.shape[axis];
      if (at > 0) inflow += in[n - step] - here;
      if (at < chunk.shape[axis] - 1) inflow += in[n + step] - here;
    }
    out[n] = convert<Out>(here + static_cast<float>(params.rate) * inflow);
  }
}
