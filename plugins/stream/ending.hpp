// Keeping the messages that end a stream, errors and EOS, in step with its data.
#pragma once

#include <functional>
#include <thread>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// Returns when what was pushed on `src_pad` has reached the sink of every branch. An error
/// follows.
void drain_every_branch(GstPad* src_pad);
/// Whether the query comes from that, so that no more data will.
[[nodiscard]] bool precedes_error(GstQuery* query);

/// A thread that calls `give_up` if it is not destroyed in time: while the pipeline has spent 2 s
/// waiting to preroll, or 10 s playing. Time in a settled pause does not count.
[[nodiscard]] std::jthread watch_for_stall(GstElement* element, std::function<void()> give_up);

/// Call it after a flush has reached the sinks. A bin forgets its sinks' EOS messages when it
/// starts to pause, so it keeps one that comes before the sink itself has paused. No flush removes
/// that, and the pipeline would post EOS as soon as it played again.
void forget_stale_eos(GstElement* element);

/// For a sink that does not preroll, after its EOS. A bin posts EOS only if its latest message of
/// state was PLAYING, but notes each message after posting it. So if a decodebin's thread posts
/// PAUSED, and the application plays before that thread goes on, the bin would never post EOS.
void repeat_playing(GstElement* sink);

}  // namespace cudachunk
