#pragma once

#include <any>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace graphd::workflow {

// In rising order of how much is amiss.
enum class Status { kCached, kDone, kWouldRun, kSkipped, kPending, kInterrupted, kFailed };

inline bool HasResults(Status status) { return status <= Status::kDone; }

inline std::string_view ToString(Status status) {
  constexpr std::string_view kWords[] = {"cached",  "done",        "would run", "skipped",
                                         "pending", "interrupted", "failed"};
  return kWords[static_cast<int>(status)];
}

struct Plot {
  struct Series {
    std::string label;
    std::vector<std::pair<double, double>> points;
  };

  std::string title;
  std::string x_label;
  std::vector<Series> series;
};

// What a node shows on the report page.
struct Figures {
  struct Row {
    std::filesystem::path link;  // Behind the first cell.
    std::vector<std::string> cells;
  };

  std::string title;
  std::vector<std::string> columns;
  std::vector<Row> rows;
  std::vector<Plot> plots;
};

// What came of running a node.
struct Outcome {
  Status status = Status::kDone;
  std::string note;
  // For each port, if there are results, or if a dry run knows what they would be.
  std::vector<std::any> values;
  std::vector<Figures> figures;
};

}  // namespace graphd::workflow
