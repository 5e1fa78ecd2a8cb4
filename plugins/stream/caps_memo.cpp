#include "plugins/stream/caps_memo.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <tuple>

#include "plugins/format/caps.hpp"

namespace cudachunk {
namespace {

// A line takes a few for each kind of element, and each result some tens of KiB.
constexpr std::size_t kMostSteps = 256;

std::string type_and_properties(GstElement* element) {
  guint count = 0;
  constexpr auto kFree = [](GParamSpec** list) { g_free(static_cast<gpointer>(list)); };
  const std::unique_ptr<GParamSpec*, decltype(kFree)> specs{
      g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count)};
  std::string text = G_OBJECT_TYPE_NAME(element);
  for (const GParamSpec* spec : std::span{specs.get(), count}) {
    if (spec->owner_type != G_OBJECT_TYPE(element)) continue;  // Such as the name.
    GValue value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(element), spec->name, &value);
    const StringPtr serialised{gst_value_serialize(&value)};
    g_value_unset(&value);
    text.append(1, ' ').append(serialised ? serialised.get() : "");
  }
  return text;
}

// Caps are told apart by their address. That is sound for the results, which cannot change or be
// freed while we hold them.
class Memo {
 public:
  using Inputs = std::array<GstCaps*, 2>;
  using Key = std::tuple<std::string, std::string, Inputs>;

  bool knows(const Inputs& inputs) const {
    return std::ranges::all_of(inputs, [&](const GstCaps* input) {
      return input == nullptr || input == GST_CAPS_ANY ||
             std::ranges::any_of(results_,
                                 [&](const auto& result) { return result.second.get() == input; });
    });
  }

  CapsPtr find(const Key& key) const {
    const auto found = steps_.find(key);
    return CapsPtr{found != steps_.end() ? gst_caps_ref(found->second) : nullptr};
  }

  // Equal results become the same caps, so that the next element's step is found again too.
  CapsPtr add(Key key, const GstCaps* result, std::string text) {
    if (std::max(steps_.size(), results_.size()) == kMostSteps) *this = {};
    CapsPtr& kept = results_[std::move(text)];
    if (!kept) {
      kept.reset(gst_caps_copy(result));
      GST_MINI_OBJECT_FLAG_SET(kept.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    }
    CapsPtr shared{gst_caps_ref(kept.get())};
    if (knows(std::get<Inputs>(key))) steps_.emplace(std::move(key), shared.get());
    return shared;
  }

 private:
  std::map<std::string, CapsPtr> results_;  // By their text.
  std::map<Key, GstCaps*> steps_;
};

}  // namespace

CapsPtr remembered(GstElement* element, std::string_view step, std::array<GstCaps*, 2> inputs,
                   const std::function<CapsPtr()>& compute) {
  static std::mutex mutex;
  static Memo& memo = *new Memo;  // Never destroyed, as queries may come during the exit.
  for (GstCaps*& input : inputs) {
    if (input != nullptr && gst_caps_is_any(input)) input = GST_CAPS_ANY;
  }
  std::unique_lock lock{mutex};
  const bool worth_keeping = memo.knows(inputs);
  lock.unlock();
  if (!worth_keeping) return compute();

  const std::string settings = type_and_properties(element);
  Memo::Key key{settings, step, inputs};
  lock.lock();
  if (CapsPtr earlier = memo.find(key)) return earlier;
  lock.unlock();

  CapsPtr result = compute();
  // Another thread may have set a property meanwhile.
  if (type_and_properties(element) != settings) return result;
  std::string text = to_string(result.get());
  lock.lock();
  return memo.add(std::move(key), result.get(), std::move(text));
}

}  // namespace cudachunk
