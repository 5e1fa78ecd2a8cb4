#include "kernels/formats/hdf5/virtual.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "kernels/formats/hdf5/driver.hpp"

namespace cudachunk::store::hdf5 {
namespace {

namespace fs = std::filesystem;

// The first sample of a selection on each axis, and the one after its last.
struct Box {
  [[nodiscard]] Interval items() const { return {first.front(), end.front()}; }

  Shape first;
  Shape end;
  std::uint64_t samples = 0;  // 0 if it is endless.
  bool is_full = true;        // All within it is selected.
  int endless_axis = -1;      // Along which blocks repeat for as long as there are sources.
  std::size_t period = 0;
};

Box box_of(const Id& space, const Shape& extent) {
  if (H5Sget_select_type(space.get()) == H5S_SEL_ALL)
    return {Shape(extent.size()), extent, product_of(extent)};
  const std::size_t axes = checked(H5Sget_simple_extent_ndims(space.get()));
  Dims first(axes);
  Dims last(axes);
  checked(H5Sget_select_bounds(space.get(), first.data(), last.data()));
  if (axes != extent.size()) throw InputError{"is mapped with the wrong number of axes."};
  Box box{{first.begin(), first.end()}, extent};
  hsize_t samples = 1;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (last[axis] == H5S_UNLIMITED) {
      box.endless_axis = static_cast<int>(axis);
    } else {
      box.end[axis] = last[axis] + 1;
    }
    samples *= box.end[axis] - box.first[axis];
  }
  if (box.endless_axis < 0) box.samples = checked(H5Sget_select_npoints(space.get()));
  box.is_full = box.endless_axis < 0 && box.samples == samples;
  if (box.endless_axis >= 0) {
    checked(H5Sget_regular_hyperslab(space.get(), nullptr, last.data(), nullptr, nullptr));
    box.period = last[box.endless_axis];
  }
  return box;
}

bool has_whole_items(const Box& box, const Shape& shape) {
  return box.is_full && box.first.size() == shape.size() &&
         std::equal(box.end.begin() + 1, box.end.end(), shape.begin() + 1) &&
         std::all_of(box.first.begin() + 1, box.first.end(), std::logical_not{});
}

// %b is the number of the block, and %% is %.
std::string with_block(std::string_view pattern, std::size_t block) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_number = pattern.substr(at).starts_with("%b");
    name += is_number ? std::to_string(block) : std::string{pattern[at]};
    if (pattern[at] == '%') ++at;
  }
  return name;
}

// In the order in which the library looks. It is relative to here if it is nowhere.
std::string find_source(fs::path name, const fs::path& own) {
  if (name == ".") return own;
  std::error_code ignored;
  if (name.is_absolute() && exists(name, ignored)) return name;
  const fs::path given = std::exchange(name, name.is_absolute() ? name.filename() : name);
  std::vector<fs::path> folders;
  const char* prefixes =
      std::getenv("HDF5_VDS_PREFIX");  // NOLINT(concurrency-mt-unsafe): nothing here sets it.
  std::istringstream list{prefixes != nullptr ? prefixes : ""};
  for (std::string prefix; std::getline(list, prefix, ':');) {
    constexpr std::string_view kOrigin = "${ORIGIN}";
    if (prefix.starts_with(kOrigin)) prefix.replace(0, kOrigin.size(), absolute(own).parent_path());
    folders.emplace_back(prefix);
  }
  folders.insert(folders.end(), {own.parent_path(), ".", canonical(own, ignored).parent_path()});
  for (const fs::path& folder : folders) {
    if (exists(folder / name, ignored)) return folder / name;
  }
  return own.parent_path() / given;
}

struct Source {
  [[nodiscard]] Stored open() const {
    const Id file = open_file(path);
    return {Id{H5Dopen2(file.get(), name.c_str(), H5P_DEFAULT)}, name};
  }

  std::string path;
  std::string name;
};

// What the mappings of a virtual dataset lead to.
class Survey {
 public:
  struct Mapping {
    Interval items;
    std::optional<Source> source;  // If they are its bytes from `first` on, as they are.
    std::uint64_t first = 0;
  };

  // NOLINTNEXTLINE(misc-no-recursion): as add().
  explicit Survey(const Stored& stored, int depth = 0) : stored_{stored}, depth_{depth} {
    std::size_t count = 0;
    checked(H5Pget_virtual_count(stored.creation.get(), &count));
    for (std::size_t n = 0; n < count; ++n) add(n);
    std::ranges::sort(mappings, {}, [](const Mapping& mapping) { return mapping.items.first; });
  }

  std::vector<Mapping> mappings;
  std::set<std::string> files;
  std::size_t chunk_items = 1;  // The most of any source.
  std::uint64_t good_items = kernels::kEndless;
  std::string failure;  // Of the item after those.

