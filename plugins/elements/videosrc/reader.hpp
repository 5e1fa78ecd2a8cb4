#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>

#include "plugins/elements/videosrc/colour_tags.hpp"
#include "plugins/elements/videosrc/decoder.hpp"
#include "plugins/elements/videosrc/frame_choice.hpp"
#include "plugins/elements/videosrc/frame_clock.hpp"
#include "plugins/elements/videosrc/key_frames.hpp"

namespace cudachunk {

/// Decodes files, one after another, onto a source pad. Each is a stream of its own, whose frames
/// have their stream times, and records with their source and number.
///
/// The pad's task calls read() and waits there, while the file's own thread decodes and pushes.
class Reader : Immovable {
 public:
  struct Outcome {
    GstFlowReturn flow = GST_FLOW_OK;  ///< Downstream's.
    std::string failure;               ///< What is wrong with the file, in sentences.
    bool is_empty = false;  ///< It was read to its end, and none of its frames was chosen.
  };

  Reader(GstPad* pad, const FrameChoice::Rule& rule, int gpu) : pad_{pad}, rule_{rule}, gpu_{gpu} {}

  [[nodiscard]] Outcome read(const std::string& uri, unsigned source);
  /// Makes this and every later read() end with `flow`. Any thread.
  void cancel(GstFlowReturn flow);

 private:
  // One attempt to read a file. A decoder may have a thread of its own, so the mutex guards this.
  struct Attempt {
    Attempt(const FrameChoice::Rule& rule, unsigned index, bool skips)
        : source{index}, choice{rule}, search{skips ? choice.earliest() : 0} {}

    unsigned source;
    FrameChoice choice;
    KeyFrameSearch search;
    FrameClock clock;
    CapsPtr encoded_caps;
    ColourTags colours;
    EventPtr orientation;      // A tag that has yet to be pushed.
    bool has_decoder = false;  // Raw video needs none.
    int ends = 0;              // The demuxer's, and that of the decoded frames.
    std::uint64_t encoded = 0;
    std::uint64_t decoded = 0;
    std::uint64_t chosen = 0;
    std::optional<Outcome> outcome;  // The first.
  };

  [[nodiscard]] Outcome try_to_read(const std::string& uri, unsigned source, bool skips);
  /// Needs the lock.
  [[nodiscard]] std::string shortfall(GstClockTime expected_end) const;
  [[nodiscard]] CapsPtr choose_decoder(GstCaps* caps);
  GstFlowReturn take_encoded(BufferPtr frame, bool is_broadcast);
  void take_encoded(EventPtr event);
  GstFlowReturn decode(std::vector<BufferPtr> frames);
  GstFlowReturn take_decoded(BufferPtr frame);
  void take_decoded(EventPtr event);
  void push_caps();
  void note_end();
  void settle(Outcome outcome);
  void fail(const std::string& reason) { settle({.failure = reason}); }
  [[nodiscard]] bool is_settled();

  GstPad* pad_;
  FrameChoice::Rule rule_;
  int gpu_;
  std::set<GstElementFactory*> unfit_;  // They gave no frame of this file.

  std::mutex mutex_;  // Guards the next three. It is never held while data is passed on.
  Attempt attempt_{rule_, 0, false};
  CapsPtr decoded_caps_;  // A decoder does not repeat them for the next file.
  GstFlowReturn cancelled_ = GST_FLOW_OK;
  std::condition_variable settled_;

  std::unique_ptr<Decoder> decoder_;  // Last, because it may call back until it has gone.
};

}  // namespace cudachunk
