#include "gst-tests/support/nvcodec/stock.hpp"

#include "gst-tests/support/nvcodec/stock_elements.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk::test {

std::filesystem::path plugin_file(const char* name) {
  const ObjectPtr<GstPlugin> plugin{gst_registry_find_plugin(gst_registry_get(), name)};
  return plugin ? std::filesystem::absolute(gst_plugin_get_filename(plugin.get())) : "";
}

void Stock::SetUp() {
  if (!register_stock_elements()) GTEST_SKIP() << "No nvcodec";
}

}  // namespace cudachunk::test