 private:
  // NOLINTBEGIN(misc-no-recursion): a source may be virtual too, up to a depth.
  void add(std::size_t n) {
    const hid_t creation = stored_.creation.get();
    const Id target{H5Pget_virtual_vspace(creation, n)};
    if (H5Sget_select_type(target.get()) == H5S_SEL_NONE) return;
    Box box = box_of(target, stored_.shape);
    const std::string file = text_from(std::bind_front(H5Pget_virtual_filename, creation, n));
    const std::string name = text_from(std::bind_front(H5Pget_virtual_dsetname, creation, n));
    const bool is_numbered =
        box.period != 0 && with_block(file + name, 0) != with_block(file + name, 1);
    mappings.push_back({box.items().within({0, stored_.shape.front()})});
    for (std::size_t block = 0; box.first.front() < good_items; ++block) {
      const Source source{find_source(with_block(file, block), stored_.file->path()),
                          with_block(name, block)};
      try {
        look_at(source, n, box);
      } catch (const InputError& error) {
        fail_from(box.first.front(), source, error.what());
      }
      if (!is_numbered) return;
      box.first[box.endless_axis] += box.period;
      if (box.first[box.endless_axis] >= stored_.shape[box.endless_axis]) return;
    }
  }

  void look_at(const Source& source, std::size_t n, const Box& target) {
    constexpr int kMostDepth = 8;
    if (std::error_code ignored; !fs::exists(source.path, ignored)) throw InputError{"is missing."};
    const Stored from = source.open();
    if (!from.is_virtual()) {
      from.prepare_library();
    } else if (depth_ == kMostDepth) {
      throw InputError{"is virtual more than " + std::to_string(kMostDepth) + " times over."};
    } else {
      Survey inner{from, depth_ + 1};
      if (!inner.failure.empty()) throw InputError{"is virtual too. " + inner.failure};
      files.merge(inner.files);
    }
    files.insert({source.path, from.file->path()});
    if (from.chunk.size() == stored_.shape.size())
      chunk_items = std::max(chunk_items, from.chunk.front());
    match(source, from, box_of(Id{H5Pget_virtual_srcspace(stored_.creation.get(), n)}, from.shape),
          target);
  }
  // NOLINTEND(misc-no-recursion)

  // A source may have items like ours, or be one of them.
  void match(const Source& source, const Stored& from, const Box& box, const Box& target) {
    const std::span item = std::span{stored_.shape}.subspan(1);
    const bool are_whole =
        has_whole_items(target, stored_.shape) && has_whole_items(box, from.shape);
    const bool has_items = are_whole && std::ranges::equal(std::span{from.shape}.subspan(1), item);
    const bool is_item = are_whole && target.items().size() == 1 &&
                         std::ranges::equal(from.shape, item) && box.end == from.shape;
    if ((has_items || is_item) && !from.is_virtual() &&
        from.type.stored.type == stored_.type.stored.type)
      mappings.back() = {mappings.back().items, source,
                         box.first.front() * product_of(item) * info(from.type.stored.type).bytes};
    const std::uint64_t has =
        has_items ? kernels::excess(from.shape.front(), box.first.front()) : 0;
    const bool is_short = has_items ? has < target.items().size()
                                    : !std::ranges::equal(box.end, from.shape, std::less_equal{}) ||
                                          (box.endless_axis < 0 && box.samples < target.samples);
    if (is_short)
      fail_from(target.first.front() + has, source,
                "has only the shape " + to_string(from.shape) + ".");
  }

  void fail_from(std::uint64_t item, const Source& source, const std::string& cause) {
    if (item >= good_items) return;
    good_items = item;
    failure = "Item " + std::to_string(item) + " of " + stored_.title + " comes from the dataset " +
              source.name + " in \"" + source.path + "\", which " + cause;
  }

  const Stored& stored_;
  int depth_;
};

}  // namespace

Dataset open_virtual(Stored stored) {
  const Survey survey{stored};
  // One part must not hold both good items and others, which the library may fail on.
  if (!survey.failure.empty())
    stored.shape.front() = std::min<std::uint64_t>(stored.shape.front(), survey.good_items);
  const Shape whole = shape_of(stored.id);
  std::set<std::string> names;
  for (const fs::path path : survey.files) names.insert(path.filename());
  // A read opens all the sources that it touches at once.
  const std::uint64_t most_items =
      stored.shape.front() * kMostOpenSources / std::max<std::size_t>(names.size(), 1);
  Dataset dataset = Dataset::of(
      make_library_array(std::move(stored), survey.chunk_items, most_items, std::move(names)));
  dataset.files = {survey.files.begin(), survey.files.end()};
  const auto library = std::exchange(dataset.parts, {}).front().open;
  const std::uint64_t item_bytes = dataset.item_bytes();
  std::uint64_t done = 0;
  const auto leave_to_library = [&](std::uint64_t end) {
    if (end > done)
      dataset.parts.push_back({(end - done) * item_bytes, done * item_bytes, library});
  };
  std::uint64_t reached = 0;  // By any earlier mapping.
  for (auto mapping = survey.mappings.begin(); mapping != survey.mappings.end(); ++mapping) {
    const Interval items = mapping->items;
    const bool is_alone = items.first >= reached && (mapping + 1 == survey.mappings.end() ||
                                                     mapping[1].items.first >= items.end);
    reached = std::max(reached, items.end);
    if (!is_alone || !mapping->source) continue;
    leave_to_library(items.first);
    const auto open = [source = *mapping->source] {
      const Lock lock;
      return about("the file \"" + source.path + '"', [&] { return make_array(source.open()); });
    };
    dataset.parts.push_back({items.size() * item_bytes, mapping->first, open});
    done = items.end;
  }
  leave_to_library(dataset.shape.front());
  if (!survey.failure.empty()) {
    const std::uint64_t good = dataset.shape.front();
    if (!whole.empty()) dataset.shape = whole;
    dataset.fail_from(good, survey.failure);
  }
  return dataset;
}

}  // namespace cudachunk::store::hdf5
