// The C boundary of the public API.

#include <gst/cudachunk/cudachunk.h>

#include <algorithm>
#include <iterator>

#include "kernels/runtime/cache.hpp"
#include "kernels/runtime/watcher.hpp"
#include "plugins/api/loan.hpp"
#include "plugins/api/outside.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/memory/foreign.hpp"
#include "plugins/stream/frame_records.hpp"
#include "plugins/stream/frame_times.hpp"

using namespace cudachunk;

namespace {

struct View : GstCudaChunkView {
  View(GstBuffer* buffer, const GstCaps* caps, std::optional<Access> access, CUstream_st* stream)
      : GstCudaChunkView{}, loan{buffer, caps, access, stream} {
    const Layout& array = loan.description();
    data = loan.bytes().data();
    size = loan.bytes().size();
    device_id = loan.gpu().value_or(GST_CUDA_CHUNK_DEVICE_HOST);
    type = info(loan.type()).name;
    n_dims = static_cast<guint>(array.shape.size());
    shape = reinterpret_cast<const gint64*>(array.shape.data());
    strides = reinterpret_cast<const gint64*>(array.strides.data());
  }

  Loan loan;
};

std::optional<Access> access_of(GstMapFlags flags) {
  if ((flags & GST_MAP_WRITE) != 0) return Access::kWrite;
  return (flags & GST_MAP_READ) != 0 ? std::optional{Access::kRead} : std::nullopt;
}

std::vector<Fence> work_on(GstBuffer* buffer) {
  std::vector<Fence> fences;
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
    GstMemory* memory = gst_buffer_peek_memory(buffer, i);
    BlockPtr block = view_of(memory, Space::kDevice).block;
    if (!block) block = view_of(memory, Space::kPinned).block;
    if (block) {
      std::ranges::move(block->log()->conflicts(Access::kWrite), std::back_inserter(fences));
    } else if (const auto gpu = foreign::gpu_of(memory)) {
      fences.push_back(
          foreign::end_of_writing(memory, outside_placement(*gpu > 0 ? *gpu : -1).device));
    }
  }
  return fences;
}

ErrorPtr error_of(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
    return nullptr;
  } catch (...) {
    return current_error().to_error();
  }
}

}  // namespace

GstCudaChunkView* gst_cuda_chunk_borrow(GstBuffer* buffer, const GstCaps* caps, GstMapFlags access,
                                        CUstream_st* stream, GError** error) {
  g_return_val_if_fail(GST_IS_BUFFER(buffer), nullptr);
  g_return_val_if_fail(caps == nullptr || GST_IS_CAPS(caps), nullptr);
  return reporting_to(error, [&] { return new View{buffer, caps, access_of(access), stream}; });
}

gboolean gst_cuda_chunk_hand_back(GstCudaChunkView* view, GError** error) {
  g_return_val_if_fail(view != nullptr, FALSE);
  const std::unique_ptr<View> owned{static_cast<View*>(view)};
  return reporting_to(error, [&] {
    owned->loan.end();
    return TRUE;
  });
}

GstBuffer* gst_cuda_chunk_wrap(gint device_id, GstMemoryFlags flags, gpointer data, gsize size,
                               CUstream_st* stream, gpointer user_data, GDestroyNotify release,
                               GError** error) {
  return reporting_to(error, [&] {
    MemoryPtr memory = wrap_outside(device_id, {static_cast<std::byte*>(data), size}, stream, [=] {
      if (release != nullptr) release(user_data);
    });
    GST_MINI_OBJECT_FLAG_SET(memory.get(), flags & GST_MEMORY_FLAG_READONLY);
    GstBuffer* buffer = gst_buffer_new();
    gst_buffer_append_memory(buffer, memory.release());
    return buffer;
  });
}

GstAllocator* gst_cuda_chunk_allocator_new(gint device_id, GstCudaChunkSpace space,
                                           GError** error) {
  g_return_val_if_fail(space == GST_CUDA_CHUNK_SPACE_DEVICE || space == GST_CUDA_CHUNK_SPACE_PINNED,
                       nullptr);
  return reporting_to(error, [&] {
    return make_allocator(outside_placement(device_id),
                          space == GST_CUDA_CHUNK_SPACE_DEVICE ? Space::kDevice : Space::kPinned)
        .release();
  });
}

void gst_cuda_chunk_when_done(GstBuffer* buffer, GstCudaChunkDoneFunc func, gpointer user_data) {
  g_return_if_fail(GST_IS_BUFFER(buffer));
  g_return_if_fail(func != nullptr);
  std::vector<Fence> fences;
  std::exception_ptr at_once;
  try {
    fences = work_on(buffer);
  } catch (...) {
    at_once = std::current_exception();
  }
  const std::shared_ptr<GstBuffer> held{gst_buffer_ref(buffer), gst_buffer_unref};
  when_reached(std::move(fences), [=](const std::exception_ptr& failure) {
    func(held.get(), error_of(at_once ? at_once : failure).get(), user_data);
  });
}

gsize gst_cuda_chunk_empty_cache() { return Cache::shared().clear(); }

const GstClockTime* gst_cuda_chunk_get_frame_times(GstBuffer* buffer, guint* n_frames) {
  g_return_val_if_fail(GST_IS_BUFFER(buffer), nullptr);
  g_return_val_if_fail(n_frames != nullptr, nullptr);
  const auto times = frame_times(buffer);
  *n_frames = static_cast<guint>(times.size());
  return times.data();
}

const GstCudaChunkFrame* gst_cuda_chunk_get_frame(GstBuffer* buffer, guint index) {
  g_return_val_if_fail(GST_IS_BUFFER(buffer), nullptr);
  const auto records = frame_records(buffer);
  return index < records.size() ? &records[index] : nullptr;
}
