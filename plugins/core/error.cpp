#include "plugins/core/error.hpp"

#include "kernels/runtime/device.hpp"
#include "kernels/user_error.hpp"
#include "plugins/core/log.hpp"

namespace cudachunk {

void ElementError::post(GstElement* element) const noexcept {
  gst_element_message_full(element, GST_MESSAGE_ERROR, domain_, code_,
                           g_utf8_make_valid(what(), -1), nullptr, at_.file_name(),
                           at_.function_name(), static_cast<int>(at_.line()));
}

void post_current_exception(GstElement* element) noexcept {
  const auto post = [&](GQuark domain, int code, const char* text) {
    ElementError{domain, code, text, ElementError::Location::current()}.post(element);
  };
  try {
    throw;
  } catch (const ElementError& error) {
    error.post(element);
  } catch (const UserError& error) {
    post(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, error.what());
  } catch (const OutOfMemory& error) {
    post(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT, error.what());
  } catch (const DeviceError& error) {
    post(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, error.what());
  } catch (const std::bad_alloc&) {
    post(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT, "Out of host memory.");
  } catch (const std::exception& error) {
    post(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED, error.what());
  } catch (...) {
    post(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED, "Unknown exception");
  }
}

void log_current_exception(const char* action) noexcept {
  try {
    throw;
  } catch (const std::exception& error) {
    GST_CAT_ERROR(log_category(), "Could not %s: %s", action, error.what());
  } catch (...) {
    GST_CAT_ERROR(log_category(), "Could not %s", action);
  }
}

}  // namespace cudachunk
