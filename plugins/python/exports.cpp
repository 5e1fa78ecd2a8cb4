// What the Python package calls through ctypes, beyond the public API.
//
// A package may be older than the library, so these signatures never change.

#include "kernels/runtime/cuda/toolkit_library.hpp"
#include "plugins/doctor/doctor.hpp"
#include "plugins/python/arrays.hpp"
#include "plugins/python/capsules.hpp"
#include "plugins/python/function.hpp"
#include "plugins/settings/onnx_library.hpp"

using namespace cudachunk;
using namespace cudachunk::python;

namespace {

Calls& calls_of(GstElement* element) { return dynamic_cast<Function&>(Stage::of(element)).calls(); }

}  // namespace

extern "C" {

// Tensors

// Without the GIL, as it may wait. The result is for cudachunk_python_capsule().
void* cudachunk_python_lend(GstBuffer* buffer, const GstCaps* caps, gboolean ordered,
                            CUstream_st* stream, GError** error) {
  return reporting_to(error, [&] {
    auto loan = std::make_unique<Loan>(
        buffer, caps, ordered ? std::optional{Access::kRead} : std::nullopt, stream);
    if (!loan->is_reachable())
      throw FormatError{
          "The frame lies in another CUDA context, and copying it needs a stream other than -1."};
    return loan.release();
  });
}

// With the GIL. It takes the loan.
void* cudachunk_python_capsule(void* loan, gboolean versioned, gboolean copied) noexcept {
  return capsule_of(std::unique_ptr<Loan>{static_cast<Loan*>(loan)}, versioned != FALSE,
                    copied != FALSE);
}

CUstream_st* cudachunk_python_stream(int gpu, GError** error) {
  return reporting_to(error, [&] { return dlpack::consumer_stream(gpu); });
}

// With the GIL. Appends the tensor's memory and returns its caps; null without an error if the
// tensor is not dense.
gchar* cudachunk_python_adopt(void* capsule, GstBuffer* into, GError** error) {
  return reporting_to(error, [&] {
    dlpack::Adopted adopted;
    if (!consume(capsule, [&](const dlpack::Tensor& tensor, std::function<void()> release) {
          adopted = dlpack::adopt(tensor, std::move(release));
        }))
      return static_cast<gchar*>(nullptr);
    gst_buffer_append_memory(into, adopted.memory.release());
    return gst_caps_to_string(adopted.caps.get());
  });
}

// Arrays. All of these run without the GIL.

gboolean cudachunk_python_copy(GstBuffer* from, std::byte* to, GError** error) {
  return reporting_to(error, [&] {
    copy_to_host(from, to);
    return TRUE;
  });
}

// `filled` counts the bytes of `array` that are in use, before and after.
GstSample* cudachunk_python_collect(GstElement* sink, const GstCaps* caps, std::byte* array,
                                    gsize size, gsize* filled, GstClockTime duration,
                                    GError** error) {
  return reporting_to(error, [&] {
    std::span room = std::span{array, size}.subspan(*filled);
    SamplePtr misfit = collect(sink, caps, room, std::chrono::nanoseconds{duration});
    *filled = size - room.size();
    return misfit.release();
  });
}

gboolean cudachunk_python_join(GstBuffer* to, gsize offset, GstBuffer* const* parts, gsize count,
                               GError** error) {
  return reporting_to(error, [&] {
    join(to, offset, {parts, count});
    return TRUE;
  });
}

// Functions. The element is a cudachunkfunction.

gboolean cudachunk_python_register_function() {
  static const gboolean registered =
      gst_element_register(nullptr, "cudachunkfunction", GST_RANK_NONE, element_type<Function>());
  return registered;
}

// Without the GIL, as it waits. Null after cudachunk_python_close_calls().
GstSample* cudachunk_python_next_call(GstElement* element, int* gpu, CUstream_st** stream) {
  const std::optional<Call> call = calls_of(element).next();
  if (!call) return nullptr;
  *gpu = call->gpu;
  *stream = call->stream;
  return gst_sample_new(call->buffer.get(), call->caps.get(), nullptr, nullptr);
}

// With the GIL. False without an error, and no answer, if the tensor is not dense.
gboolean cudachunk_python_return(GstElement* element, void* capsule, gboolean is_given_away,
                                 GError** error) {
  return reporting_to(error, [&]() -> gboolean {
    Calls& calls = calls_of(element);
    Result result;
    if (!consume(capsule, [&](const dlpack::Tensor& tensor, std::function<void()> release) {
          const TensorFormat format = dlpack::format_of(tensor);
          std::byte* data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
          result = {format.type,
                    {format.item_dims.begin(), format.item_dims.end()},
                    {data, format.item_bytes()},
                    dlpack::is_on_host(tensor),
                    is_given_away != FALSE,
                    calls.make_owner(data, std::move(release))};
        }))
      return FALSE;
    calls.answer({std::move(result)});
    calls.release_unused();
    return TRUE;
  });
}

void cudachunk_python_return_nothing(GstElement* element, gboolean failed) {
  calls_of(element).answer({.failed = failed != FALSE});
  calls_of(element).release_unused();
}

void cudachunk_python_close_calls(GstElement* element) { calls_of(element).close(); }

// The process

void cudachunk_python_onnxruntime(const char* folder) { set_onnx_runtime_package(folder); }

void cudachunk_python_library_folder(const char* folder) { ToolkitLibrary::add_folder(folder); }

// `unused` is the file of an installed plugin that the process has not loaded, or null.
int cudachunk_python_doctor(const char* unused) {
  return doctor::print_report(unused != nullptr ? unused : "");
}

// Without the GIL.
void cudachunk_python_exit() { note_interpreter_ending(); }

}  // extern "C"
