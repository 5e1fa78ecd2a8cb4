#include "plugins/api/dlpack.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "plugins/api/outside.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk::dlpack {
namespace {

// Of one part, for integer I/Q.
Type type_of(SampleType type) {
  const Encoding encoding = encoding_of(type);
  const auto bits = static_cast<std::uint8_t>(8 * encoding.bytes);
  if (encoding.parts == 2 && !encoding.is_integer())
    return {Code::kComplex, static_cast<std::uint8_t>(2 * bits)};
  switch (encoding.kind) {
    case Encoding::Kind::kUnsigned:
      return {Code::kUint, bits};
    case Encoding::Kind::kSigned:
      return {Code::kInt, bits};
    case Encoding::Kind::kBfloat:
      return {Code::kBfloat, bits};
    default:
      return {Code::kFloat, bits};
  }
}

SampleType sample_type_of(Type type) {
  if (type == Type{Code::kBool, 8}) return SampleType::kUint8;
  for (const SampleInfo& known : kSampleTypes) {
    if (type_of(known.type) == type) return known.type;
  }
  throw FormatError{"The tensor's type (DLPack code " +
                    std::to_string(static_cast<int>(type.code)) + ", " +
                    std::to_string(type.bits * type.lanes) +
                    " bits) is no sample type. Convert it to an integer type, to a float type of "
                    "16 to 64 bits, or to complex64 or complex128."};
}

// One for each GPU that a tensor has named. They are never destroyed: the exit is too late for
// CUDA.
struct ConsumerStreams {
  static ConsumerStreams& get() {
    static auto& streams = *new ConsumerStreams;
    return streams;
  }

  FencedStream& of(int gpu) {
    auto found = by_gpu.find(gpu);
    if (found == by_gpu.end()) {
      found = by_gpu.emplace(gpu, std::make_unique<FencedStream>(open_cuda_device(gpu), "dlpack"))
                  .first;
    }
    return *found->second;
  }

  std::mutex mutex;
  std::map<int, std::unique_ptr<FencedStream>> by_gpu;
};

// Managed memory is said to be on device 0, whichever GPU it serves. Its producer may have ordered
// its work before any of the streams, so the right one waits for them all.
int gpu_of_managed(const Tensor& tensor) {
  ConsumerStreams& streams = ConsumerStreams::get();
  const std::scoped_lock lock{streams.mutex};
  const int holder = streams.by_gpu.empty() ? -1 : gpu_holding(tensor.data);
  if (holder < 0) return tensor.device_id;
  FencedStream& own = streams.of(holder);
  for (const auto& [gpu, other] : streams.by_gpu) {
    if (gpu != holder) own.wait(other->mark());
  }
  return holder;
}

template <class Kind>
struct Lent {
  Kind managed{};
  std::unique_ptr<Loan> loan;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
};

}  // namespace

template <class Kind>
Kind* lend(std::unique_ptr<Loan> loan, [[maybe_unused]] bool copied) {
  const Layout& array = loan->description();
  const Type type = type_of(loan->type());
  const std::int64_t bytes = type.bits / 8;
  auto lent = std::make_unique<Lent<Kind>>();
  lent->shape.assign(array.shape.begin(), array.shape.end());
  for (const std::size_t stride : array.strides)
    lent->strides.push_back(static_cast<std::int64_t>(stride) / bytes);
  if (std::cmp_not_equal(bytes, info(loan->type()).bytes)) {
    lent->shape.push_back(2);
    lent->strides.push_back(1);
  }
  Kind& managed = lent->managed;
  managed.tensor = {.data = loan->bytes().data(),
                    .device_type = loan->gpu() ? kCuda : kCpu,
                    .device_id = loan->gpu().value_or(0),
                    .ndim = static_cast<std::int32_t>(lent->shape.size()),
                    .type = type,
                    .shape = lent->shape.data(),
                    .strides = lent->strides.data()};
  if constexpr (std::is_same_v<Kind, ManagedVersioned>) {
    if (loan->is_system_memory()) managed.flags = kReadOnly;
    if (copied) managed.flags = kCopied;
  }
  managed.deleter = [](Kind* dropped) noexcept {
    const std::unique_ptr<Lent<Kind>> owned{static_cast<Lent<Kind>*>(dropped->context)};
    try {
      owned->loan->end();
    } catch (...) {
      log_current_exception("take a tensor back");
    }
  };
  lent->loan = std::move(loan);
  managed.context = lent.release();
  return &managed;
}

template Managed* lend(std::unique_ptr<Loan>, bool);
template ManagedVersioned* lend(std::unique_ptr<Loan>, bool);

CUstream_st* consumer_stream(int gpu) {
  ConsumerStreams& streams = ConsumerStreams::get();
  const std::scoped_lock lock{streams.mutex};
  return cuda_handle(streams.of(gpu).stream());
}

TensorFormat format_of(const Tensor& tensor) {
  TensorFormat format{.type = sample_type_of(tensor.type), .is_stream = false};
  for (const std::int64_t extent : std::span{tensor.shape, static_cast<std::size_t>(tensor.ndim)}) {
    if (extent < 1 || extent > G_MAXINT) {
      throw FormatError{"The tensor has an axis of length " + std::to_string(extent) +
                        ". Each must be from 1 to 2147483647."};
    }
    format.item_dims.push_back(static_cast<int>(extent));
  }
  if (format.item_dims.empty()) format.item_dims = {1};
  return format;
}

bool is_on_host(const Tensor& tensor) {
  return tensor.device_type == kCpu || tensor.device_type == kCudaHost;
}

bool is_dense(const Tensor& tensor) {
  if (std::count(tensor.shape, tensor.shape + tensor.ndim, 0) != 0) return true;
  std::int64_t step = 1;
  for (int axis = tensor.ndim; tensor.strides != nullptr && axis-- != 0;
       step *= tensor.shape[axis]) {
    if (tensor.shape[axis] > 1 && tensor.strides[axis] != step) return false;
  }
  return true;
}

Adopted adopt(const Tensor& tensor, std::function<void()> release) {
  const TensorFormat format = format_of(tensor);
  const std::span bytes{static_cast<std::byte*>(tensor.data) + tensor.byte_offset,
                        format.item_bytes()};
  Adopted adopted{.caps = format.to_caps()};
  if (tensor.device_type == kCuda || tensor.device_type == kCudaManaged) {
    adopted.caps = to_device_caps(adopted.caps.get());
    const int gpu = tensor.device_type == kCuda ? tensor.device_id : gpu_of_managed(tensor);
    adopted.memory = wrap_outside(gpu, bytes, consumer_stream(gpu), std::move(release));
    GST_MINI_OBJECT_FLAG_SET(adopted.memory.get(), GST_MEMORY_FLAG_READONLY);
  } else if (is_on_host(tensor)) {
    using Release = std::function<void()>;
    adopted.memory.reset(gst_memory_new_wrapped(
        GST_MEMORY_FLAG_READONLY, bytes.data(), bytes.size(), 0, bytes.size(),
        new Release{std::move(release)},
        [](gpointer held) { (*std::unique_ptr<Release>{static_cast<Release*>(held)})(); }));
  } else {
    throw FormatError{
        "The tensor lies neither on a CUDA device nor on the host: its DLPack device type is " +
        std::to_string(tensor.device_type) + "."};
  }
  return adopted;
}

}  // namespace cudachunk::dlpack
