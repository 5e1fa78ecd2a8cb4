#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>

#include "plugins/elements/videosrc/decoder.hpp"
#include "plugins/elements/videosrc/frame_choice.hpp"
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
  };

  Reader(GstPad* pad, const FrameChoice::Rule& rule, int gpu) : pad_{pad}, rule_{rule}, gpu_{gpu} {}

  [[nodiscard]] Outcome read(const std::string& uri, unsigned source);
  /// Makes this and every later read() end with `flow`. Any thread.
  void cancel(GstFlowReturn flow);

 private:
  // What the file's thread knows of one attempt to read it.
  struct Attempt {
    Attempt(const FrameChoice::Rule& rule, unsigned index)
        : source{index}, choice{rule}, search{choice.earliest()} {}

    unsigned source;
    FrameChoice choice;
    KeyFrameSearch search;
    GstSegment segment{};  // Of the decoded frames.
    EventPtr orientation;  // A tag that has yet to be pushed.
    bool has_segment = false;
    bool has_decoder = false;  // Raw video needs none.
    std::uint64_t encoded = 0;
    std::uint64_t decoded = 0;
    GstClockTime latest = 0;   // The time of a decoded frame.
    GstClockTime longest = 0;  // That one was shown.
  };

  [[nodiscard]] Outcome try_to_read(const std::string& uri);
  [[nodiscard]] std::string shortfall(GstClockTime expected_end) const;
  [[nodiscard]] CapsPtr choose_decoder(GstCaps* caps);
  GstFlowReturn decode(std::vector<BufferPtr> frames);
  void take_encoded(EventPtr event);
  GstFlowReturn take_decoded(BufferPtr frame);
  void take_decoded(EventPtr event);
  [[nodiscard]] GstClockTime time_of(GstBuffer* frame, std::uint64_t number) const;
  void settle(Outcome outcome);
  void fail(const std::string& reason) { settle({.failure = reason}); }
  [[nodiscard]] bool is_settled();

  GstPad* pad_;
  FrameChoice::Rule rule_;
  int gpu_;
  std::unique_ptr<Attempt> attempt_;
  std::set<GstElementFactory*> unfit_;  // They gave no frame of this file.
  double frame_rate_ = 0;

  std::mutex mutex_;                // Guards the next two.
  std::optional<Outcome> outcome_;  // The first of this attempt.
  GstFlowReturn cancelled_ = GST_FLOW_OK;
  std::condition_variable settled_;

  std::unique_ptr<Decoder> decoder_;  // Last, because it may call back until it has gone.
};

}  // namespace cudachunk
