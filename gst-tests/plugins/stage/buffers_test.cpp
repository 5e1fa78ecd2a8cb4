// Odd buffers, what travels with them, and sizes beyond 32 bits.

#include <sys/mman.h>

#include "gst-tests/support/fixture.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Buffers);

TEST_P(Buffers, MayHaveSeveralMemoriesAtOddAddressesOrNone) {
  const Bytes input = random_floats(1000);
  for (const std::string dims : {"0", "500"}) {
    Rig rig{main_job(), probe, "tensor/strided,type=float32,dims=<" + dims + '>'};
    for (std::size_t at = 0; at < input.size();) {
      BufferPtr buffer{gst_buffer_new()};
      for (const std::size_t size : {1, 0, 998, 1001}) {
        gst_buffer_append_memory(buffer.get(),
                                 gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY,
                                                        const_cast<std::uint8_t*>(input.data()),
                                                        input.size(), at, size, nullptr, nullptr));
        at += size;
      }
      EXPECT_EQ(rig.source.push(std::move(buffer)), GST_FLOW_OK);
      EXPECT_EQ(rig.source.push(BufferPtr{gst_buffer_new()}), GST_FLOW_OK);
    }
    const auto output = rig.finish();
    EXPECT_THAT(sizes_of(output), ElementsAre(2000, 0, 2000, 0));
    EXPECT_EQ(difference(bytes_of(output), doubled(input)), "");
  }
}

TEST_P(Buffers, NnstreamerTensorsKeepTheirCaps) {
  Rig rig{main_job(), probe,
          "other/tensors,format=static,num_tensors=1,types=int16,dimensions=3:2:1:1,framerate=0/1"};
  rig.source.push(bytes_of<std::int16_t>({1, 2, 3, 4, 5, 20000}), 12);
  EXPECT_THAT(values_of<std::int16_t>(bytes_of(rig.finish())), ElementsAre(2, 4, 6, 8, 10, 32767));
  EXPECT_THAT(rig.output_caps(),
              AllOf(testing::StartsWith("other/tensors,"), HasSubstr("3:2:1:1")));
}

// Describes everything that reaches the sink, in order.
GstPadProbeReturn describe(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer lines) {
  std::ostringstream line;
  if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) {
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    line << gst_buffer_get_size(buffer) << ' ' << buffer->pts << ' ' << buffer->dts << ' '
         << buffer->duration << ' ' << buffer->offset << ' ' << buffer->offset_end << ' '
         << (GST_BUFFER_FLAGS(buffer) & ~GST_BUFFER_FLAG_TAG_MEMORY);
    if (const auto* meta = gst_buffer_get_reference_timestamp_meta(buffer, nullptr))
      line << " meta " << meta->timestamp;
  } else {
    line << GST_EVENT_TYPE_NAME(GST_PAD_PROBE_INFO_EVENT(info));
  }
  static_cast<std::vector<std::string>*>(lines)->push_back(line.str());
  return GST_PAD_PROBE_OK;
}

std::vector<std::string> story_through(const std::string& chain,
                                       const std::shared_ptr<Device>& device,
                                       const std::string& caps) {
  std::vector<std::string> lines;
  Rig rig{chain, device, caps};
  const ObjectPtr<GstPad> pad{gst_element_get_static_pad(rig.pipeline["sink"], "sink")};
  EXPECT_TRUE(eventually([&] {
    return EventPtr{gst_pad_get_sticky_event(pad.get(), GST_EVENT_SEGMENT, 0)} != nullptr;
  }));
  gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, describe, &lines, nullptr);
  const CapsPtr clock{gst_caps_new_empty_simple("timestamp/x-test")};
  constexpr std::array kFlags{GST_BUFFER_FLAG_DISCONT, GST_BUFFER_FLAG_GAP,
                              GST_BUFFER_FLAG_DELTA_UNIT, GST_BUFFER_FLAG_MARKER,
                              GST_BUFFER_FLAG_LAST};
  for (guint64 i = 0; i < 20; ++i) {
    BufferPtr buffer = buffer_of(random_bytes(i == 7 ? 0 : 64));
    buffer->pts = i * GST_SECOND + 5;
    buffer->dts = i * GST_SECOND;
    buffer->duration = 1000 + i;
    buffer->offset = 100 * i;
    buffer->offset_end = 100 * i + 1;
    // The first ten differ in their flags, and the rest have metas.
    if (i < 10) GST_BUFFER_FLAG_SET(buffer.get(), kFlags.at(i % kFlags.size()));
    if (i >= 10) gst_buffer_add_reference_timestamp_meta(buffer.get(), clock.get(), i, 0);
    rig.source.push(std::move(buffer));
    if (i == 3) rig.source.push(gst_event_new_gap(i * GST_SECOND + 2000, 10));
    if (i == 12)
      rig.source.push(gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "title", nullptr)));
    if (i == 15)
      rig.source.push(
          gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty("mark")));
  }
  EXPECT_EQ(rig.end(), "");
  return lines;
}

