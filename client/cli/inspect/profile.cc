#include "client/cli/inspect/profile.h"

#include <absl/strings/str_join.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <map>

#include "client/cli/table.h"
#include "client/workflow/base/files.h"
#include "client/workflow/base/text.h"

namespace graphd::cli {
namespace {

using std::chrono::nanoseconds;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr size_t kMostOpsInName = 5;

// Ops that ran in one pass become one event, such as "Mul+AddV2+Tanh".
std::vector<TraceEvent> Passes(const std::vector<TraceEvent>& trace) {
  std::vector<TraceEvent> passes;
  std::vector<std::string> ops;
  for (const TraceEvent& event : trace) {
    ops.push_back(event.op);
    if (event.fused_with_next) continue;
    if (const size_t count = ops.size(); count > kMostOpsInName) {
      ops.resize(kMostOpsInName);
      ops.back() = fmt::format("{} more", count - kMostOpsInName + 1);
    }
    passes.emplace_back(event).op = absl::StrJoin(std::exchange(ops, {}), "+");
  }
  return passes;
}

// Takes from each loop and branch the time of the passes within it, which finish before it does.
std::vector<TraceEvent> OwnTimes(std::vector<TraceEvent> passes) {
  std::vector<std::pair<nanoseconds, nanoseconds>> outermost;  // Starts and durations.
  for (TraceEvent& pass : passes) {
    const nanoseconds whole = pass.duration;
    if (pass.op.ends_with("While") || pass.op.ends_with("If") || pass.op.ends_with("Case")) {
      for (; !outermost.empty() && outermost.back().first >= pass.start; outermost.pop_back()) {
        pass.duration -= std::min(pass.duration, outermost.back().second);
      }
    }
    outermost.emplace_back(pass.start, whole);
  }
  return passes;
}

class Totals {
 public:
  void Add(const std::string& name, nanoseconds duration) {
    ++rows_[name].calls;
    rows_[name].time += duration;
    time_ += duration;
  }

  // The figures are those of one run.
  void Print(const std::string& heading, double runs) const {
    std::vector<std::pair<std::string, Row>> sorted(rows_.begin(), rows_.end());
    std::ranges::stable_sort(sorted, std::greater(), [](auto& row) { return row.second.time; });
    sorted.emplace_back("all", Row{0, time_});
    std::vector<std::vector<std::string>> table = {{heading, "  CALLS", "   TIME/us", " SHARE"}};
    for (auto& [name, row] : sorted) {
      if (&row != &sorted.back().second) sorted.back().second.calls += row.calls;
      table.push_back(
          {name, fmt::format("{:7g}", row.calls / runs),
           fmt::format("{:10.1f}", Microseconds(row.time).count() / runs),
           fmt::format("{:5.1f}%", 100.0 * row.time / std::max(time_, nanoseconds(1)))});
    }
    PrintTable(table);
  }

 private:
  struct Row {
    int64_t calls = 0;
    nanoseconds time{};
  };

  std::map<std::string, Row> rows_;
  nanoseconds time_{};
};

// Chrome's trace event format: a process for each device, and a thread for each of the passes that
// overlap there.
std::string AsTraceEvents(std::vector<TraceEvent> passes) {
  google::protobuf::Struct root;
  auto& events = *(*root.mutable_fields())["traceEvents"].mutable_list_value();
  const auto add = [&](const char* kind, const std::string& name, size_t process, const char* key,
                       const std::string& value) -> auto& {
    auto& fields = *events.add_values()->mutable_struct_value()->mutable_fields();
    fields["ph"].set_string_value(kind);
    fields["name"].set_string_value(name);
    fields["pid"].set_number_value(static_cast<double>(process));
    (*fields["args"].mutable_struct_value()->mutable_fields())[key].set_string_value(value);
    return fields;
  };
  struct Device {
    size_t process;
    std::vector<nanoseconds> lanes_busy_until;
  };
  std::map<std::string, Device> devices;
  std::ranges::stable_sort(passes, {}, &TraceEvent::start);
  for (const TraceEvent& pass : passes) {
    const auto [entry, is_new] = devices.try_emplace(pass.device, Device{devices.size() + 1});
    auto& [process, lanes] = entry->second;
    if (is_new) add("M", "process_name", process, "name", pass.device);
    auto lane = std::ranges::find_if(lanes, [&](nanoseconds end) { return end <= pass.start; });
    if (lane == lanes.end()) lane = lanes.emplace(lane);
    *lane = pass.start + pass.duration;
    auto& fields = add("X", pass.op, process, "node", pass.node);
    fields["tid"].set_number_value(static_cast<double>(process * 1000 + (lane - lanes.begin())));
    fields["ts"].set_number_value(Microseconds(pass.start).count());
    fields["dur"].set_number_value(Microseconds(pass.duration).count());
  }
  std::string json;
  Require(google::protobuf::util::MessageToJsonString(root, &json).ok(), kInternal,
          "cannot write the trace as JSON");
  return json + "\n";
}

}  // namespace

void Profile(const std::string& target, const SubjectArguments& subject_arguments,
             const ProfileArguments& arguments) {
  const std::map<std::string, Tensor> values = ReadFeeds(subject_arguments.feeds);
  Subject subject = Subject::Open(target, subject_arguments);
  Require(!subject.fetches.empty(), kBadRequest, "a session's profile needs a --fetch");
  Request request{.keep = subject.fetches, .trace = true};
  for (const auto& [name, value] : values) {
    request.feeds.emplace_back(subject.Input(name), subject.session.Upload(value));
  }
  // The first run also plans, and packs the weights.
  if (subject.model) ExecuteModel(subject.session, *subject.model, values, request);

  const int runs = arguments.runs > 0 ? arguments.runs : subject.model ? 10 : 1;
  Totals totals;
  Results last;
  for (int run = 0; run < runs; ++run) {
    last = {};
    last = subject.session.Execute(request);
    for (const TraceEvent& pass : OwnTimes(Passes(last.trace))) {
      totals.Add(arguments.by_node ? pass.node + " " + pass.op : pass.op, pass.duration);
    }
  }
  totals.Print(arguments.by_node ? "NODE" : "OP", runs);
  fmt::print("Per run, over {}.{}\n", workflow::Counted(runs, "run"),
             last.trace_truncated ? " The trace was cut off, so later nodes are missing." : "");
  if (!arguments.trace.empty())
    workflow::WriteFile(arguments.trace, AsTraceEvents(Passes(last.trace)));
}

}  // namespace graphd::cli
