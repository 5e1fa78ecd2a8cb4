#pragma once

#include <optional>

#include "kernels/expression/translate.hpp"
#include "kernels/operations/map/compiled_map.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

struct NamedArray {
  std::string name;
  npy::Array array;
};

struct MapOptions {
  expression::Tree tree;
  std::vector<std::string> inputs;  ///< What the expression calls each.
  std::vector<NamedArray> arrays;
  std::vector<std::string> param_names;
  LiveParams params;
  /// Of the output. Empty for the first input's, or what a complex or a real result needs.
  std::optional<SampleType> type;
  Edge edge = Edge::kConstant;
  /// The plan has `packed_inputs`, even if the expression could do without.
  bool needs_arrays = false;
};

/// An input after the first.
struct OtherInput {
  Layout layout;
  /// Each of its items goes with one of the first input's. Otherwise their samples pair in order.
  bool pairs_by_item;
};

/// An expression of the samples of one or several inputs. The first gives the output's format.
class Map final : public Operation {
 public:
  /// @throws UserError for what is wrong whatever the inputs are.
  explicit Map(MapOptions options);

  /// The inputs after the first, for the next plan.
  void set_other_inputs(std::vector<OtherInput> others) { others_ = std::move(others); }

  Plan plan(const Layout& input) override;
  void prepare(const Setup& setup) override;
  void enqueue(Stream& stream, const Chunk& chunk) override;

 private:
  // An array is uploaded again only for another device or precision.
  struct Uploaded {
    BlockPtr block;
    bool wide = false;
  };

  [[nodiscard]] Plan plan_stencil(const Layout& input);
  [[nodiscard]] std::optional<SampleType> plan_program(const Layout& item);
  [[nodiscard]] std::optional<SampleType> output_type() const;
  [[nodiscard]] std::vector<Broadcast> broadcasts_to(const Layout& item) const;
  void warn_of_rounding(const Layout& output);

  MapOptions options_;
  expression::Scope scope_;
  std::vector<OtherInput> others_;
  MapPlan plan_{expression::Program{false}};
  std::vector<Uploaded> uploaded_;
  std::vector<double> params_;  // Those that `compiled_` has.
  std::unique_ptr<CompiledMap> compiled_;
  bool warned_ = false;
};

}  // namespace cudachunk::kernels
