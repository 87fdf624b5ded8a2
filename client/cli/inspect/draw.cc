#include "client/cli/inspect/draw.h"

#include <set>

#include "client/cli/inspect/dot.h"
#include "client/cpp/connection.h"
#include "client/workflow/base/text.h"

namespace graphd::cli {
namespace {

using client::Connection;
using client::Stub;

// Of the session's graph if `function` is empty.
std::vector<NodeInfo> NodesOf(Connection& connection, const Subject& subject,
                              const std::string& function) {
  v1::DescribeSessionRequest request;
  request.set_session_id(subject.session.id());
  request.set_function(function);
  request.set_node_count(100'000);
  for (std::vector<NodeInfo> nodes;; request.set_first_node(std::ssize(nodes))) {
    const auto page = connection.Call(&Stub::DescribeSession, request).nodes();
    if (page.empty()) return nodes;
    nodes.insert(nodes.end(), page.begin(), page.end());
  }
}

void AddCalledFunctions(Connection& connection, const Subject& subject,
                        std::vector<Scope>& scopes) {
  std::set<std::string> seen;
  for (size_t next = 0; next < scopes.size(); ++next) {
    std::vector<std::string> called;
    for (const NodeInfo& node : scopes[next].nodes) {
      for (const std::string& function : node.functions()) {
        if (seen.insert(function).second) called.push_back(function);
      }
    }
    for (const std::string& function : called) {
      scopes.push_back({function, NodesOf(connection, subject, function)});
    }
  }
}

// By default all placeholders.
std::vector<std::string> FeedsOf(Connection& connection, Subject& subject,
                                 const std::vector<std::string>& given) {
  std::vector<std::string> feeds;
  for (const std::string& name : given) feeds.push_back(subject.Input(name).name());
  if (!given.empty()) return feeds;
  for (const NodeInfo& node : NodesOf(connection, subject, "")) {
    if (node.op() == "Placeholder") feeds.push_back(node.name());
  }
  return feeds;
}

Scope PlanOf(Connection& connection, Subject& subject, const std::vector<std::string>& feeds) {
  Require(!subject.fetches.empty(), kBadRequest, "a session's plan needs a --fetch");
  v1::DescribePlanRequest request;
  request.set_session_id(subject.session.id());
  for (const std::string& feed : FeedsOf(connection, subject, feeds)) request.add_feeds(feed);
  for (const Output& fetch : subject.fetches) request.add_fetches(fetch.name());
  Scope plan;
  v1::DescribePlanResponse page;
  do {
    request.set_first_node(std::ssize(plan.nodes));
    page = connection.Call(&Stub::DescribePlan, request);
    plan.nodes.insert(plan.nodes.end(), page.nodes().begin(), page.nodes().end());
  } while (!page.nodes().empty() && std::ssize(plan.nodes) < page.node_count());
  for (int i = 0; i < page.fetches_size(); ++i) {
    plan.results.emplace_back(page.fetches(i), subject.model
                                                   ? subject.model->outputs.begin()[i].name
                                                   : request.fetches(i));
  }
  return plan;
}

}  // namespace

void Draw(const std::string& target, const SubjectArguments& arguments, bool plan) {
  Subject subject = Subject::Open(target, arguments);
  Connection connection(subject.session.target());
  std::vector<Scope> scopes(1);
  if (plan || (!subject.model && !subject.fetches.empty())) {
    scopes[0] = PlanOf(connection, subject, arguments.feeds);
  } else {
    Require(arguments.feeds.empty(), kBadRequest, "--feed belongs to a plan");
    scopes[0].nodes =
        NodesOf(connection, subject, subject.model ? subject.model->function.name : "");
  }
  AddCalledFunctions(connection, subject, scopes);
  WritePicture(scopes, arguments.out);
  size_t nodes = 0;
  for (const Scope& scope : scopes) nodes += scope.nodes.size();
  fmt::print("{}  {}\n", workflow::Printable(arguments.out), workflow::Counted(nodes, "node"));
}

}  // namespace graphd::cli
