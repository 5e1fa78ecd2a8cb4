#pragma once

#include <gst/gst.h>

#include <array>
#include <memory>
#include <span>
#include <vector>

namespace cudachunk {

/// A meta that is a list of `Kind::Value`, under the names `Kind::kName` and `Kind::kApi`. Copies
/// of its buffer keep it.
template <class Kind>
class ListMeta {
 public:
  using List = std::vector<typename Kind::Value>;

  static void set(GstBuffer* buffer, List list) {
    GstMeta* meta = gst_buffer_get_meta(buffer, info()->api);
    list_of(meta != nullptr ? meta : gst_buffer_add_meta(buffer, info(), nullptr)) =
        std::move(list);
  }

  /// Empty without the meta.
  [[nodiscard]] static std::span<const typename Kind::Value> get(GstBuffer* buffer) {
    GstMeta* meta = gst_buffer_get_meta(buffer, info()->api);
    if (meta == nullptr) return {};
    return list_of(meta);
  }

 private:
  struct Instance {
    GstMeta meta;
    List list;
  };

  static List& list_of(GstMeta* meta) { return reinterpret_cast<Instance*>(meta)->list; }

  static const GstMetaInfo* info() {
    static std::array<const gchar*, 1> no_tags{};
    static const GstMetaInfo* const registered = gst_meta_register(
        gst_meta_api_type_register(Kind::kApi, no_tags.data()), Kind::kName, sizeof(Instance),
        [](GstMeta* meta, gpointer, GstBuffer*) -> gboolean {
          std::construct_at(&list_of(meta));
          return TRUE;
        },
        [](GstMeta* meta, GstBuffer*) { std::destroy_at(&list_of(meta)); },
        [](GstBuffer* to, GstMeta* meta, GstBuffer*, GQuark, gpointer) -> gboolean {
          set(to, list_of(meta));
          return TRUE;
        });
    return registered;
  }
};

}  // namespace cudachunk
