/* The CUDA side of cudainvert. A function that fails returns CUDA's text, and else NULL. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;

const char* invert_open(int device, struct CUstream_st** stream);
const char* invert_launch(int device, struct CUstream_st* stream, void* bytes, size_t size);
void invert_close(struct CUstream_st* stream);

#ifdef __cplusplus
}
#endif
