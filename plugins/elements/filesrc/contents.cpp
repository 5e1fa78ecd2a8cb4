#include "plugins/elements/filesrc/contents.hpp"

#include <filesystem>

#include "kernels/formats/sigmf/metadata.hpp"
#include "kernels/formats/store/open.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/settings/files.hpp"

namespace cudachunk {
namespace {

// Every item has samples all over the file, so all of it must be in memory.
constexpr std::size_t kMostFortranBytes = std::size_t{2} << 30;

// The errors of the formats continue a sentence.
template <std::invocable Body>
auto about(const std::string& path, Body body) {
  try {
    return body();
  } catch (const ReadError&) {
    throw;
  } catch (const UserError& error) {
    throw FormatError{"The file \"" + path + "\" " + error.what()};
  }
}

TensorFormat format_of(SampleType type, const Shape& shape) {
  TensorFormat format{.type = type};
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 || shape[axis] > G_MAXINT) {
      throw UserError{"has the shape " + to_string(shape) +
                      ", but each axis after the first must be from 1 to 2147483647."};
    }
    format.item_dims.push_back(static_cast<int>(shape[axis]));
  }
  static_cast<void>(format.item_bytes());
  return format;
}

TensorFormat format_of(const npy::Header& header) {
  if (header.is_scattered() && header.data_bytes() > kMostFortranBytes) {
    throw UserError{
        "is in Fortran order, and beyond the limit of 2 GiB for putting that right. Save "
        "numpy.ascontiguousarray(array) instead, or array.T."};
  }
  return format_of(header.type.type, header.shape);
}

std::vector<Contents::Extent> extents_of(const sigmf::Metadata& metadata, std::size_t frame_bytes,
                                         std::uint64_t size) {
  std::uint64_t at = 0;
  const auto take = [&](std::uint64_t count, std::uint64_t bytes) {
    if (count > (size - at) / bytes)
      throw UserError{"is cut short: its metadata places header or trailing bytes past its end."};
    return Contents::Extent{std::exchange(at, at + count * bytes), count * bytes};
  };
  std::vector<Contents::Extent> extents;
  for (std::uint64_t done = 0; const auto& [frame, bytes] : metadata.headers) {
    extents.push_back(take(frame - std::exchange(done, frame), frame_bytes));
    take(bytes, 1);
  }
  const std::uint64_t last = at;
  take(metadata.trailing_bytes, 1);
  extents.push_back({last, size - at});
  return extents;
}

}  // namespace

Contents Contents::raw(const std::string& path, std::uint64_t offset) {
  Contents contents{std::make_unique<SeekableFile>(path)};
  const std::uint64_t size = contents.file->size();
  if (offset > size) {
    throw SettingsError{"offset=" + std::to_string(offset) + " is past the end of \"" + path +
                        "\", which has " + std::to_string(size) + " bytes."};
  }
  contents.extents = {{offset, size - offset}};
  return contents;
}

Contents Contents::npy_or_unknown(const std::string& path) {
  Contents contents = raw(path, 0);
  const std::string head = contents.file->head(npy::kMostHeaderBytes);
  contents.is_unknown = !npy::has_magic(head) && !path.ends_with(".npy");
  if (contents.is_unknown) return contents;
  about(path, [&] {
    const npy::Header header = npy::parse_header(head);
    contents.format = format_of(header);
    header.check_length(contents.file->size());
    if (const std::string surplus = header.surplus(contents.file->size()); !surplus.empty())
      warn_user(contents.file->title() + ' ' + surplus);
    contents.extents = {{header.offset, header.data_bytes()}};
    contents.stored = header.type;
    if (header.is_scattered()) contents.fortran = header;
  });
  return contents;
}

Contents Contents::sigmf(const std::string& path) {
  const std::string stem = path.substr(0, path.rfind('.'));
  const std::string meta = stem + std::string{sigmf::kMetaSuffix};
  const std::string text = as_utf8(read_file(meta, "The SigMF metadata"));
  const sigmf::Metadata metadata = about(meta, [&] { return sigmf::parse_metadata(text); });

  std::string data = stem + std::string{sigmf::kDataSuffix};
  if (!metadata.dataset.empty() && path == meta)
    data = std::filesystem::path{meta}.replace_filename(metadata.dataset);
  if (metadata.metadata_only && !g_file_test(data.c_str(), G_FILE_TEST_EXISTS))
    throw FormatError{"The file \"" + meta + "\" says that it comes without any samples."};

  Contents contents{std::make_unique<SeekableFile>(data)};
  TensorFormat format{.type = metadata.type.type, .rate = metadata.rate};
  if (metadata.channels > 1) format.item_dims = {metadata.channels};
  contents.extents =
      about(data, [&] { return extents_of(metadata, format.item_bytes(), contents.file->size()); });
  contents.format = format;
  contents.stored = metadata.type;
  return contents;
}

Contents Contents::of_store(const std::string& location, const std::string& dataset) {
  return of_dataset(location, store::open_dataset(location, dataset));
}

Contents Contents::of_dataset(const std::string& location, store::Dataset found) {
  const TensorFormat format = about(location, [&] { return format_of(found.type, found.shape); });
  for (const std::string& warning : found.warnings) warn_user(warning);
  return {.format = format, .stored = {found.type}, .dataset = std::move(found)};
}

std::uint64_t Contents::size() const {
  if (dataset) return dataset->shape.front() * dataset->item_bytes();
  std::uint64_t bytes = 0;
  for (const Extent& extent : extents) bytes += extent.size;
  return bytes;
}

}  // namespace cudachunk
