#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct CUctx_st;
struct CUstream_st;

namespace cudachunk {

using Clock = std::chrono::steady_clock;

enum class Backend : std::uint8_t { kCuda, kHost };

/// Where a block lives: on the device, or in host memory that the device reaches by DMA.
enum class Space : std::uint8_t { kDevice, kPinned };

/// Whether an event notes when it is reached, which makes it much slower.
enum class Timing : std::uint8_t { kOff, kOn };

/// How long a CUDA stream lasts. Frameworks keep the handle of a stream that they have worked on,
/// and memory for each, so theirs is never destroyed, but goes to the next such user.
enum class StreamLife : std::uint8_t { kOwner, kProcess };

/// Every allocation starts at a multiple of this.
inline constexpr std::size_t kBlockAlignment = 256;

/// A runtime call failed. The text is written for the user.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The machine has no driver or no GPU, or this build has no CUDA back end.
class NoGpu : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

class OutOfMemory : public DeviceError {
 public:
  OutOfMemory(Space space, std::size_t bytes);
};

/// Base of the classes that have an identity: others hold their address.
class Immovable {
 public:
  Immovable(const Immovable&) = delete;
  Immovable(Immovable&&) = delete;
  Immovable& operator=(const Immovable&) = delete;
  Immovable& operator=(Immovable&&) = delete;

 protected:
  Immovable() = default;
  ~Immovable() = default;
};

/// A marker in a stream. Most code wants a Fence, which is never recorded twice.
class Event : Immovable {
 public:
  virtual ~Event() = default;

  /// Whether the work before the latest record has ended. Throws if that work failed.
  [[nodiscard]] virtual bool reached() const = 0;

  /// Device time from `earlier`, which may be negative. Both must be timed, and reached.
  [[nodiscard]] virtual std::chrono::nanoseconds since(const Event& earlier) const = 0;
};

/// One operation, written for both back ends; a stream calls the form that suits it.
struct Kernel {
  /// Launches at once, with the device's context current, and returns the cudaError_t.
  std::function<int(CUstream_st*)> cuda;
  /// Runs later, on the stream's thread.
  std::function<void()> host;
};

/// A rectangle of bytes to copy. Each stride is at least `row_bytes`.
struct RowCopy {
  std::byte* to;
  const std::byte* from;
  std::size_t to_stride;
  std::size_t from_stride;
  std::size_t rows;
  std::size_t row_bytes;
};

/// An ordered queue of device work that never synchronises with the default stream.
/// One thread at a time may use it.
class Stream : Immovable {
 public:
  virtual ~Stream() = default;

  /// Both ranges are device or pinned memory, and must stay valid until the copy has run.
  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  /// The same for a rectangle. Bytes between its rows are not touched.
  virtual void copy(const RowCopy& rectangle) = 0;
  virtual void zero(std::byte* to, std::size_t bytes) = 0;
  virtual void launch(Kernel kernel) = 0;
  virtual void record(Event& event) = 0;
  /// Holds later work back until the event's latest record is reached. The host does not wait.
  virtual void wait(const Event& event) = 0;
  /// Blocks until the stream is empty or broken. For clean-up: nothing can interrupt it.
  virtual void finish() noexcept = 0;
};

/// A GPU as other users of CUDA know it.
struct CudaIdentity {
  int index = 0;
  CUctx_st* context = nullptr;  ///< The primary one; null on the host back end.
  int architecture = 0;         ///< As in sm_90.
};

struct Geometry {
  std::array<unsigned, 3> blocks{1, 1, 1};
  unsigned threads = 1;
};

/// Kernels that were compiled while running. It must outlive the work that it launched.
class Module : Immovable {
 public:
  virtual ~Module() = default;

  /// For Kernel::cuda. `entry` counts the names that the module was loaded with.
  [[nodiscard]] virtual int launch(CUstream_st* stream, std::size_t entry, const Geometry& geometry,
                                   void** arguments) const = 0;
};

/// A GPU, or the host standing in for one. Thread-safe. No call changes the calling thread's
/// current CUDA device.
class Device : Immovable {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual Backend backend() const noexcept = 0;
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::size_t memory_bytes() const noexcept = 0;
  [[nodiscard]] virtual CudaIdentity identity() const noexcept = 0;

  /// `owner` names the stream in diagnostics.
  [[nodiscard]] virtual std::unique_ptr<Stream> make_stream(std::string_view owner) = 0;
  /// The same with StreamLife::kProcess.
  [[nodiscard]] virtual std::unique_ptr<Stream> make_lasting_stream(std::string_view owner) {
    return make_stream(owner);
  }
  /// A view of someone else's stream in the device's context; null is the legacy default stream.
  /// Its finish() does nothing, because the work on it is not ours to wait for.
  [[nodiscard]] virtual std::unique_ptr<Stream> borrow_stream(CUstream_st* handle) = 0;
  [[nodiscard]] virtual std::unique_ptr<Event> make_event(Timing timing) = 0;

  /// Loads machine code, whose kernels each get `shared_bytes` of dynamic shared memory. GPUs only.
  [[nodiscard]] virtual std::unique_ptr<Module> load(const std::string& image,
                                                     const std::vector<std::string>& entries,
                                                     int shared_bytes) = 0;

  /// These two can stall every stream, so streaming code goes through a BlockPool. Neither is sure
  /// to wait, so no work may still use what is released.
  [[nodiscard]] virtual std::byte* allocate(Space space, std::size_t bytes) = 0;
  virtual void release(Space space, std::byte* data) noexcept = 0;

  /// A blocking copy between any two kinds of memory, ordered against no stream.
  virtual void copy_now(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
};

/// While it lives, this thread's CUDA calls are allowed though another thread captures a graph in
/// the global mode. Otherwise an allocation or a query would fail, and end that capture too. Ours
/// never touch the streams being captured. Devices do this themselves. The driver must be there.
class RelaxedCapture : Immovable {
 public:
  RelaxedCapture() noexcept { exchange(mode_); }
  ~RelaxedCapture() { exchange(mode_); }

 private:
  static void exchange(int& mode) noexcept;

  int mode_ = 2;  // cudaStreamCaptureModeRelaxed, and then the thread's earlier one.
};

[[nodiscard]] const char* to_string(Backend backend) noexcept;

/// The GPU with this CUDA index; every caller gets the same object.
/// @throws NoGpu where the host back end may stand in, and DeviceError for any other failure.
[[nodiscard]] std::shared_ptr<Device> open_cuda_device(int index);

[[nodiscard]] std::shared_ptr<Device> open_host_device();

/// How many GPUs this process sees. Throws as open_cuda_device() does.
[[nodiscard]] int count_gpus();

/// Where a GPU is on the PCI bus, as "0000:4c:00.0".
[[nodiscard]] std::string bus_id_of(int index);

/// The index of the GPU that has this address, or for which it is managed; else -1. A GPU must have
/// been opened.
[[nodiscard]] int gpu_holding(const void* address);

/// The stream as CUDA knows it; null on the host back end.
[[nodiscard]] CUstream_st* cuda_handle(Stream& stream);

}  // namespace cudachunk
