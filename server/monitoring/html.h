#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace graphd::server {

// Markup. It is made only from constants of ours and from text, which is escaped.
class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  // `markup` with each {} replaced by a part.
  template <size_t N, class... Parts>
  static Html Of(const char (&markup)[N], const Parts&... parts) {
    Html html;
    html.markup_ = fmt::format(fmt::runtime(markup), Html(parts).markup_...);
    return html;
  }

  void operator+=(const Html& more) { markup_ += more.markup_; }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

// A table under a heading.
class Table {
 public:
  struct Column {
    const char* title;
    const char* style = "";  // A class of the style sheet.
  };

  Table(const char* title, std::vector<Column> columns)
      : title_(title), columns_(std::move(columns)) {}

  void AddRow(const std::vector<Html>& cells);
  // `total` is how many rows there would be if all were shown.
  Html Finish(size_t total, const char* if_empty) const;

 private:
  const char* const title_;
  const std::vector<Column> columns_;
  Html rows_;
  size_t count_ = 0;
};

}  // namespace graphd::server
