// The binary interface of DLPack 1.0. Distributions ship a header from before its versioned form.
#pragma once

#include <cstdint>

namespace cudachunk::dlpack {

inline constexpr std::int32_t kCpu = 1;
inline constexpr std::int32_t kCuda = 2;
inline constexpr std::int32_t kCudaHost = 3;
inline constexpr std::int32_t kCudaManaged = 13;

inline constexpr std::uint64_t kReadOnly = 1;
inline constexpr std::uint64_t kCopied = 2;

enum class Code : std::uint8_t {
  kInt = 0,
  kUint = 1,
  kFloat = 2,
  kBfloat = 4,
  kComplex = 5,
  kBool = 6
};

struct Type {
  bool operator==(const Type&) const = default;

  Code code;
  std::uint8_t bits;
  std::uint16_t lanes = 1;
};

struct Tensor {
  void* data;
  std::int32_t device_type;
  std::int32_t device_id;
  std::int32_t ndim;
  Type type;
  std::int64_t* shape;
  std::int64_t* strides;  ///< In samples; null for row-major order without gaps.
  std::uint64_t byte_offset;
};

struct Managed {
  static constexpr const char* kCapsule = "dltensor";

  Tensor tensor;
  void* context;
  void (*deleter)(Managed*);
};

struct ManagedVersioned {
  static constexpr const char* kCapsule = "dltensor_versioned";

  std::uint32_t major = 1;
  std::uint32_t minor = 0;
  void* context;
  void (*deleter)(ManagedVersioned*);
  std::uint64_t flags;
  Tensor tensor;
};

}  // namespace cudachunk::dlpack
