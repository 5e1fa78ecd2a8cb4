// The only file that knows libgstcuda's symbols and structures.

#include <dlfcn.h>

#include <map>
#include <mutex>
#include <string>

#include "kernels/runtime/cuda/symbol.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/nvcodec/library.hpp"

namespace cudachunk::nvcodec {
namespace {

constexpr const char* kFile = "libgstcuda-1.0.so.0";

// The public heads of GstCudaMemory and GstCudaBufferPool.
struct CudaMemory : GstMemory {
  GstObject* context;
  GstVideoInfo info;
};
struct CudaPool : GstBufferPool {
  GstObject* context;
};

[[noreturn]] void refuse(const std::string& reason) {
  throw FormatError{"memory:CUDAMemory cannot be used: " + reason +
                    ". It needs the NVIDIA driver and gst-plugins-bad 1.22 to 1.28. Between "
                    "cudachunk elements, leave the caps open or ask for memory:CUDAChunk."};
}

// The copy that nvcodec has loaded, else the one that matches the core, else any.
void* open_library() {
  void* library = dlopen(kFile, RTLD_NOW | RTLD_NOLOAD);
  if (library == nullptr) library = dlopen((core_folder() + '/' + kFile).c_str(), RTLD_NOW);
  if (library == nullptr) library = dlopen(kFile, RTLD_NOW);
  if (library == nullptr) refuse(dlerror());  // NOLINT(concurrency-mt-unsafe): glibc's is.
  return library;
}

class StockLibrary final : public Library {
 public:
  StockLibrary() {
    if (!load_driver_()) refuse("libgstcuda finds no driver");
    register_allocator_();
  }

  std::optional<Site> site_of(GstMemory* memory) const override {
    if (!is_frame_(memory)) return std::nullopt;
    GstMiniObject* stream = has_streams_ ? stream_of_frame_(memory) : nullptr;
    return Site{share(static_cast<CudaMemory*>(memory)->context),
                MiniObjectPtr{stream != nullptr ? gst_mini_object_ref(stream) : nullptr}};
  }

  std::optional<Site> site_of(GstBufferPool* pool) const override {
    if (!G_TYPE_CHECK_INSTANCE_TYPE(pool, pool_type_())) return std::nullopt;
    const StructurePtr config{gst_buffer_pool_get_config(pool)};
    return Site{share(static_cast<CudaPool*>(pool)->context),
                MiniObjectPtr{has_streams_ ? stream_of_config_(config.get()) : nullptr}};
  }

  GstVideoInfo layout_of(GstMemory* frame) const override {
    return static_cast<CudaMemory*>(frame)->info;
  }

  ObjectPtr<GstObject> context_for(const Device& device) const override {
    const auto [index, primary, architecture] = device.identity();
    ObjectPtr<GstObject> context{primary == nullptr ? new_context_(index) : nullptr};
    if (primary != nullptr) {
      // nvcodec compares contexts by their wrappers, so each GPU gets just one.
      const std::scoped_lock lock{mutex_};
      auto& wrapper = wrappers_[index];
      if (!wrapper) wrapper.reset(wrap_context_(primary, index));
      if (wrapper) GST_OBJECT_FLAG_SET(wrapper.get(), GST_OBJECT_FLAG_MAY_BE_LEAKED);
      context = share(wrapper.get());
    }
    if (!context) refuse("libgstcuda cannot open GPU " + std::to_string(index));
    return context;
  }

  bool shares(GstObject* context, const Device& device) const override {
    return context_handle_(context) == device.identity().context;
  }

  int gpu_of(GstObject* context) const override {
    guint index = 0;
    g_object_get(context, "cuda-device-id", &index, nullptr);
    return static_cast<int>(index);
  }

  MiniObjectPtr new_stream(GstObject* context) const override {
    const RelaxedCapture relaxed;
    return MiniObjectPtr{has_streams_ ? new_stream_(context) : nullptr};
  }

