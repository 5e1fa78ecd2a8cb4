// The HDF5 library's lock, handles and errors.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "kernels/layout.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk::store::hdf5 {

/// Every call needs it, since the library may be built without a lock of its own. It also keeps the
/// library from printing errors. A thread may take it again.
class Lock : Immovable {
 public:
  Lock();
  ~Lock();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// Why the last call failed.
[[nodiscard]] std::string last_error();
/// Gives the cause of a failure from within a callback.
void push_error(const char* text) noexcept;
/// Throws an InputError that continues a sentence.
[[noreturn]] void refuse();

template <class Result>
Result checked(Result result) {
  if (result < 0) refuse();
  return result;
}

/// Owns a handle of any kind. It can be destroyed without the Lock.
class Id {
 public:
  Id() = default;
  /// Refuses the result of a call that failed.
  explicit Id(hid_t id) : id_{checked(id)} {}
  Id(Id&& other) noexcept : id_{std::exchange(other.id_, -1)} {}
  Id& operator=(Id other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id();

  [[nodiscard]] hid_t get() const noexcept { return id_; }

 private:
  hid_t id_ = -1;
};

using Dims = std::vector<hsize_t>;

[[nodiscard]] inline Dims dims_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// Of a dataspace; empty for a scalar.
[[nodiscard]] Shape extent_of(const Id& space);
[[nodiscard]] Shape shape_of(const Id& dataset);

/// The text that `call(buffer, size)` gives, if it returns the length.
template <class Call>
std::string text_from(Call call) {
  std::string text(checked(call(nullptr, 0)), '\0');
  checked(call(text.data(), text.size() + 1));
  return text;
}

// Empty unless the object has such an attribute, with one value.
[[nodiscard]] std::optional<double> number_attribute(const Id& object, const char* name);
[[nodiscard]] std::string fixed_text_attribute(const Id& object, const char* name);

}  // namespace cudachunk::store::hdf5
