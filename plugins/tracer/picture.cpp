#include "plugins/tracer/picture.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "plugins/tracer/text.hpp"

namespace cudachunk::tracer {
namespace {

constexpr double kWidth = 960;
constexpr double kLeft = 230;
constexpr double kPlotWidth = kWidth - kLeft - 30;
constexpr double kTop = 44;
constexpr double kRowHeight = 32;
constexpr double kBarHeight = 24;

// A chunk keeps its colour from row to row. Host work is grey.
constexpr std::array kColours{"#0072b2", "#c75000", "#008561", "#a8508a"};
constexpr const char* kHostColour = "#aab2bb";

std::string attribute(const char* name, double value) {
  return std::string{' '} + name + "=\"" + decimal(value, 1) + '"';
}

std::string text_at(double x, double y, const char* style, const std::string& text) {
  return "<text" + attribute("x", x) + attribute("y", y) + " class=\"" + style + "\">" +
         xml_text(text) + "</text>\n";
}

std::string box(double x, double y, double width, double height, const char* colour) {
  return "<rect" + attribute("x", x) + attribute("y", y) + attribute("width", width) +
         attribute("height", height) + " fill=\"" + colour + "\"/>\n";
}

struct Window {
  [[nodiscard]] double microseconds() const {
    return std::chrono::duration<double, std::micro>{end - begin}.count();
  }
  [[nodiscard]] double x_of(Clock::time_point time) const {
    return kLeft +
           kPlotWidth * Window{begin, std::clamp(time, begin, end)}.microseconds() / microseconds();
  }

  Clock::time_point begin = Clock::time_point::max();
  Clock::time_point end = Clock::time_point::min();
};

std::string axis(const Window& window, double bottom) {
  const double total = window.microseconds();
  double step = std::pow(10, std::floor(std::log10(total / 2)));
  if (total / step > 10) step *= 2;
  const bool milli = step >= 1000;
  std::string svg;
  for (int tick = 0; tick * step <= total; ++tick) {
    const double x = kLeft + kPlotWidth * tick * step / total;
    svg += box(x, kTop - 4, 1, bottom - kTop + 4, "#e1e4e8") +
           text_at(x, bottom + 16, "tick",
                   decimal(tick * step / (milli ? 1000 : 1), step < 1 ? 2 : 0) +
                       (milli ? " ms" : " µs"));
  }
  return svg;
}

std::string bars(const Row& row, const Window& window, double y) {
  std::string svg;
  for (const Span& span : row.drawn) {
    if (span.end < window.begin || span.begin > window.end) continue;
    const bool chunk = row.activity == Activity::kDevice;
    const double x = window.x_of(span.begin);
    const double width = std::max(window.x_of(span.end) - x - 1, 1.5);
    svg += box(x, y, width, kBarHeight,
               chunk ? kColours.at(span.chunk % kColours.size()) : kHostColour);
    const std::string number = std::to_string(span.chunk);
    if (chunk && width > 8.0 * static_cast<double>(number.size()))
      svg += text_at(x + width / 2, y + 17, "chunk", number);
  }
  return svg;
}

}  // namespace

std::string picture_of(const Run& run) {
  Window window;
  for (const Row& row : run.rows) {
    if (row.activity != Activity::kDevice || row.drawn.empty()) continue;
    window = {std::min(window.begin, row.drawn.front().begin),
              std::max(window.end, row.drawn.back().end)};
  }
  if (window.begin >= window.end) return {};

  std::string rows;
  double y = kTop;
  for (const Row* row : run.rows_in_order()) {
    const std::string drawn = bars(*row, window, y);
    if (drawn.empty() || row->activity == Activity::kWait) continue;
    rows += text_at(kLeft - 10, y + 17, "row", row->label()) + drawn;
    y += kRowHeight;
  }
  const double height = y + 28;
  return R"(<svg xmlns="http://www.w3.org/2000/svg")" + attribute("width", kWidth) +
         attribute("height", height) + " viewBox=\"0 0 " + decimal(kWidth, 0) + ' ' +
         decimal(height, 0) + R"(">
<style>text{font-family:sans-serif;font-size:13px;fill:#24292f}.title{font-weight:bold}.row{text-anchor:end}
.tick{text-anchor:middle;fill:#57606a}.chunk{text-anchor:middle;fill:#fff}</style>
)" + box(0, 0, kWidth, height, "#fff") +
         text_at(kLeft, 24, "title", run.name + ": chunks on each stream, and host work in grey") +
         axis(window, y) + rows + "</svg>\n";
}

}  // namespace cudachunk::tracer
