#include "plugins/map/arrays.hpp"

#include "plugins/core/error.hpp"
#include "plugins/core/files.hpp"
#include "plugins/core/item.hpp"
#include "plugins/core/named_values.hpp"

namespace cudachunk {
namespace {

using expression::Op;

npy::Array load(const NamedValue& entry) try {
  return npy::Array{read_file(entry.value, "The array '" + entry.name + "'")};
} catch (const UserError& error) {
  throw SettingsError{"The file \"" + entry.value + "\" of the array '" + entry.name + "' " +
                      error.what()};
}

[[noreturn]] void refuse_shape(const std::string& name, const npy::Shape& shape,
                               const Format& format) {
  const auto wanted = item_of(format).shape;
  std::string text = "The array '" + name + "' has the shape " + npy::to_string(shape) +
                     ", which does not broadcast to one " + unit_name(format);
  if (!wanted)
    throw FormatError{text +
                      ": subsampled video has no shape. Convert it to RGB, Y444 or gray first."};
  text += ", of shape " + npy::to_string(*wanted) + ".";
  throw FormatError{wanted->empty() ? text + " Set dims on cudaupload." : text};
}

}  // namespace

Arrays::Arrays(const std::string& property) {
  const auto files = parse_named_values("arrays", property);
  if (files.size() > kernels::kMostArrays) {
    throw SettingsError{"arrays names " + std::to_string(files.size()) + " files; the limit is " +
                        std::to_string(kernels::kMostArrays) + "."};
  }
  for (const NamedValue& file : files) entries_.push_back({file.name, load(file)});
}

std::vector<expression::Variable> Arrays::variables() const {
  std::vector<expression::Variable> variables;
  variables.reserve(entries_.size());
  for (const Entry& entry : entries_) variables.push_back({entry.name, entry.array.is_complex()});
  return variables;
}

std::vector<kernels::Broadcast> Arrays::broadcast(const expression::Program& program,
                                                  const Format& format) const {
  const npy::Shape shape = item_of(format).shape.value_or(npy::Shape{});
  std::vector<kernels::Broadcast> broadcasts(entries_.size());
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    if (!program.uses(Op::kArray, index)) continue;
    const Entry& entry = entries_[index];
    const auto broadcast = kernels::Broadcast::between(entry.array.shape(), shape);
    if (!broadcast) refuse_shape(entry.name, entry.array.shape(), format);
    broadcasts[index] = {broadcast->terms, entry.array.is_complex() ? 2 : 1};
  }
  return broadcasts;
}

std::vector<BlockPtr> Arrays::on_device(const expression::Program& program,
                                        const std::shared_ptr<Device>& device) {
  std::vector<BlockPtr> blocks;
  for (Entry& entry : entries_) {
    const bool current =
        entry.block && entry.block->placement().device == device && entry.wide == program.wide();
    if (!current && program.uses(Op::kArray, blocks.size())) {
      entry.block = kernels::upload(entry.array, program.wide(), device);
      entry.wide = program.wide();
    }
    blocks.push_back(entry.block);
  }
  return blocks;
}

}  // namespace cudachunk
