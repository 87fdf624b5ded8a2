#include "server/monitoring/html.h"

#include <absl/strings/str_replace.h>

namespace graphd::server {

Html::Html(std::string_view text)
    : markup_(absl::StrReplaceAll(
          {text.data(), text.size()},
          {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}})) {}

void Table::AddRow(const std::vector<Html>& cells) {
  Html row;
  for (size_t i = 0; i < cells.size(); ++i) {
    row += Html::Of(R"(<td class="{}">{}</td>)", columns_[i].style, cells[i]);
  }
  rows_ += Html::Of("<tr>{}</tr>\n", row);
  ++count_;
}

Html Table::Finish(size_t total, const char* if_empty) const {
  Html titles;
  for (const Column& column : columns_) {
    titles += Html::Of(R"(<th class="{}">{}</th>)", column.style, column.title);
  }
  return Html::Of("<section><h2>{} <small>{}</small></h2>\n{}</section>\n", title_,
                  total > count_ ? fmt::format("{} of {}", count_, total) : "",
                  count_ == 0
                      ? Html::Of(R"(<p class="empty">{}</p>)", if_empty)
                      : Html::Of("<table><thead><tr>{}</tr></thead>\n<tbody>{}</tbody></table>",
                                 titles, rows_));
}

}  // namespace graphd::server
