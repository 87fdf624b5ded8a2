#include "client/workflow/engine/html.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace graphd::workflow {
namespace {

using Point = std::pair<double, double>;

// The frame of the plot, within a picture of 560 by 300.
constexpr double kLeft = 84;
constexpr double kRight = 540;
constexpr double kTop = 12;
constexpr double kBottom = 256;
constexpr size_t kMostBuckets = 400;
constexpr std::string_view kColours[] = {"#3274d9", "#e8710a", "#1a9850", "#d73027", "#9467bd",
                                         "#17a2b8", "#d670ad", "#9a7b4f", "#a0a020", "#808080"};

// From one round number to another.
class Axis {
 public:
  Axis(double low, double high, double from, double to) : from_(from), to_(to) {
    const double magnitude = std::max(std::abs(low), std::abs(high));
    const double span =
        std::max(high - low, magnitude > 0 ? magnitude * (high > low ? 1e-9 : 0.1) : 1);
    const double decade = std::pow(10, std::floor(std::log10(span / 6)));
    const double ratio = span / 6 / decade;
    step_ = decade * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    first_ = std::floor(low / step_);
    steps_ = static_cast<int>(std::max(std::ceil(high / step_) - first_, 1.0));
  }

  double operator()(double value) const {
    return from_ + (value / step_ - first_) / steps_ * (to_ - from_);
  }

  // Gives `format` the position and the label of each tick.
  std::string Ticks(fmt::format_string<double, std::string> format) const {
    std::string ticks;
    for (int i = 0; i <= steps_; ++i) {
      const double value = (first_ + i) * step_;
      ticks += fmt::format(format, (*this)(value), fmt::format("{:.11g}", value));
    }
    return ticks;
  }

 private:
  double from_;
  double to_;
  double step_;
  double first_;  // In steps.
  int steps_;
};

// A long series keeps the extremes of each stretch, so that no spike is lost.
std::string Line(const std::vector<Point>& points, const Axis& x, const Axis& y) {
  std::string line;
  const auto stride = static_cast<ptrdiff_t>(points.size() / kMostBuckets + 1);
  for (auto next = points.begin(); next != points.end();) {
    const auto end = next + std::min(stride, points.end() - next);
    const auto [low, high] =
        std::minmax_element(next, end, [](Point a, Point b) { return a.second < b.second; });
    for (const auto point : {std::min(low, high), std::max(low, high)}) {
      line += fmt::format("{:.1f},{:.1f} ", x(point->first), y(point->second));
    }
    next = end;
  }
  return line;
}

}  // namespace

std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll(
      std::string(text),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string Draw(const Plot& plot) {
  Point low(HUGE_VAL, HUGE_VAL);
  Point high(-HUGE_VAL, -HUGE_VAL);
  for (const Plot::Series& series : plot.series) {
    for (const auto& [x, y] : series.points) {
      low = {std::min(low.first, x), std::min(low.second, y)};
      high = {std::max(high.first, x), std::max(high.second, y)};
    }
  }
  if (!std::isfinite(high.first - low.first + high.second - low.second)) return "";
  const Axis x(low.first, high.first, kLeft, kRight);
  const Axis y(low.second, high.second, kBottom, kTop);
  std::string drawing =
      x.Ticks(R"(<text x="{0:.1f}" y="274" text-anchor="middle">{1}</text>)") +
      y.Ticks(R"(<line x1="84" x2="540" y1="{0:.1f}" y2="{0:.1f}"/>)"
              R"(<text x="78" y="{0:.1f}" dy="4" text-anchor="end">{1}</text>)") +
      fmt::format(R"(<text x="312" y="294" text-anchor="middle">{}</text>)", Escaped(plot.x_label));
  std::string legend;
  for (size_t i = 0; i < plot.series.size(); ++i) {
    const Plot::Series& series = plot.series[i];
    const std::string_view colour = kColours[i % std::size(kColours)];
    drawing += fmt::format("\n<polyline stroke=\"{}\"{} points=\"{}\"><title>{}</title></polyline>",
                           colour, series.points.size() == 1 ? " style=\"stroke-width: 7\"" : "",
                           Line(series.points, x, y), Escaped(series.label));
    legend +=
        fmt::format(R"(<span><b style="color: {}">━</b> {}</span>)", colour, Escaped(series.label));
  }
  return fmt::format(
      "<figure><figcaption>{0}</figcaption>\n<svg viewBox=\"0 0 560 300\" role=\"img\" "
      "aria-label=\"{0}\">{1}</svg>\n<div class=\"legend\">{2}</div></figure>\n",
      Escaped(plot.title), drawing, legend);
}

}  // namespace graphd::workflow