  // nvcodec makes blocking streams, so the legacy default stream is ordered with all of them.
  std::unique_ptr<Stream> borrow(Device& device, GstMiniObject* stream) const override {
    return device.borrow_stream(handle_of(stream));
  }

  void finish(GstObject* context, GstMiniObject* stream) const override {
    const RelaxedCapture relaxed;
    if (!push_context_(context)) throw DeviceError{"nvcodec's CUDA context cannot be used."};
    const int status = synchronize_(handle_of(stream));
    pop_context_(nullptr);
    if (status != 0) {
      throw DeviceError{"The work of an nvcodec element failed with CUDA error " +
                        std::to_string(status) + "."};
    }
  }

  MemoryPtr allocate(const Site& site, const GstVideoInfo& video) const override {
    // The same function, before and after it gained a stream.
    GstMemory* (*unlabelled)(GstAllocator*, GstObject*, const GstVideoInfo*) = allocate_;
    GstMemory* (*labelled)(GstAllocator*, GstObject*, GstMiniObject*, const GstVideoInfo*) =
        allocate_;
    const ObjectPtr<GstAllocator> allocator{gst_allocator_find("gst.cuda.memory")};
    const RelaxedCapture relaxed;
    GstObject* context = site.context.get();
    MemoryPtr frame{has_streams_ ? labelled(allocator.get(), context, site.stream.get(), &video)
                                 : unlabelled(allocator.get(), context, &video)};
    if (!frame) throw OutOfMemory{Space::kDevice, video.size};
    return frame;
  }

 private:
  Symbol find(const char* name, bool needed = true) const {
    void* address = dlsym(library_, name);
    if (address == nullptr && needed) refuse(std::string{"this libgstcuda lacks "} + name);
    return {address};
  }

  CUstream_st* handle_of(GstMiniObject* stream) const {
    return stream != nullptr ? stream_handle_(stream) : nullptr;
  }

  void* library_ = open_library();
  gboolean (*load_driver_)() = find("gst_cuda_load_library");
  void (*register_allocator_)() = find("gst_cuda_memory_init_once");
  gboolean (*is_frame_)(GstMemory*) = find("gst_is_cuda_memory");
  GType (*pool_type_)() = find("gst_cuda_buffer_pool_get_type");
  GstObject* (*new_context_)(guint) = find("gst_cuda_context_new");
  GstObject* (*wrap_context_)(CUctx_st*, int) = find("gst_cuda_context_new_wrapped");
  CUctx_st* (*context_handle_)(GstObject*) = find("gst_cuda_context_get_handle");
  gboolean (*push_context_)(GstObject*) = find("gst_cuda_context_push");
  gboolean (*pop_context_)(CUctx_st**) = find("gst_cuda_context_pop");
  int (*synchronize_)(CUstream_st*) = find("CuStreamSynchronize");
  Symbol allocate_ = find("gst_cuda_allocator_alloc");

  // From 1.24 on.
  GstMiniObject* (*new_stream_)(GstObject*) = find("gst_cuda_stream_new", false);
  bool has_streams_ = new_stream_ != nullptr;
  CUstream_st* (*stream_handle_)(GstMiniObject*) = find("gst_cuda_stream_get_handle", has_streams_);
  GstMiniObject* (*stream_of_frame_)(GstMemory*) = find("gst_cuda_memory_get_stream", has_streams_);
  GstMiniObject* (*stream_of_config_)(GstStructure*) =
      find("gst_buffer_pool_config_get_cuda_stream", has_streams_);

  mutable std::mutex mutex_;
  mutable std::map<int, ObjectPtr<GstObject>> wrappers_;
};

}  // namespace

const Library& stock_library() {
  // Never destroyed: static destructors run too late to call CUDA.
  static const auto& library = *new StockLibrary;
  return library;
}

}  // namespace cudachunk::nvcodec
