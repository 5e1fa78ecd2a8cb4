#include "plugins/settings/wav_file.hpp"

#include <gst/audio/audio.h>

#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

void stop_and_unref(GstElement* pipeline) {
  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_object_unref(pipeline);
}

// The sink's thread fills it, and ours reads it after EOS.
struct Recording {
  std::mutex mutex;
  GstAudioInfo audio{};
  std::vector<double> samples;
};

void append(GstElement* /*sink*/, GstBuffer* buffer, GstPad* pad, Recording* to) {
  const std::scoped_lock lock{to->mutex};
  gst_audio_info_from_caps(&to->audio, CapsPtr{gst_pad_get_current_caps(pad)}.get());
  const std::size_t before = to->samples.size();
  const std::size_t bytes = gst_buffer_get_size(buffer);
  to->samples.resize(before + bytes / sizeof(double));
  if (bytes != 0) gst_buffer_extract(buffer, 0, &to->samples[before], bytes);
}

}  // namespace

Coefficients read_wav(const std::string& path, const std::string& title) {
  const auto refuse = [&](GError* raw) {
    const ErrorPtr error{raw};
    throw UserError{title +
                    " cannot be read as a WAV file of integers or floats: " + error->message};
  };
  Recording recording;
  GError* error = nullptr;
  GstElement* parsed = gst_parse_launch_full(
      "filesrc name=source ! wavparse ! audioconvert ! "
      "audio/x-raw,layout=interleaved,format=" GST_AUDIO_NE(
          F64) " ! fakesink name=sink sync=false signal-handoffs=true",
      nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (parsed == nullptr) refuse(error);
  const Owned<GstElement, stop_and_unref> pipeline{GST_ELEMENT(gst_object_ref_sink(parsed))};
  const auto named = [&](const char* name) {
    return ObjectPtr<GstElement>{gst_bin_get_by_name(GST_BIN(parsed), name)};
  };
  g_object_set(named("source").get(), "location", path.c_str(), nullptr);
  g_signal_connect(named("sink").get(), "handoff", G_CALLBACK(append), &recording);

  gst_element_set_state(parsed, GST_STATE_PLAYING);
  const Owned<GstMessage, gst_message_unref> end{
      gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(parsed), GST_CLOCK_TIME_NONE,
                                 static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR))};
  if (GST_MESSAGE_TYPE(end.get()) == GST_MESSAGE_ERROR) {
    gst_message_parse_error(end.get(), &error, nullptr);
    refuse(error);
  }

  const std::scoped_lock lock{recording.mutex};
  if (recording.samples.empty()) throw UserError{title + " has no samples."};
  const auto channels = static_cast<std::size_t>(recording.audio.channels);
  const std::size_t frames = recording.samples.size() / channels;
  std::vector<std::complex<double>> rows(channels * frames);
  for (std::size_t at = 0; at < rows.size(); ++at)
    rows[at % channels * frames + at / channels] = recording.samples[at];
  return {{rows, {channels, frames}, title}, static_cast<double>(recording.audio.rate)};
}

}  // namespace cudachunk
