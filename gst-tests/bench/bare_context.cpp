// The least that any CUDA program does: it makes a context, and exits.

#include <cuda_runtime_api.h>

int main() { return cudaFree(nullptr) == cudaSuccess ? 0 : 1; }
