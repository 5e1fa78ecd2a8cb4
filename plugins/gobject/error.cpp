#include "plugins/gobject/error.hpp"

#include "kernels/runtime/device.hpp"

namespace cudachunk {

void ElementError::post(GstElement* element) const noexcept {
  gst_element_message_full(element, GST_MESSAGE_ERROR, domain_, code_,
                           g_utf8_make_valid(what(), -1), nullptr, at_.file_name(),
                           at_.function_name(), static_cast<int>(at_.line()));
}

ErrorPtr ElementError::to_error() const noexcept {
  return ErrorPtr{
      g_error_new_literal(domain_, code_, StringPtr{g_utf8_make_valid(what(), -1)}.get())};
}

ElementError current_error() noexcept {
  const auto coded = [](GQuark domain, int code, const char* text) {
    return ElementError{domain, code, text, ElementError::Location::current()};
  };
  try {
    throw;
  } catch (const ElementError& error) {
    return error;
  } catch (const ReadError& error) {
    constexpr std::array kCodes{GST_RESOURCE_ERROR_NOT_FOUND, GST_RESOURCE_ERROR_OPEN_READ,
                                GST_RESOURCE_ERROR_READ};
    return coded(GST_RESOURCE_ERROR, kCodes[static_cast<std::size_t>(error.kind)], error.what());
  } catch (const WriteError& error) {
    const bool is_full = error.cause == ENOSPC || error.cause == EDQUOT;
    return coded(GST_RESOURCE_ERROR,
                 is_full ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : GST_RESOURCE_ERROR_WRITE,
                 error.what());
  } catch (const InputError& error) {
    return coded(GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, error.what());
  } catch (const UserError& error) {
    return coded(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, error.what());
  } catch (const OutOfMemory& error) {
    return coded(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT, error.what());
  } catch (const DeviceError& error) {
    return coded(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, error.what());
  } catch (const std::bad_alloc&) {
    return coded(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                 "Out of host memory. Lower chunk-size, depth or dims on cudaupload, or hold fewer "
                 "buffers.");
  } catch (const std::exception& error) {
    return coded(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED, error.what());
  } catch (...) {
    return coded(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED, "Unknown exception");
  }
}

}  // namespace cudachunk
