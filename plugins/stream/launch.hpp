// What our elements do for gst-launch-1.0 alone.
#pragma once

#include <gst/gst.h>

namespace cudachunk {

[[nodiscard]] bool is_gst_launch();

/// gst-launch-1.0 quits its main loop from the thread that posts an error. If the loop has not
/// begun to run by then, that is lost, and the program never ends (seen in the sources of 1.22
/// and 1.28). Our errors about a line often come so early. From this call on, such an error ends it
/// too.
///
/// Both GObject adapters call it at every change of state. It does nothing in other programs.
void end_gst_launch_on_error(GstElement* element);

}  // namespace cudachunk
