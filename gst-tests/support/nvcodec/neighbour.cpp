#include "gst-tests/support/nvcodec/neighbour.hpp"

#include <algorithm>

#include "plugins/format/planes.hpp"
#include "plugins/stream/metadata.hpp"

namespace cudachunk::test {

Picture::Picture(const char* format, int width, int height) {
  gst_video_info_set_format(&video, gst_video_format_from_string(format), width, height);
}

std::string Picture::caps(const char* feature) const {
  return std::string{"video/x-raw("} + feature + "),framerate=30/1,format=" + video.finfo->name +
         ",width=" + std::to_string(video.width) + ",height=" + std::to_string(video.height);
}

Bytes Picture::random_frames(std::size_t count) const {
  const Bytes noise = random_bytes(count * video.size);
  Bytes frames(noise.size());
  for (std::size_t frame = 0; frame < frames.size(); frame += video.size) {
    for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&video); ++index) {
      const Layout plane = plane_of(video, index);
      for (std::size_t row = 0; row < plane.rows(); ++row) {
        const std::size_t at = frame + plane.offset + row * plane.row_stride();
        std::copy_n(&noise[at], plane.row_bytes(), &frames[at]);
      }
    }
  }
  return frames;
}

Neighbour::Neighbour(const StandInLibrary& library, std::shared_ptr<Device> device,
                     const Picture& picture)
    : library_{library},
      device_{std::move(device)},
      video_{picture.video},
      site_{library.new_site()},
      unlabelled_{site_.stream ? nullptr : device_->make_stream("nvcodec")},
      stream_{unlabelled_ ? *unlabelled_ : library.stream_of(site_.stream.get())},
      pool_{{device_}, Space::kPinned} {}

Neighbour::~Neighbour() { stream_.finish(); }

std::byte* Neighbour::new_host_frame() {
  std::byte* frame = host_frames_.emplace_back(pool_.acquire(video_.size))->data();
  std::fill_n(frame, video_.size, std::byte{});
  return frame;
}

void Neighbour::settle() {
  if (unlabelled_) stream_.finish();
}

BufferPtr Neighbour::produce(ByteView frame) {
  std::byte* host = new_host_frame();
  std::ranges::copy(std::as_bytes(frame), host);
  MemoryPtr memory = library_.allocate(site_, video_);
  const GstVideoInfo layout = library_.layout_of(memory.get());
  copy_frame(stream_, StandInLibrary::data_of(memory.get()), layout, host, video_);
  settle();
  return with_frame(BufferPtr{gst_buffer_new()}.get(), std::move(memory), layout);
}

void Neighbour::propose_pool(GstElement* sink) {
  const GstPadProbeCallback answer = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
    const auto& self = *static_cast<Neighbour*>(data);
    gst_query_add_allocation_pool(query, StandInLibrary::new_pool(self.site_).get(), 0, 0, 0);
    return GST_PAD_PROBE_HANDLED;
  };
  gst_pad_add_probe(ObjectPtr<GstPad>{gst_element_get_static_pad(sink, "sink")}.get(),
                    GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer, this, nullptr);
}

void Neighbour::consume(GstBuffer* buffer) {
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  const auto site = library_.site_of(memory);
  if (site && site->stream && site->stream != site_.stream) {
    library_.finish(site->context.get(), site->stream.get());
  }
  GstVideoInfo layout = video_;
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  std::ranges::copy(meta->offset, layout.offset);
  std::ranges::copy(meta->stride, layout.stride);
  copy_frame(stream_, new_host_frame(), video_, StandInLibrary::data_of(memory), layout);
  settle();
}

Bytes Neighbour::consumed() {
  stream_.finish();
  Bytes all;
  for (const BlockPtr& frame : host_frames_) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(frame->data());
    all.insert(all.end(), bytes, bytes + video_.size);
  }
  return all;
}

}  // namespace cudachunk::test