TEST_P(Buffers, TimesFlagsMetasAndEventsArriveAsThroughIdentity) {
  probe->delay("down", 1ms);
  for (const std::string caps :
       {"tensor/strided,type=float32,dims=<0>", "tensor/strided,type=float32,dims=<16>",
        "audio/x-raw,format=F32LE,rate=8000,channels=2,layout=interleaved",
        "video/x-raw,format=RGBA,width=4,height=4"}) {
    const auto expected = story_through("identity", probe, caps);
    ASSERT_EQ(expected.size(), 24U);
    EXPECT_EQ(story_through(main_job(), probe, caps), expected) << caps;
    EXPECT_EQ(
        story_through(
            "cudaupload ! tee name=t ! fakesink async=false t. ! cudachunkscale ! cudadownload",
            probe, caps),
        expected)
        << caps;
  }
}

TEST_P(Buffers, ASplitKeepsFlagsAndOffsetsWhereTheyBelong) {
  Rig rig{main_job("chunk-size=8"), probe};
  BufferPtr buffer = buffer_of(random_floats(6));
  GST_BUFFER_FLAG_SET(buffer.get(),
                      GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_CORRUPTED);
  buffer->offset = 1000;
  buffer->offset_end = 1024;
  rig.source.push(std::move(buffer));
  std::vector<std::pair<guint64, guint>> seen;
  for (const BufferPtr& chunk : rig.finish())
    seen.emplace_back(chunk->offset, GST_BUFFER_FLAGS(chunk.get()) & ~GST_BUFFER_FLAG_TAG_MEMORY);
  constexpr guint kAll = GST_BUFFER_FLAG_CORRUPTED;
  EXPECT_THAT(seen, ElementsAre(testing::Pair(1000, kAll | GST_BUFFER_FLAG_DISCONT),
                                testing::Pair(1008, kAll),
                                testing::Pair(1016, kAll | GST_BUFFER_FLAG_MARKER)));
}

TEST_P(Buffers, AMapCoversMaxsizeAtTheAlignmentThatWasAskedFor) {
  for (const Space space : {Space::kDevice, Space::kPinned}) {
    const auto allocator = make_allocator({probe}, space);
    for (const gsize align : {0, 63, 255, 4095}) {
      GstAllocationParams params{.align = align, .prefix = 2 * (align + 1), .padding = 100};
      const MemoryPtr memory{gst_allocator_alloc(allocator.get(), 1000, &params)};
      const Bytes written = random_bytes(1100);
      GstMapInfo map{};
      ASSERT_TRUE(memory && gst_memory_map(memory.get(), &map, GST_MAP_WRITE));
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(map.data) & align, 0U);
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(view_of(memory.get(), space).data()) & align, 0U);
      ASSERT_EQ(map.maxsize, written.size());
      std::ranges::copy(written, map.data);
      gst_memory_unmap(memory.get(), &map);

      gst_memory_resize(memory.get(), 0, written.size());
      const BufferPtr copy{gst_buffer_new()};
      gst_buffer_append_memory(copy.get(), gst_memory_copy(memory.get(), 0, -1));
      EXPECT_EQ(bytes_of(copy.get()), written);
    }
  }
}

TEST_P(Buffers, OneOfMoreThanFourGibibytesIsRightToTheLastSample) {
  constexpr std::size_t kCount = (std::size_t{1} << 32) + 1;  // 641 times 6700417.
  if (!on_gpu() && kSanitized) GTEST_SKIP() << "Too slow under a sanitizer";
  // Untouched pages read as zeros and take no memory. The marks lie where 32-bit indices break.
  void* pages = mmap(nullptr, kCount, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  const std::span input{static_cast<std::uint8_t*>(pages), kCount};
  const std::map<std::size_t, int> marks{
      {0, 1}, {kCount / 2, 2}, {kCount / 2 + 17, 3}, {kCount - 2, 4}, {kCount - 1, 5}};
  for (const auto& [at, value] : marks) input[at] = static_cast<std::uint8_t>(value);

  std::vector<std::string> shapes{"0"};
  if (on_gpu())
    shapes.emplace_back("641,6700417");  // As one chunk, which takes 8 GiB of pinned memory.
  for (const std::string& dims : shapes) {
    const Bytes zeros(64 * kKiB);
    std::map<std::size_t, int> found;
    std::size_t seen = 0;
    Rig rig{main_job("depth=2", "factor=3"), probe, "tensor/strided,type=uint8,dims=<" + dims + '>',
            [&](GstBuffer* buffer) {
              const Mapped mapped{buffer};
              for (ByteView rest = mapped.bytes(); !rest.empty();) {
                const ByteView part = rest.first(std::min(rest.size(), zeros.size()));
                const bool blank = std::memcmp(part.data(), zeros.data(), part.size()) == 0;
                for (std::size_t i = 0; !blank && i < part.size() && found.size() < 100; ++i) {
                  if (part[i] != 0) found[seen + i] = part[i];
                }
                seen += part.size();
                rest = rest.subspan(part.size());
              }
            }};
    rig.source.push(buffer_over(input));
    EXPECT_EQ(rig.end(), "");
    EXPECT_EQ(seen, kCount);
    auto expected = marks;
    for (auto& [at, value] : expected) value *= 3;
    EXPECT_EQ(found, expected) << dims;
  }
  munmap(pages, kCount);
}

}  // namespace
}  // namespace cudachunk::test
