#include "plugins/memory/memory.hpp"

#include <cstring>
#include <mutex>
#include <utility>

#include "plugins/gobject/error.hpp"
#include "plugins/stream/metadata.hpp"

namespace cudachunk {
namespace {

// The first address from `data` on that has none of the bits of `mask`.
std::byte* aligned(void* data, gsize mask) {
  return static_cast<std::byte*>(data) + (-reinterpret_cast<std::uintptr_t>(data) & mask);
}

// What a block needs beyond its contents, to start at such an address.
gsize slack_for(gsize mask) { return mask < kBlockAlignment ? 0 : mask; }

// The host's copy of mapped device memory. Maps that are open together share it, as those of a
// video frame's planes must.
struct Shadow {
  std::mutex mutex;
  Owned<void, g_free> storage;
  std::byte* bytes = nullptr;  // `maxsize` of them, aligned as the memory says.
  int maps = 0;
  bool written = false;
};

// A shared sub-memory holds the block too, and counts its offset from the same start.
struct BlockMemory : GstMemory {
  [[nodiscard]] std::byte* start() const { return aligned(block->data() + base, align); }

  BlockPtr block;
  gsize base;  // Of its part of the block.
  Shadow shadow;
};

struct BlockAllocator : GstAllocator {
  Space space;
  std::weak_ptr<SlabPool> pool;         // Of an upload, which falls back on ordinary memory.
  std::unique_ptr<BlockPool> own_pool;  // Of an application, which gets no other memory.
  GWeakRef element;  // If any: the one that posts an error when no memory is left.
};

BlockMemory& unwrap(GstMemory* memory) { return *static_cast<BlockMemory*>(memory); }
BlockAllocator& unwrap(gpointer allocator) { return *static_cast<BlockAllocator*>(allocator); }

GstMemory* new_memory(GstAllocator* allocator, Slice slice, GstMemory* parent, int flags,
                      gsize maxsize, gsize align, gsize offset, gsize size) {
  // A block of someone else's memory may start anywhere.
  if (std::byte* start = slice.block->data() + slice.offset;
      aligned(start, kBlockAlignment - 1) == start)
    align |= kBlockAlignment - 1;
  auto* memory = new BlockMemory{{}, std::move(slice.block), slice.offset, {}};
  gst_memory_init(memory, static_cast<GstMemoryFlags>(flags), allocator, parent, maxsize, align,
                  offset, size);
  return memory;
}

gsize size_of_part(const GstMemory* memory, gssize offset, gssize size) {
  return size >= 0 ? size : memory->size - offset;
}

GstMemory* share_part(GstMemory* memory, gssize offset, gssize size) {
  GstMemory* parent = memory->parent != nullptr ? memory->parent : memory;
  const int flags = static_cast<int>(GST_MINI_OBJECT_FLAGS(parent)) | GST_MEMORY_FLAG_READONLY;
  return new_memory(memory->allocator, {unwrap(memory).block, unwrap(memory).base}, parent, flags,
                    memory->maxsize, memory->align, memory->offset + offset,
                    size_of_part(memory, offset, size));
}

gboolean is_span(GstMemory* first, GstMemory* second, gsize* offset) {
  if (offset != nullptr) *offset = first->offset - first->parent->offset;
  return first->offset + first->size == second->offset;
}

gpointer map_pinned(GstMemory* memory, gsize /*maxsize*/, GstMapFlags /*flags*/) {
  return unwrap(memory).start();
}

// The shadow is filled for writers too: they may change only a part. A sub-memory is read-only and
// may be a small part of its parent, so only its own bytes are fetched.
gpointer map_device(GstMemory* memory, GstMapInfo* /*info*/, gsize /*maxsize*/) noexcept try {
  const Block& block = *unwrap(memory).block;
  Shadow& shadow = unwrap(memory).shadow;
  const std::scoped_lock lock{shadow.mutex};
  if (shadow.maps == 0) {
    shadow.storage.reset(g_try_malloc(memory->maxsize + memory->align));
    if (!shadow.storage) throw std::bad_alloc{};
    shadow.bytes = aligned(shadow.storage.get(), memory->align);
    const bool is_part = memory->parent != nullptr;
    const gsize first = is_part ? memory->offset : 0;
    block.log()->wait(Access::kRead);
    block.placement().device->copy_now(shadow.bytes + first, unwrap(memory).start() + first,
                                       is_part ? memory->size : memory->maxsize);
  }
  ++shadow.maps;
  return shadow.bytes;
} catch (...) {
  log_current_exception("map device memory");
  return nullptr;
}

void unmap_device(GstMemory* memory, GstMapInfo* info) noexcept try {
  const Block& block = *unwrap(memory).block;
  Shadow& shadow = unwrap(memory).shadow;
  const std::scoped_lock lock{shadow.mutex};
  shadow.written = shadow.written || (info->flags & GST_MAP_WRITE) != 0;
  if (--shadow.maps != 0) return;
  const auto storage = std::move(shadow.storage);
  if (!std::exchange(shadow.written, false)) return;
  block.log()->wait(Access::kWrite);
  block.placement().device->copy_now(unwrap(memory).start(), shadow.bytes, memory->maxsize);
} catch (...) {
  log_current_exception("write mapped memory back to the device");
}

// The default would copy into system memory, under caps that promise device memory.
GstMemory* copy_device(GstMemory* memory, gssize offset, gssize size) noexcept try {
  const Block& from = *unwrap(memory).block;
  const gsize bytes = size_of_part(memory, offset, size);
  auto to = std::make_shared<Block>(from.placement(), Space::kDevice,
                                    std::max<gsize>(bytes, 1) + slack_for(memory->align));
  MemoryPtr copy{
      new_memory(memory->allocator, {std::move(to)}, nullptr, 0, bytes, memory->align, 0, bytes)};
  from.log()->wait(Access::kRead);
  from.placement().device->copy_now(unwrap(copy.get()).start(),
                                    unwrap(memory).start() + memory->offset + offset, bytes);
  return copy.release();
} catch (...) {
  log_current_exception("copy device memory");
  return nullptr;
}

void clear_margins(std::byte* start, gsize size, const GstAllocationParams& params) {
  if ((params.flags & GST_MEMORY_FLAG_ZERO_PREFIXED) != 0) std::memset(start, 0, params.prefix);
  if ((params.flags & GST_MEMORY_FLAG_ZERO_PADDED) != 0)
    std::memset(start + params.prefix + size, 0, params.padding);
}

// Stock sources would report only "Internal data stream error".
void report_no_memory(BlockAllocator& allocator, gsize size) {
  const ObjectPtr<GstElement> element{GST_ELEMENT(g_weak_ref_get(&allocator.element))};
  if (!element) return;
  GST_ELEMENT_ERROR(element.get(), RESOURCE, NO_SPACE_LEFT,
                    ("Out of host memory for a buffer of %zu bytes. Lower chunk-size on "
                     "cudaupload, or the size of one item (dims).",
                     size),
                    (nullptr));
}

// Without a block if the memory is to be ordinary.
Slice slice_for(BlockAllocator& allocator, gsize bytes, gsize align) {
  if (allocator.own_pool) return {allocator.own_pool->acquire(bytes + slack_for(align))};
  const auto pool = allocator.pool.lock();
  return pool && bytes > kMostCopiedBytes ? pool->acquire(bytes + slack_for(align), align + 1)
                                          : Slice{};
}

GstMemory* allocate(GstAllocator* allocator, gsize size, GstAllocationParams* params) noexcept {
  const gsize maxsize = params->prefix + size + params->padding;
  const gsize align = params->align | gst_memory_alignment;
  try {
    Slice slice = size <= kMostItemBytes ? slice_for(unwrap(allocator), maxsize, align) : Slice{};
    if (slice.block) {
      int flags = params->flags;
      if (unwrap(allocator).space == Space::kDevice) {
        flags &= ~(GST_MEMORY_FLAG_ZERO_PREFIXED | GST_MEMORY_FLAG_ZERO_PADDED);
      } else {
        clear_margins(aligned(slice.block->data() + slice.offset, align), size, *params);
      }
      return new_memory(allocator, std::move(slice), nullptr, flags, maxsize, align, params->prefix,
                        size);
    }
  } catch (...) {
    // If the fault lasts, staging this memory meets it again, and can post it.
    log_current_exception("allocate memory");
  }
  if (unwrap(allocator).own_pool) return nullptr;
  MemoryPtr memory = try_system_memory(size, *params);
  if (!memory) report_no_memory(unwrap(allocator), size);
  return memory.release();
}

void class_init(gpointer klass, gpointer /*data*/) {
  GST_ALLOCATOR_CLASS(klass)->alloc = allocate;
  GST_ALLOCATOR_CLASS(klass)->free = [](GstAllocator*, GstMemory* memory) {
    delete &unwrap(memory);
  };
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    std::destroy_at(&unwrap(object).pool);
    std::destroy_at(&unwrap(object).own_pool);
    g_weak_ref_clear(&unwrap(object).element);
    G_OBJECT_CLASS(g_type_class_peek(GST_TYPE_ALLOCATOR))->finalize(object);
  };
}

GType allocator_type() {
  static const GType type = g_type_register_static_simple(
      GST_TYPE_ALLOCATOR, "GstCudaChunkAllocator", sizeof(GstAllocatorClass), class_init,
      sizeof(BlockAllocator), nullptr, GTypeFlags{});
  return type;
}

GstAllocator* new_allocator(Space space, std::weak_ptr<SlabPool> pool) {
  auto& allocator = unwrap(gst_object_ref_sink(g_object_new(allocator_type(), nullptr)));
  allocator.space = space;
  std::construct_at(&allocator.pool, std::move(pool));
  std::construct_at(&allocator.own_pool);
  g_weak_ref_init(&allocator.element, nullptr);
  allocator.mem_share = share_part;
  allocator.mem_is_span = is_span;
  if (space == Space::kDevice) {
    allocator.mem_type = "CUDAChunk";
    allocator.mem_map_full = map_device;
    allocator.mem_unmap_full = unmap_device;
    allocator.mem_copy = copy_device;
  } else {
    allocator.mem_type = "CUDAChunkPinned";
    allocator.mem_map = map_pinned;
    allocator.mem_unmap = [](GstMemory*) {};
  }
  return &allocator;
}

GstAllocator* new_wrapping_allocator(Space space) {
  GstAllocator* allocator = new_allocator(space, {});
  GST_OBJECT_FLAG_SET(allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
  GST_OBJECT_FLAG_SET(allocator, GST_OBJECT_FLAG_MAY_BE_LEAKED);
  return allocator;
}

}  // namespace

MemoryPtr try_system_memory(std::size_t size, const GstAllocationParams& params) noexcept {
  const gsize maxsize = params.prefix + size + params.padding;
  const gsize align = params.align | gst_memory_alignment;
  gpointer storage = size <= kMostItemBytes ? g_try_malloc(maxsize + align) : nullptr;
  if (storage == nullptr) return nullptr;
  std::byte* start = aligned(storage, align);
  clear_margins(start, size, params);
  MemoryPtr memory{
      gst_memory_new_wrapped(params.flags, start, maxsize, params.prefix, size, storage, g_free)};
  memory->align = align;
  return memory;
}

MemoryPtr copy_to_system_memory(GstBuffer* buffer, std::size_t offset, std::size_t size) {
  MemoryPtr memory = try_system_memory(size);
  GstMapInfo map{};
  if (!memory || !gst_memory_map(memory.get(), &map, GST_MAP_WRITE)) throw std::bad_alloc{};
  const MapPtr mapped{&map};
  gst_buffer_extract(buffer, offset, map.data, size);
  return memory;
}

MemoryPtr wrap_block(Space space, BlockPtr block, std::size_t size) {
  static GstAllocator* const device = new_wrapping_allocator(Space::kDevice);
  static GstAllocator* const pinned = new_wrapping_allocator(Space::kPinned);
  return MemoryPtr{new_memory(space == Space::kDevice ? device : pinned, {std::move(block)},
                              nullptr, 0, size, 0, 0, size)};
}

BlockView view_of(GstMemory* memory, Space space) {
  GstAllocator* allocator = memory->allocator;
  if (allocator == nullptr || G_OBJECT_TYPE(allocator) != allocator_type() ||
      unwrap(allocator).space != space) {
    return {};
  }
  const BlockMemory& own = unwrap(memory);
  return {own.block, own.start() - own.block->data() + memory->offset, memory->size};
}

bool owns_memory(GstBuffer* buffer) {
  if (!gst_buffer_is_writable(buffer) || gst_buffer_n_memory(buffer) != 1) return false;
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  // Sub-memories hold a reference to their parent, so the count covers them.
  return !GST_MEMORY_IS_READONLY(memory) && GST_MINI_OBJECT_REFCOUNT_VALUE(memory) == 1;
}

BlockView device_view(GstBuffer* buffer, guint index) {
  BlockView view = view_of(gst_buffer_peek_memory(buffer, index), Space::kDevice);
  if (!view.block) {
    throw FormatError{"The input is not in device memory. Put cudaupload before this element."};
  }
  return view;
}

// Only an application that appends chunks to each other makes such buffers, so this is slow.
BufferPtr join_memories(GstBuffer* buffer) {
  const std::size_t size = gst_buffer_get_size(buffer);
  const Placement placement = device_view(buffer, 0).block->placement();
  auto joined = std::make_shared<Block>(placement, Space::kDevice, size);
  std::byte* to = joined->data();
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
    const BlockView part = device_view(buffer, i);
    part.block->log()->wait(Access::kRead);
    placement.device->copy_now(to, part.data(), part.size);
    to += part.size;
  }
  return with_memory(buffer, wrap_block(Space::kDevice, std::move(joined), size));
}

ObjectPtr<GstAllocator> make_allocator(const Placement& placement, Space space) {
  ObjectPtr<GstAllocator> allocator{new_allocator(space, {})};
  unwrap(allocator.get()).own_pool = std::make_unique<BlockPool>(placement, space);
  return allocator;
}

std::optional<Placement> placement_of(GstAllocator* allocator) {
  const bool is_ours = allocator != nullptr && G_OBJECT_TYPE(allocator) == allocator_type();
  const auto pool = is_ours ? unwrap(allocator).pool.lock() : nullptr;
  return pool ? std::optional{pool->placement()} : std::nullopt;
}

void post_failures_from(GstAllocator* allocator, GstElement* element) {
  g_weak_ref_set(&unwrap(allocator).element, element);
}

ObjectPtr<GstAllocator> make_pinned_allocator(std::weak_ptr<SlabPool> pool) {
  return ObjectPtr<GstAllocator>{new_allocator(Space::kPinned, std::move(pool))};
}

}  // namespace cudachunk
