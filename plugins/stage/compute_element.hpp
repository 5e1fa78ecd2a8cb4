#pragma once

#include "plugins/stage/compute_stage.hpp"
#include "plugins/stage/element_type.hpp"

namespace cudachunk {

/// The element that runs the operation of `Settings`. That structure holds the properties' values,
/// and has these members:
///
///     static ElementInfo kInfo
///     static Properties<Settings> properties()
///     static CapsPtr sink_caps(), src_caps()
///     CapsPtr transform_caps(GstPadDirection, GstCaps*) const
///     static std::unique_ptr<Operation> make_operation(const Configurable<Settings>&)
///
/// The last is called at each start, once the ranges have been checked. It may keep the reference,
/// to read checked_settings() while playing. The members `preferred_caps()` and `looks_ahead()` are
/// optional: see Stage. So is `slices_time()`, which makes the file source ask what to read.
template <class Settings>
class ComputeElement : public ComputeStage, public Configurable<Settings> {
 public:
  static constexpr ElementInfo kInfo = Settings::kInfo;
  static CapsPtr sink_caps() { return Settings::sink_caps(); }
  static CapsPtr src_caps() { return Settings::src_caps(); }

  explicit ComputeElement(GstElement* element, Task task = Task::kNone)
      : ComputeStage{element, task} {}

  bool looks_ahead() const final {
    if constexpr (requires { &Settings::looks_ahead; }) return this->settings().looks_ahead();
    return false;
  }

 protected:
  bool query(GstPad* pad, GstQuery* query) override {
    if constexpr (requires { &Settings::slices_time; }) {
      if (asks_slicing(query) && this->settings().slices_time()) return true;
    }
    return ComputeStage::query(pad, query);
  }

  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const final {
    return this->settings().transform_caps(direction, caps);
  }

  CapsPtr preferred_caps() const override {
    if constexpr (requires { &Settings::preferred_caps; }) return this->settings().preferred_caps();
    return nullptr;
  }

  std::unique_ptr<kernels::Operation> make_operation() override {
    static_cast<void>(this->checked_settings());
    return Settings::make_operation(*this);
  }
};

}  // namespace cudachunk
