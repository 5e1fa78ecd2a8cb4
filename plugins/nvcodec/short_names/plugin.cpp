// The plugin "cudachunknames": cudaupload and cudadownload, as second names of our elements.
//
// Stock nvcodec registers the same names, and in GStreamer the last registration wins. Loading
// nvcodec from here, to come after it, hangs or crashes. So we take the names back whenever they
// are taken, both in the plugin scanner and in applications.

#include <gst/gst.h>

#include <filesystem>
#include <string>

#include "config.hpp"
#include "plugins/nvcodec/library.hpp"
#include "plugins/types.hpp"

namespace cudachunk {
namespace {

// Makes the cache scan `plugin` again when a plugin file of this name comes, goes or changes.
void rescan_with(GstPlugin* plugin, const char* file, const std::string& more_folders) {
  const std::string folders = nvcodec::core_folder() + "/gstreamer-1.0:" + g_get_user_data_dir() +
                              "/gstreamer-1.0/plugins:" + more_folders;
  gst_plugin_add_dependency_simple(
      plugin,
      "GST_PLUGIN_PATH:GST_PLUGIN_PATH_1_0:GST_PLUGIN_SYSTEM_PATH:GST_PLUGIN_SYSTEM_PATH_1_0",
      folders.c_str(), file, GST_PLUGIN_DEPENDENCY_FLAG_RECURSE);
}

std::filesystem::path file_of(GstPlugin* plugin) {
  return std::filesystem::absolute(gst_plugin_get_filename(plugin));
}

// An element class points to its factory without a reference, so a factory that loses its name
// must live on. The references taken here are never given back.
GstPluginFeature* keep(GstPluginFeature* factory) {
  if (factory == nullptr) return nullptr;
  GST_OBJECT_FLAG_SET(factory, GST_OBJECT_FLAG_MAY_BE_LEAKED);
  return GST_PLUGIN_FEATURE(gst_object_ref(factory));
}

GstPluginFeature* keep_owner_of(const char* name) {
  return keep(
      ObjectPtr<GstPluginFeature>{gst_registry_lookup_feature(gst_registry_get(), name)}.get());
}

void take_back(GstRegistry* registry, GstPluginFeature* added, gpointer data) {
  auto* ours = static_cast<GstPluginFeature*>(data);
  if (!g_str_equal(GST_OBJECT_NAME(added), GST_OBJECT_NAME(ours))) return;
  // An application that registers the name itself gets its way.
  const ObjectPtr<GstPlugin> us{gst_plugin_feature_get_plugin(ours)};
  const ObjectPtr<GstPlugin> rival{gst_plugin_feature_get_plugin(added)};
  if (!us || !rival || g_strcmp0(gst_plugin_get_name(rival.get()), "nvcodec") != 0) return;
  keep(added);
  // The rival is cached without the names. If it is being scanned now, this gives them back when
  // our file goes. An entry that was cached earlier is out of our reach: see rescan-nvcodec.
  const auto file = file_of(us.get());
  rescan_with(rival.get(), file.filename().c_str(), file.parent_path());
  gst_registry_add_feature(registry, ours);
}

bool claim(GstPlugin* plugin, const char* name, GType type) {
  keep_owner_of(name);
  if (!gst_element_register(plugin, name, GST_RANK_NONE, type)) return false;
  g_signal_connect(gst_registry_get(), "feature-added", G_CALLBACK(take_back), keep_owner_of(name));
  return true;
}

gboolean plugin_init(GstPlugin* plugin) {
  // Scanned alone, nvcodec would win.
  rescan_with(plugin, "libgstnvcodec.so", file_of(plugin).parent_path());
  return claim(plugin, "cudaupload", upload_type()) &&
         claim(plugin, "cudadownload", download_type());
}

}  // namespace
}  // namespace cudachunk

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudachunknames,
                  "Short names for cudachunkupload and cudachunkdownload", cudachunk::plugin_init,
                  CUDACHUNK_VERSION, "MIT/X11", PACKAGE, PACKAGE)
