#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugins/core/named_values.hpp"
#include "plugins/core/property.hpp"
#include "plugins/core/transform.hpp"
#include "plugins/map/arrays.hpp"
#include "plugins/map/runs.hpp"

namespace cudachunk {

struct MapSettings {
  std::string expr;
  std::string params;
  std::string arrays;
  std::string type;
  bool shortest = false;  ///< Only for several inputs.
};

/// A stage that computes an expression of its inputs' samples. The first input gives the caps.
class Mapper : public Transform, public Configurable<MapSettings> {
 public:
  static Properties properties();
  static CapsPtr sink_caps() { return device_caps(has_whole_samples); }
  static CapsPtr src_caps() { return sink_caps(); }

 protected:
  using Transform::Transform;

  /// What the expression calls each input. Asked at the start.
  [[nodiscard]] virtual std::vector<std::string> input_names() const = 0;
  /// In the same order. Asked for each new caps.
  [[nodiscard]] virtual std::vector<Format> input_formats() const = 0;

  void start() override;
  void stop() noexcept override;
  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override;

  [[nodiscard]] const Item& item(std::size_t input) const { return items_.at(input); }

  /// Part of launch(): computes `count` samples from the chunk's sample `offset` on.
  void map(Stream& stream, const Chunk& chunk, std::span<const Cursor> inputs, std::size_t offset,
           std::size_t count);

 private:
  CapsPtr output_for(GstCaps* caps) final;
  void prepare(Lane& lane) final;
  [[nodiscard]] std::optional<SampleType> output_type(const expression::Program& program) const;

  // From the start.
  expression::Tree tree_;
  expression::Scope scope_;
  std::optional<SampleType> type_;
  Params params_;
  Arrays arrays_;

  // From the caps.
  std::vector<Item> items_;
  Item output_item_;
  std::optional<kernels::MapPlan> plan_;

  std::unique_ptr<kernels::Map> map_;
};

}  // namespace cudachunk
