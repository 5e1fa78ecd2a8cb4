// The pages of a file as one array, in which each is a chunk.

#include <mutex>

#include "kernels/formats/tiff/description.hpp"
#include "kernels/formats/tiff/page_reader.hpp"
#include "kernels/formats/tiff/tiff.hpp"

namespace cudachunk::store {
namespace tiff {
namespace {

// If all pages call themselves thumbnails, they are the stack, unless the real ones lie below them.
void go_to_first_page(PageReader& reader) {
  const std::uint64_t first = reader.address();
  while (reader.is_extra()) {
    if (reader.next()) continue;
    reader.go_to(first);
    if (!reader.has_subdirectories()) return;
    throw InputError{
        "has only thumbnails for pages, with the images in SubIFDs, which are not read."};
  }
}

// What a walk through the directories finds, from the first page on.
struct Pages {
  Pages(PageReader& reader, const std::string& title) : format{reader.format()} {
    const bool takes_extras = reader.is_extra();
    try {
      do {
        if (takes_extras || !reader.is_extra()) add(reader);
      } while (reader.next());
    } catch (const InputError& error) {
      failure = "Page " + std::to_string(addresses.size()) + " of " + title + ' ' + error.what();
    }
  }

  void add(const PageReader& reader) {
    if (const PageFormat own = reader.format(); own != format) {
      throw InputError{std::string{"holds "} + info(own.type).name + ' ' + to_string(own.shape()) +
                       ", unlike the " + info(format.type).name + ' ' + to_string(format.shape()) +
                       " before it."};
    }
    if (const auto offset = are_plain() ? reader.plain_offset() : std::nullopt)
      offsets.push_back(*offset);
    addresses.push_back(reader.address());
  }

  [[nodiscard]] bool are_plain() const { return offsets.size() == addresses.size(); }

  PageFormat format;
  std::vector<std::uint64_t> addresses;
  std::vector<std::uint64_t> offsets;  // Of the samples, up to the first page that is not plain.
  std::string failure;                 // Of the page after these.
};

Shape with_first(Shape first, const Shape& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

class Stack final : public ChunkedArray {
 public:
  Stack(std::string title, StoredType type, std::shared_ptr<const SeekableFile> file,
        const Pages& pages)
      : ChunkedArray{{.title = std::move(title),
                      .type = pages.are_plain() ? type : StoredType{type.type},
                      .grid = {with_first({pages.addresses.size()}, pages.format.shape()),
                               with_first({1}, pages.format.shape()), info(type.type).bytes},
                      .has_places = pages.are_plain(),
                      .chunk_name = "page"}},
        file_{std::move(file)},
        places_{pages.are_plain() ? pages.offsets : pages.addresses} {}

  // A reader that has failed is not used again.
  void unpack_chunk(std::uint64_t number, Bytes to) const override {
    auto reader = take_reader();
    reader->go_to(places_.at(number));
    reader->read(to);
    const std::scoped_lock lock{mutex_};
    idle_.push_back(std::move(reader));
  }

 private:
  [[nodiscard]] std::optional<StoredChunk> find(const Shape& origin) const override {
    return StoredChunk{file_, places_.at(origin.front()), grid().chunk_bytes()};
  }

  [[nodiscard]] std::unique_ptr<PageReader> take_reader() const {
    if (const std::scoped_lock lock{mutex_}; !idle_.empty()) {
      auto reader = std::move(idle_.back());
      idle_.pop_back();
      return reader;
    }
    return std::make_unique<PageReader>(file_->path());
  }

  std::shared_ptr<const SeekableFile> file_;
  std::vector<std::uint64_t>
      places_;                // Of each page's samples if they are plain, else of its directory.
  mutable std::mutex mutex_;  // Guards the next.
  mutable std::vector<std::unique_ptr<PageReader>> idle_;
};

}  // namespace
}  // namespace tiff

Dataset open_tiff(const std::string& title, const std::shared_ptr<const SeekableFile>& file) {
  using namespace tiff;
  PageReader reader{file->path()};
  go_to_first_page(reader);
  const std::string description = reader.description();
  Pages pages{reader, title};
  const Shape page = pages.format.shape();
  const StoredType type{pages.format.type, reader.is_big_endian()};
  const std::uint64_t page_bytes = checked_bytes(page, info(type.type).bytes);
  const Shape stated = stated_axes(description, product_of(page));
  const std::uint64_t stated_pages =
      stated.empty() ? 0
                     : checked_bytes(with_first(stated, page), info(type.type).bytes) / page_bytes;
  const std::uint64_t found = pages.addresses.size();

  // Past 4 GiB, ImageJ writes only the first directory, and all the pages one after another.
  const bool has_one_directory =
      found == 1 && stated_pages > 1 && pages.are_plain() && pages.failure.empty();
  Dataset dataset =
      Dataset::of(has_one_directory ? make_contiguous(title, type, with_first({stated_pages}, page),
                                                      file, pages.offsets.front())
                                    : std::make_shared<Stack>(title, type, file, pages));
  const std::uint64_t count = dataset.shape.front();
  if (count < stated_pages && pages.failure.empty())
    pages.failure = "Page " + std::to_string(count) + " of " + title + " is missing, of " +
                    std::to_string(stated_pages) + " that its description counts.";
  if (count <= stated_pages) dataset.shape = with_first(stated, page);
  if (!pages.failure.empty())
    dataset.fail_from(count * page_bytes / dataset.item_bytes(), pages.failure);

  constexpr std::uint64_t kUsualMetadata = 1 << 20;
  if (count == 1 && pages.are_plain() && !pages.offsets.empty() && dataset.parts.size() == 1 &&
      file->size() > 2 * page_bytes + kUsualMetadata) {
    dataset.warnings.push_back(
        "Only one page is read of " + title + ", which has room for " +
        std::to_string(file->size() / page_bytes) +
        ". If it is a stack of a vendor's own kind, save it again with ImageJ or tifffile.");
  }
  return dataset;
}

}  // namespace cudachunk::store
