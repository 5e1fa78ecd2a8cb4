// The little of the standard library that our shared headers use. NVRTC has none of its own.
#pragma once

#ifdef __CUDACC_RTC__
namespace std {
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using size_t = unsigned long;
using ::isnan;
using ::memcpy;
using ::rint;
}  // namespace std
#else
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#endif

#ifdef __CUDACC__
#define CUDACHUNK_SHARED __host__ __device__
#else
#define CUDACHUNK_SHARED
#endif

#ifdef __CUDA_ARCH__
#define CUDACHUNK_UNROLL _Pragma("unroll")
#define CUDACHUNK_ROLLED _Pragma("unroll 1")
#else
#define CUDACHUNK_ROLLED
#define CUDACHUNK_UNROLL
#endif
