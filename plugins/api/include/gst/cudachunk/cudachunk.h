/* The C API of gst-cudachunk. Build with `pkg-config --cflags --libs gstcudachunk-1.0`.
 *
 * Every function may be called from any thread, after gst_init(). None changes the thread's
 * current CUDA device. A stream is a cudaStream_t or CUstream in the GPU's primary context, which
 * is the one that the CUDA runtime uses; NULL is the legacy default stream.
 */
#ifndef GST_CUDA_CHUNK_H
#define GST_CUDA_CHUNK_H

#include <gst/gst.h>

G_BEGIN_DECLS

/* NOLINTBEGIN(modernize-*,performance-enum-size): this is C. */

struct CUstream_st;

/** The caps feature of buffers in device memory. */
#define GST_CAPS_FEATURE_MEMORY_CUDA_CHUNK "memory:CUDAChunk"

/** In place of a GPU's index: what cudaupload would choose with its default properties. */
#define GST_CUDA_CHUNK_DEVICE_AUTO (-1)
/** In place of a GPU's index: the host. Its addresses are ordinary, and it ignores streams. */
#define GST_CUDA_CHUNK_DEVICE_HOST (-2)

/**
 * GstCudaChunkView:
 * @data: the address of the first sample
 * @size: the bytes from @data to the end of the buffer
 * @device_id: the CUDA index of the GPU, or %GST_CUDA_CHUNK_DEVICE_HOST
 * @type: the sample type as in caps, such as "float32"
 * @n_dims: the length of @shape and of @strides; at least 1
 * @shape: (array length=n_dims): the extents, outermost first
 * @strides: (array length=n_dims): the steps, in bytes
 *
 * A borrowed buffer. Only gst_cuda_chunk_borrow() makes these, so fields may be added.
 */
typedef struct {
  gpointer data;
  gsize size;
  gint device_id;
  const gchar* type;
  guint n_dims;
  const gint64* shape;
  const gint64* strides;
} GstCudaChunkView;

/**
 * gst_cuda_chunk_borrow:
 * @buffer: a buffer in our device memory, in nvcodec's or in system memory
 * @caps: (nullable): its caps; without them it is described as bytes
 * @access: %GST_MAP_READ, %GST_MAP_WRITE or both; 0 only describes, and orders nothing
 * @stream: the stream that will use the memory, on the buffer's GPU
 * @error: return location for a #GError
 *
 * Makes @stream wait for the work on @buffer that conflicts with @access. The host does not wait,
 * except on the host back end and for nvcodec's frames in another CUDA context. The view keeps the
 * memory alive, also beyond its pipeline.
 *
 * To write, @buffer must be writable, and must not be pushed before the view is handed back. If
 * other buffers share its memory, it first gets a copy of its own, made on @stream.
 *
 * Returns: (transfer full) (nullable): a view for gst_cuda_chunk_hand_back(), or %NULL on error
 */
GstCudaChunkView* gst_cuda_chunk_borrow(GstBuffer* buffer, const GstCaps* caps, GstMapFlags access,
                                        struct CUstream_st* stream, GError** error);

/**
 * gst_cuda_chunk_hand_back:
 * @view: (transfer full): a view, which is freed in any case
 * @error: return location for a #GError
 *
 * Orders every later use of the memory after the work that is now enqueued on the view's stream,
 * which must still exist. The host does not wait.
 *
 * Returns: %FALSE if CUDA failed
 */
gboolean gst_cuda_chunk_hand_back(GstCudaChunkView* view, GError** error);

/**
 * gst_cuda_chunk_wrap:
 * @device_id: the GPU that has @data; %GST_CUDA_CHUNK_DEVICE_AUTO finds it
 * @flags: %GST_MEMORY_FLAG_READONLY, or 0 to let stages work in place
 * @data: the caller's device memory, aligned for its sample type
 * @size: its length in bytes; not 0
 * @stream: the stream whose work so far fills the memory
 * @user_data: (nullable): for @release
 * @release: (nullable): called once, on the callback thread, when the buffer is gone and all work
 *   on it has ended. It is not called if this function fails.
 * @error: return location for a #GError
 *
 * Makes a buffer of the caller's memory, for appsrc. Neither the host nor @stream waits.
 *
 * Returns: (transfer full) (nullable): a buffer in device memory, or %NULL on error
 */
GstBuffer* gst_cuda_chunk_wrap(gint device_id, GstMemoryFlags flags, gpointer data, gsize size,
                               struct CUstream_st* stream, gpointer user_data,
                               GDestroyNotify release, GError** error);

