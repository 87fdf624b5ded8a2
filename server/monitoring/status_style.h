#pragma once

namespace graphd::server {

inline constexpr char kStatusStyle[] = R"css(
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --line: #e3e6eb; --text: #1b2230; --faint: #626c7e;
  --accent: #2f6fde;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12151b; --card: #1b2029; --line: #2c333f; --text: #e5e9f0; --faint: #98a2b3;
    --accent: #6ea1ff;
  }
}
body {
  max-width: 72rem; margin: 0 auto; padding: 1.5rem;
  background: var(--page); color: var(--text); font: 14px/1.45 system-ui, sans-serif;
}
header { display: flex; flex-wrap: wrap; gap: 0 1rem; align-items: baseline; }
header a { margin-left: auto; color: var(--accent); }
h1 { margin: 0; font-size: 1.5rem; }
h2 { margin: 0 0 .5rem; font-size: 1rem; }
header span, small, th, dt, .empty { color: var(--faint); font-weight: normal; }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(12rem, 1fr)); gap: 1rem; }
dl div, section {
  padding: 1rem 1.25rem; overflow-x: auto;
  background: var(--card); border: 1px solid var(--line); border-radius: 10px;
}
section { margin-top: 1rem; }
dd { margin: 0; font-size: 1.5rem; font-weight: 600; }
dd small { font-size: .85rem; }
dd progress { display: block; width: 100%; margin: .4rem 0 0; }
.empty { margin: 0; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .35rem .6rem; text-align: left; white-space: nowrap; }
th:first-child, td:first-child { padding-left: 0; }
td { border-top: 1px solid var(--line); }
td.code { font-family: ui-monospace, monospace; font-size: .93em; }
td.name { max-width: 22rem; overflow: hidden; text-overflow: ellipsis; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
progress {
  appearance: none; width: 5rem; height: 6px; margin-left: .6rem; vertical-align: middle;
  overflow: hidden; border: 0; border-radius: 3px; background: var(--line);
}
progress::-webkit-progress-bar { background: var(--line); }
progress::-webkit-progress-value { background: var(--accent); }
progress::-moz-progress-bar { background: var(--accent); }
)css";

}  // namespace graphd::server
