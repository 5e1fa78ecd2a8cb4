// ONNX Runtime's C API. It is opened late and declared here, because its wheels have no headers.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "kernels/runtime/cuda/symbol.hpp"

namespace cudachunk::kernels::onnx {

/// Any of the library's objects.
using Handle = void*;
/// Null, or a failure.
using Status = void*;
using Release = void (*)(Handle);
using Object = std::unique_ptr<void, Release>;
using Logger = void (*)(void* user, int severity, const char* category, const char* id,
                        const char* location, const char* message);

/// The library has one table of functions, which only ever grows. These are their places in it.
struct Api {
  /// The first call that succeeds opens `file`, unless the variable names another, for good.
  /// @throws UserError, which names the remedy.
  [[nodiscard]] static const Api& open(const std::string& file);

  /// @throws UserError with the library's reason after `context`.
  void check(Status status, const std::string& context = "ONNX Runtime failed") const;

  /// Calls a function whose last parameter receives a new object.
  template <class... Parameters, class... Arguments>
  [[nodiscard]] Object make(Status (*create)(Parameters...), Release release,
                            Arguments... arguments) const {
    Handle made = nullptr;
    check(create(arguments..., &made));
    return {made, release};
  }

  /// Opens NVIDIA's libraries in the Python packages beside this one, where no loader would look.
  void preload_cuda_libraries() const;

  /// Throws if the process had loaded another ONNX Runtime before this one. The CUDA provider would
  /// call into that one, and crash.
  void refuse_second_copy() const;

  [[nodiscard]] Symbol at(std::size_t place) const { return {table[place]}; }

  void* const* table;
  std::filesystem::path path;
  Handle environment = nullptr;

  const char* (*error_message)(Status) = at(2);
  Status (*create_environment)(Logger, void*, int, const char*, Handle*) = at(4);
  Status (*disable_telemetry)(Handle) = at(6);
  Status (*create_session)(Handle, const char*, Handle, Handle*) = at(7);
  Status (*run)(Handle, Handle, const char* const*, const Handle*, std::size_t, const char* const*,
                std::size_t, Handle*) = at(9);
  Status (*create_options)(Handle*) = at(10);
  Status (*set_severity)(Handle, int) = at(22);
  Status (*set_optimisation)(Handle, int) = at(23);
  Status (*set_threads)(Handle, int) = at(24);
  Status (*input_count)(Handle, std::size_t*) = at(30);
  Status (*output_count)(Handle, std::size_t*) = at(31);
  Status (*input_type)(Handle, std::size_t, Handle*) = at(33);
  Status (*output_type)(Handle, std::size_t, Handle*) = at(34);
  Status (*input_name)(Handle, std::size_t, Handle, char**) = at(36);
  Status (*output_name)(Handle, std::size_t, Handle, char**) = at(37);
  Status (*create_run_options)(Handle*) = at(39);
  Status (*create_tensor)(Handle, void*, std::size_t, const std::int64_t*, std::size_t, int,
                          Handle*) = at(49);
  Status (*as_tensor_type)(Handle, Handle*) = at(55);
  Status (*element_type)(Handle, int*) = at(60);
  Status (*rank)(Handle, std::size_t*) = at(61);
  Status (*dimensions)(Handle, std::int64_t*, std::size_t) = at(62);
  Status (*dimension_names)(Handle, const char**, std::size_t) = at(63);
  Status (*value_type)(Handle, Handle*) = at(66);
  Status (*create_memory_info)(const char*, int, int, int, Handle*) = at(68);
  Status (*free)(Handle, void*) = at(76);
  Status (*default_allocator)(Handle*) = at(78);
  Release release_status = at(93);
  Release release_memory_info = at(94);
  Release release_session = at(95);
  Release release_value = at(96);
  Release release_run_options = at(97);
  Release release_type = at(98);
  Release release_options = at(100);
  Status (*fix_dimension)(Handle, const char*, std::int64_t) = at(124);
  Status (*configure)(Handle, const char*, const char*) = at(130);
  Status (*configure_run)(Handle, const char*, const char*) = at(165);
  Status (*add_cuda_provider)(Handle, Handle) = at(204);
  Status (*create_cuda_options)(Handle*) = at(205);
  Status (*set_cuda_options)(Handle, const char* const*, const char* const*, std::size_t) = at(206);
  Release release_cuda_options = at(208);
  void (*device_type)(Handle, int*) = at(225);
  Status (*set_cuda_pointer)(Handle, const char*, void*) = at(263);
  Status (*set_logger)(Handle, Logger, void*) = at(266);
  Status (*input_memories)(Handle, Handle*, std::size_t) = at(380);
  Status (*output_memories)(Handle, Handle*, std::size_t) = at(381);
};

}  // namespace cudachunk::kernels::onnx
