// Damaged sequence parameters. python/test_videos.py reads whole ones, as encoders write them.

#include "plugins/elements/videosrc/colour_tags.hpp"

#include "gst-tests/support/fixture.hpp"

namespace cudachunk::test {
namespace {

TEST(ColourTags, AnyBytesGiveTagsOrNone) {
  const Bytes noise = random_bytes(4096);
  for (const auto& [media, header] : {std::pair{"video/x-h264", 0x67}, {"video/x-h265", 0x42}}) {
    const CapsPtr caps{gst_caps_new_empty_simple(media)};
    int read = 0;
    for (std::size_t at = 0; at < 2000; ++at) {
      Bytes unit = bytes_of<std::uint8_t>({0, 0, 1, static_cast<std::uint8_t>(header)});
      std::ranges::copy(ByteView{noise}.subspan(at, at % 200), std::back_inserter(unit));
      const BufferPtr frame = buffer_of(unit);
      const bool has_tags = ColourTags::of(caps.get(), frame.get()).has_value();
      EXPECT_FALSE(has_tags && at % 200 < 4) << "It ends before the tags";
      read += has_tags ? 1 : 0;

      const CapsPtr packed{
          gst_caps_new_simple(media, "codec_data", GST_TYPE_BUFFER, frame.get(), nullptr)};
      EXPECT_FALSE(ColourTags::of(packed.get(), frame.get()) && at % 200 < 8);
    }
    EXPECT_GT(read, 0) << media;
  }
}

}  // namespace
}  // namespace cudachunk::test
