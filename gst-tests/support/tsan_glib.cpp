// GLib's mutexes and queues, and GStreamer's reference counts, use futexes and atomics in code that
// ThreadSanitizer does not see. These wrappers take the place of the library's functions, and
// declare the ordering that they give. Only linked into builds with that sanitizer.

#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

#define REAL(function) \
  static const auto real = reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

extern "C" {

void g_mutex_lock(GMutex* mutex) {
  REAL(g_mutex_lock);
  real(mutex);
  __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex* mutex) {
  REAL(g_mutex_unlock);
  __tsan_release(mutex);
  real(mutex);
}

void g_rec_mutex_lock(GRecMutex* mutex) {
  REAL(g_rec_mutex_lock);
  real(mutex);
  __tsan_acquire(mutex);
}

void g_rec_mutex_unlock(GRecMutex* mutex) {
  REAL(g_rec_mutex_unlock);
  __tsan_release(mutex);
  real(mutex);
}

void g_cond_wait(GCond* cond, GMutex* mutex) {
  REAL(g_cond_wait);
  __tsan_release(mutex);
  real(cond, mutex);
  __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond* cond, GMutex* mutex, gint64 end_time) {
  REAL(g_cond_wait_until);
  __tsan_release(mutex);
  const gboolean signalled = real(cond, mutex, end_time);
  __tsan_acquire(mutex);
  return signalled;
}

// GstHarness hands its buffers over in one of these.
void g_async_queue_push(GAsyncQueue* queue, gpointer data) {
  REAL(g_async_queue_push);
  __tsan_release(queue);
  real(queue, data);
}

gpointer g_async_queue_timeout_pop(GAsyncQueue* queue, guint64 timeout) {
  REAL(g_async_queue_timeout_pop);
  gpointer data = real(queue, timeout);
  __tsan_acquire(queue);
  return data;
}

// Whoever lets go of a buffer has finished with its memory before the last owner frees it.
void gst_buffer_unref(GstBuffer* buffer) {
  REAL(gst_buffer_unref);
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i)
    __tsan_release(gst_buffer_peek_memory(buffer, i));
  real(buffer);
}

void gst_memory_init(GstMemory* mem, GstMemoryFlags flags, GstAllocator* allocator,
                     GstMemory* parent, gsize maxsize, gsize align, gsize offset, gsize size) {
  REAL(gst_memory_init);
  real(mem, flags, allocator, parent, maxsize, align, offset, size);
  gst_mini_object_weak_ref(
      GST_MINI_OBJECT_CAST(mem), [](gpointer, GstMiniObject* dying) { __tsan_acquire(dying); },
      nullptr);
}

}  // extern "C"
