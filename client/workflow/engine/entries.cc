#include "client/workflow/engine/entries.h"

#include <set>

#include "client/workflow/base/text.h"

namespace graphd::workflow {
namespace {

constexpr size_t kLongestName = 200;
constexpr int64_t kMostPasses = 10'000;
constexpr int64_t kOnTheFlyPasses = 3;

Entry ReadEntry(const Setting& written) {
  Setting operation = written;
  if (written.form == Setting::Form::kList || written.text.find(',') != std::string::npos) {
    written.Refuse("a session entry takes one operation; give several to a node of type 'seqrun'");
  }
  if (written.form != Setting::Form::kVariable && written.form != Setting::Form::kOperation) {
    operation.text = written.Text();
  }
  operation.form = Setting::Form::kOperation;
  RequireFolderName(written.key, written);
  return {written.key, operation};
}

void Rename(std::vector<Entry>& entries, const Setting& written) {
  const std::vector<Setting> names = written.Items();
  if (names.size() > entries.size()) {
    written.Refuse("there are {} for {}", Counted(names.size(), "name"),
                   Counted(entries.size(), "session"));
  }
  std::set<std::string> taken;
  for (size_t i = 0; i < entries.size(); ++i) {
    std::string& folder = entries[i].folder;
    if (i < names.size()) RequireFolderName(folder = names[i].Text(), names[i]);
    if (!taken.insert(folder).second) written.Refuse("two sessions are named '{}'", folder);
  }
}

void AddPasses(std::vector<Entry>& entries, const std::string& prefix, const Setting& operation,
               const Setting& count) {
  if (count.Integer(1) > kMostPasses) count.Refuse("there may be {} passes at most", kMostPasses);
  for (int64_t pass = 0; pass < count.Integer(); ++pass) {
    entries.push_back({fmt::format("{}iter.{:04}", prefix, pass), operation, true});
  }
}

}  // namespace

std::vector<Entry> ReadEntries(const Setting& file) {
  const Setting& sessions = file["sessions"];
  std::vector<Entry> written;
  for (const Setting& entry : sessions.Entries()) written.push_back(ReadEntry(entry));
  if (written.empty()) sessions.Refuse("'sessions' names no operation to run");
  const Setting names = file.Get("placeholders").Get("names");
  if (names.form != Setting::Form::kNull) Rename(written, names);

  const Setting configs = file.Get("configs");
  configs.AllowOnly({"mode", "steps"});
  const Setting mode = configs.Get("mode", file.Get("mode", "basic"));
  const std::string& name = mode.Choice({"basic", "active", "seq", "cyc", "otf"});
  if (name == "basic" || name == "seq") return written;
  std::vector<Entry> entries;
  if (name == "cyc") {
    sessions.AllowOnly({"init", "iter"});
    if (names.form != Setting::Form::kNull)
      names.Refuse("the mode 'cyc' names its folders itself; move them with -d");
    entries.push_back(ReadEntry(sessions["init"]));
    AddPasses(entries, "", ReadEntry(sessions["iter"]).operation, file.Get("repeat", 1));
  } else {
    if (written.size() > 1) mode.Refuse("the mode '{}' takes one session entry", name);
    AddPasses(entries, written[0].folder + '/', written[0].operation,
              name == "otf" ? kOnTheFlyPasses : configs.Get("steps", 2));
  }
  return entries;
}

void RequireFolderName(const std::string& name, const Setting& at) {
  if (name.empty() || name == "." || name == ".." || name.size() > kLongestName ||
      name.find('/') != std::string::npos || Printable(name) != name) {
    at.Refuse("'{}' cannot be the name of one folder", name);
  }
}

}  // namespace graphd::workflow
