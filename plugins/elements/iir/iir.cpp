#include "kernels/operations/iir/iir.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/coefficients.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

struct IirSettings : SeriesCaps {
  using Self = IirSettings;
  static constexpr ElementInfo kInfo{.type_name = "GstCudaChunkIir",
                                     .long_name = "CUDA chunk IIR filter",
                                     .classification = "Filter/Effect/Hardware",
                                     .description = "Filters each channel recursively, on the GPU",
                                     .never_holds_back = true};

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    return {
        {"b", &Self::b, kAtStart, "The numerator: a list such as 0.5,0.5, or a file (unset = 1)"},
        {"a", &Self::a, kAtStart, "The denominator: a list such as 1,-0.9, or a file (unset = 1)"},
        {"sos", &Self::sos, kAtStart,
         "Instead of b and a: rows of b0,b1,b2,a0,a1,a2, as a list or a file"}};
  }

  [[nodiscard]] static CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) {
    return across_audio(direction, caps, {});
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    using kernels::Sections;
    const Self now = element.checked_settings();
    const bool has_sos = !now.sos.empty();
    if (has_sos == (!now.b.empty() || !now.a.empty())) {
      throw SettingsError{
          has_sos ? "sos is set, and so is b or a. Leave either unset."
                  : "b and a are not set, nor is sos. Give the filter as b=0.1 a=1,-0.9."};
    }
    if (has_sos)
      return make_iir(Sections::of_biquads(read_table("sos", now.sos, TextOf::kMatrix).array));
    const auto polynomial = [](const char* name, const std::string& value) {
      return read_table(name, value.empty() ? "1" : value, TextOf::kList).array;
    };
    return make_iir(Sections::of_polynomials(polynomial("b", now.b), polynomial("a", now.a)));
  }

  std::string b;
  std::string a;
  std::string sos;
};

}  // namespace

extern GType iir_type() { return element_type<ComputeElement<IirSettings>>(); }

}  // namespace cudachunk
