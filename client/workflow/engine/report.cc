#include "client/workflow/engine/report.h"

#include <absl/strings/ascii.h>

#include "client/workflow/engine/html.h"

namespace graphd::workflow {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --faint: #8884; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
.table { overflow: auto; max-height: 30rem; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .3rem 1rem .3rem 0; border-bottom: 1px solid var(--faint); }
.done, .cached { color: #1a9850; } .failed { color: #d73027; }
.pending, .skipped, .interrupted { color: #c77c02; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(28rem, 100%), 1fr)); gap: 1rem 2rem; }
figure { margin: 1rem 0 0; } figcaption { font-weight: 600; }
svg text { font-size: 12px; fill: currentColor; } svg line { stroke: var(--faint); }
svg polyline { fill: none; stroke-width: 1.3; stroke-linejoin: round; stroke-linecap: round; }
.legend { font-size: 13px; } .legend span { margin-right: 1em; display: inline-block; }
</style>
)";

std::string Link(const fs::path& target, const fs::path& folder, std::string_view text) {
  if (target.empty() || !fs::exists(target)) return Escaped(text);
  std::string address;
  for (const unsigned char c : target.lexically_relative(folder).string()) {
    const bool plain = absl::ascii_isalnum(c) || c == '/' || c == '.' || c == '_' || c == '-';
    address += plain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return fmt::format(R"(<a href="{}">{}</a>)", address, Escaped(text));
}

std::string Table(const Names& columns, const std::string& rows) {
  std::string head;
  for (const std::string& column : columns) head += fmt::format("<th>{}</th>", Escaped(column));
  return fmt::format("<div class=\"table\"><table>\n<tr>{}</tr>\n{}</table></div>\n", head, rows);
}

std::string Overview(const Pass& pass) {
  std::string rows;
  for (const Step& step : pass.steps()) {
    if (step.node->is_variable()) continue;
    rows += fmt::format("<tr><td>{0}</td><td>{1}</td><td class=\"{2}\">{2}</td><td>{3}</td></tr>\n",
                        Link(step.folder, pass.options().folder, step.folder.filename().string()),
                        step.node->type->name, ToString(step.outcome.status),
                        Escaped(step.outcome.note));
  }
  return Table({"Node", "Type", "Status", "Result"}, rows);
}

std::string Section(const Figures& figures, const fs::path& folder) {
  std::string rows;
  for (const Figures::Row& row : figures.rows) {
    rows += fmt::format("<tr><td>{}</td>", Link(row.link, folder, row.cells[0]));
    for (size_t i = 1; i < row.cells.size(); ++i) rows += "<td>" + Escaped(row.cells[i]) + "</td>";
    rows += "</tr>\n";
  }
  std::string plots;
  for (const Plot& plot : figures.plots) plots += Draw(plot);
  return fmt::format("<h2>{}</h2>\n{}<div class=\"plots\">\n{}</div>\n", Escaped(figures.title),
                     Table(figures.columns, rows), plots);
}

}  // namespace

fs::path WriteReport(const Pass& pass, Status status) {
  const fs::path& folder = pass.options().folder;
  std::string page =
      fmt::format("{0}<title>{1}</title>\n<h1>{1}: <span class=\"{2}\">{2}</span></h1>\n{3}", kHead,
                  Escaped(folder.filename().string()), ToString(std::max(status, Status::kDone)),
                  Overview(pass));
  for (const Step& step : pass.steps()) {
    for (const Figures& figures : step.outcome.figures) page += Section(figures, folder);
  }
  WriteFile(folder / "report.html", page + "</html>\n");
  return folder / "report.html";
}

}  // namespace graphd::workflow