/**
 * GstCudaChunkSpace:
 * @GST_CUDA_CHUNK_SPACE_DEVICE: device memory, to fill through gst_cuda_chunk_borrow()
 * @GST_CUDA_CHUNK_SPACE_PINNED: system memory that cudaupload sends without staging it
 */
typedef enum { GST_CUDA_CHUNK_SPACE_DEVICE, GST_CUDA_CHUNK_SPACE_PINNED } GstCudaChunkSpace;

/**
 * gst_cuda_chunk_allocator_new:
 * @device_id: a GPU's index, %GST_CUDA_CHUNK_DEVICE_AUTO or %GST_CUDA_CHUNK_DEVICE_HOST
 * @space: the kind of memory
 * @error: return location for a #GError
 *
 * Makes an allocator for gst_buffer_new_allocate(), which returns %NULL when memory runs out.
 * Freed memory is reused, and released when the allocator and all its memory are gone, to
 * the cache that gst_cuda_chunk_empty_cache() empties.
 *
 * Returns: (transfer full) (nullable): the allocator, or %NULL on error
 */
GstAllocator* gst_cuda_chunk_allocator_new(gint device_id, GstCudaChunkSpace space, GError** error);

/**
 * GstCudaChunkDoneFunc:
 * @buffer: (transfer none): the buffer
 * @error: (nullable): %NULL, or why its work failed
 * @user_data: as given
 *
 * Runs on the callback thread, where CUDA and GStreamer may be called. The process has one such
 * thread, so a function that blocks holds up the others.
 */
typedef void (*GstCudaChunkDoneFunc)(GstBuffer* buffer, const GError* error, gpointer user_data);

/**
 * gst_cuda_chunk_when_done:
 * @buffer: a buffer; it is referenced, and so not writable, until @func returns
 * @func: (scope async): the function to call
 * @user_data: (nullable): for @func
 *
 * Calls @func exactly once, when all work enqueued on @buffer so far has ended or failed. A flush,
 * an error or the end of the pipeline does not cancel it.
 *
 * A buffer that still waits in an element has no work yet. So to refill host memory, do not keep
 * it: allocate again, and the allocator reuses what the pipeline has let go.
 */
void gst_cuda_chunk_when_done(GstBuffer* buffer, GstCudaChunkDoneFunc func, gpointer user_data);

/**
 * gst_cuda_chunk_empty_cache:
 *
 * Frees the device and pinned memory, cuFFT plans and compiled expressions that the process keeps
 * for its next pipeline: at most 256 MiB in all. What is in use stays. Any thread may call it at
 * any time, but freeing waits for the GPU.
 *
 * Returns: about how many bytes were freed
 */
gsize gst_cuda_chunk_empty_cache(void);

/**
 * gst_cuda_chunk_get_frame_times:
 * @buffer: a buffer
 * @n_frames: (out): the number of frames in the batch; 0 if it is none
 *
 * Returns: (transfer none) (array length=n_frames) (nullable): the PTS of each frame that
 *   cudachunktensor or cudachunkbatch put in @buffer; of a clip, its first frame's
 */
const GstClockTime* gst_cuda_chunk_get_frame_times(GstBuffer* buffer, guint* n_frames);

/**
 * GstCudaChunkFrame:
 * @source: the number of its pad on cudachunkbatch, or of its file in cudachunkvideosrc; else 0
 * @clip_length: the frames in each item of the batch; 0 unless those are clips
 * @number: it counts the frames of that source, from 0
 * @time: its PTS
 * @width: of the frame as it is seen: upright, and after its crop meta
 * @height: likewise
 * @scale_x: the point (x, y) of that is (x * @scale_x + @offset_x, y * @scale_y + @offset_y) in
 *   the tensor, where (0, 0) is the outer corner of the first pixel
 * @scale_y: see @scale_x
 * @offset_x: negative if the frame is cropped
 * @offset_y: likewise
 *
 * Where a frame of a batch came from, and how it was placed. Only the library makes these, so
 * fields may be added.
 */
typedef struct {
  guint source;
  guint clip_length;
  guint64 number;
  GstClockTime time;
  gint width;
  gint height;
  gdouble scale_x;
  gdouble scale_y;
  gint offset_x;
  gint offset_y;
} GstCudaChunkFrame;

/**
 * gst_cuda_chunk_get_frame:
 * @buffer: a batch of frames, or what a model or another stage has made of each
 * @index: from 0; the frames of clips follow each other
 *
 * Returns: (transfer none) (nullable): that frame, or %NULL after the last
 */
const GstCudaChunkFrame* gst_cuda_chunk_get_frame(GstBuffer* buffer, guint index);

/* NOLINTEND(modernize-*,performance-enum-size) */

G_END_DECLS

#endif /* GST_CUDA_CHUNK_H */
