#include "client/cli/inspect/subject.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "client/cpp/connection.h"
#include "client/workflow/base/files.h"

namespace graphd::cli {
namespace {

// Connecting by a name alone would open a session if there were none.
Session AttachByName(const std::string& target, const std::string& name) {
  const auto listing =
      client::Connection(target).Call(&client::Stub::ListSessions, v1::ListSessionsRequest());
  Require(std::ranges::any_of(listing.sessions(), [&](auto& one) { return one.name() == name; }),
          kUnknownSession, "there is no session named '{}'; `graphctl sessions` lists them", name);
  return Session::Connect(target, {.name = name});
}

Session AttachById(const std::string& target, const std::string& file) {
  const char* from_environment = std::getenv("GRAPHD_SESSION");
  Require(!file.empty() || from_environment != nullptr, kBadRequest,
          "give a model's file, --session NAME, --session-file FILE or $GRAPHD_SESSION");
  std::string id = file.empty() ? from_environment : workflow::ReadText(file);
  absl::StripAsciiWhitespace(&id);
  Require(std::ranges::all_of(id, absl::ascii_isgraph), kBadRequest,
          "{} must hold a session's id alone", file.empty() ? "$GRAPHD_SESSION" : file);
  return Session::Attach(target, id);
}

}  // namespace

Subject Subject::Open(const std::string& target, const SubjectArguments& arguments) {
  if (!arguments.model.empty()) {
    Subject subject{.session = OpenBriefSession(target)};
    subject.model = Import(subject.session, arguments);
    for (const Ports::Port& port : subject.model->outputs) subject.fetches.push_back(port.tensor);
    return subject;
  }
  Subject subject{.session = arguments.session_name.empty()
                                 ? AttachById(target, arguments.session_file)
                                 : AttachByName(target, arguments.session_name)};
  for (const std::string& name : arguments.fetches) {
    subject.fetches.push_back(subject.session.Find(name));
  }
  return subject;
}

Output Subject::Input(const std::string& name) {
  return model ? model->inputs[name] : session.Find(name);
}

}  // namespace graphd::cli
