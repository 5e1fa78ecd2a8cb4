#include "plugins/settings/edges.hpp"

#include "kernels/operations/edge.hpp"
#include "plugins/gobject/property.hpp"

namespace cudachunk {

GType edge_type() {
  using enum kernels::Edge;
  static const GType type =
      enum_type("GstCudaChunkEdge", {{kConstant, "constant", "0 0 | a b c | 0 0"},
                                     {kNearest, "nearest", "a a | a b c | c c"},
                                     {kReflect, "reflect", "b a | a b c | c b"},
                                     {kMirror, "mirror", "c b | a b c | b a"},
                                     {kWrap, "wrap", "b c | a b c | a b, but not along time"}});
  return type;
}

}  // namespace cudachunk
