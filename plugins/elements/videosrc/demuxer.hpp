#pragma once

#include <mutex>
#include <vector>

#include "plugins/elements/videosrc/inlet.hpp"

namespace cudachunk {

/// Reads one file or URI in a pipeline of its own, as far as its first video stream's decoder.
class Demuxer : Immovable {
 public:
  /// All are called on that pipeline's threads.
  struct Client {
    /// Gets the video's caps before its data, and returns those that it must be parsed into.
    std::function<CapsPtr(GstCaps*)> choose;
    std::function<GstFlowReturn(BufferPtr, bool is_broadcast)> frame;
    std::function<void(EventPtr)> event;
    /// Every stream has ended.
    std::function<void()> end;
    std::function<void(const std::string&)> failure;
  };

  /// Starts to read.
  Demuxer(const std::string& uri, Client client);
  /// Returns when no call to the client is under way.
  ~Demuxer();

  /// After the end: until when the video should have had frames. None if the file does not state
  /// it.
  [[nodiscard]] GstClockTime expected_end() const;
  /// How far a file of this length may fall short without being called so.
  [[nodiscard]] static GstClockTime slack(GstClockTime length);

 private:
  // A bare stream and a broadcast state no duration; theirs is a guess.
  enum class Container : std::uint8_t { kNone, kBroadcast, kMatroska, kOther };

  struct Stream {
    bool is_video = false;  // The one that is read.
    GstSegment segment{};
    GstClockTime end = 0;  // Of its data so far.
    bool has_begun = false;
    bool has_ended = false;
    std::unique_ptr<Inlet> inlet;
  };

  static int select(GstElement*, GstPad*, GstCaps*, GstElementFactory* factory, Demuxer* self);
  void add_stream(GstPad* pad);
  [[nodiscard]] ObjectPtr<GstPad> parsed(GstPad* pad, GstCaps* caps, GstCaps* wanted);
  void mend_segment(Stream& video, GstClockTime first);
  GstFlowReturn take(Stream& stream, BufferPtr buffer);
  void take(Stream& stream, EventPtr event);
  [[nodiscard]] Container container() const;
  void note_all_streams();
  void fail(const std::string& reason);

  Client client_;
  ObjectPtr<GstElement> pipeline_;

  mutable std::mutex mutex_;  // Guards the rest, and each stream's end.
  std::vector<std::unique_ptr<Stream>> streams_;
  bool has_video_ = false;
  Container container_ = Container::kNone;
  std::string unknown_video_;  // Its media type, if nothing installed takes it.
  GstClockTime duration_ = GST_CLOCK_TIME_NONE;
};

}  // namespace cudachunk
