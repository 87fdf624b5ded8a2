#include "client/workflow/dynamics/replica.h"

#include "client/workflow/dynamics/integrators.h"

namespace graphd::workflow {
namespace {

// Simulations for which this is the same differ only in their state.
std::string GraphKey(const Simulation& simulation) {
  std::string key = fmt::format("{} {} ", IntegratorOf(simulation.driver.method).name,
                                simulation.structure.has_periodic_axis());
  for (const Element* element : simulation.structure.elements) key += element->symbol;
  for (const Potential& potential : simulation.committee) key += '\n' + potential.identity;
  return Digest(key);
}

State<Output> Changes(const State<Output>& before, State<Output> after) {
  std::erase_if(after, [&](const auto& entry) {
    return entry.second.name() == before.at(entry.first).name();
  });
  return after;
}

std::vector<Output> Listed(const State<Output>& state, const Output& last) {
  std::vector<Output> list;
  for (const auto& entry : state) list.push_back(entry.second);
  list.push_back(last);
  return list;
}

// What changes from `state` through the steps up to `until`.
State<Output> Loop(Session& session, Motion motion, Method method, const Output& until) {
  const State<Output> state = motion.state();
  const std::vector<Output> parameters = Listed(state, until);
  const Output proceeds = motion.Op("LogicalAnd", {motion["goes_on"], motion["step"] < until});
  IntegratorOf(method).step(motion);
  motion["step"] = motion["step"] + 1;
  motion.Observe();
  const Output loop =
      session.Op("While", {parameters.begin(), parameters.end()},
                 {{"cond", session.Define(parameters, {proceeds})},
                  {"body", session.Define(parameters, Listed(motion.state(), until))}});
  State<Output> changes = Changes(state, motion.state());
  for (auto& [name, value] : changes)
    value = loop.output(std::distance(state.begin(), state.find(name)));
  return changes;
}

// As DeePMD-kit has them: the virial is per atom, and its mean is a root mean square.
Output CommitteeDeviations(Daemon& daemon, const Simulation& simulation,
                           const State<Output>& state) {
  Session& session = daemon.session();
  std::vector<Input> forces = {state.at("forces")};
  std::vector<Input> virials = {state.at("virial")};
  for (const Potential& member : std::span(simulation.committee).subspan(1)) {
    Motion opinion(daemon, member, simulation.structure, state);
    opinion.UpdateForces();
    forces.emplace_back(opinion["forces"]);
    virials.emplace_back(opinion["virial"]);
  }
  const auto variance = [&](const std::vector<Input>& opinions) {
    const Output all = session.Op("Pack", opinions);
    return session.Op("Mean", {session.Op("Square", {all - session.Op("Mean", {all, 0})}), 0});
  };
  const Output by_atom = session.Op("Sqrt", {session.Op("Sum", {variance(forces), 1})});
  const Output by_component = variance(virials);
  std::vector<Input> figures;
  for (const char* op : {"Max", "Min", "Mean"}) {
    figures.emplace_back(session.Op("Sqrt", {session.Op(op, {by_component, {0, 1}})}) /
                         simulation.structure.size());
  }
  for (const char* op : {"Max", "Min", "Mean"}) figures.emplace_back(session.Op(op, {by_atom, 0}));
  return session.Op("Pack", figures);
}

}  // namespace

struct Replica::Graph {
  State<Output> state;  // Placeholders, as is `until`.
  Output until;
  State<Output> started;
  State<Output> advanced;
  Output deviations;
};

Replica::Replica(const Simulation& simulation, State<Tensor> state, Services& services)
    : services_(services),
      copy_(std::move(state)),
      graph_(services.daemon.Once(GraphKey(simulation),
                                  [&] { return Build(simulation, copy_, services.daemon); })) {
  for (const auto& [name, value] : copy_) handles_[name] = services.daemon.session().Upload(value);
}

Replica::Graph Replica::Build(const Simulation& simulation, const State<Tensor>& state,
                              Daemon& daemon) {
  Session& session = daemon.session();
  Graph graph{.until = session.Placeholder(DType::kInt64, {})};
  for (const auto& [name, value] : state)
    graph.state[name] = session.Placeholder(value.dtype(), value.shape());
  Motion motion(daemon, simulation.committee[0], simulation.structure, graph.state);
  graph.advanced = Loop(session, motion, simulation.driver.method, graph.until);
  motion.UpdateForces();
  motion.Observe();
  graph.started = Changes(graph.state, motion.state());
  if (simulation.committee.size() > 1)
    graph.deviations = CommitteeDeviations(daemon, simulation, graph.state);
  return graph;
}

void Replica::Start() { Replace(graph_.started, RequestOnState()); }

void Replica::AdvanceTo(int64_t step) {
  Request request = RequestOnState();
  request.feeds.emplace_back(graph_.until, step);
  Replace(graph_.advanced, std::move(request));
}

Tensor Replica::Deviations() {
  Request request = RequestOnState();
  request.fetch = {graph_.deviations};
  return services_.daemon.session().Execute(request).values[0];
}

Request Replica::RequestOnState() const {
  Request request{.stop = services_.stop};
  for (const auto& [name, handle] : handles_)
    request.feeds.emplace_back(graph_.state.at(name), handle);
  return request;
}

void Replica::Replace(const State<Output>& next, Request request) {
  for (const auto& entry : next) request.fetch.push_back(entry.second);
  request.keep = request.fetch;
  const Results results = services_.daemon.session().Execute(request);
  size_t index = 0;
  for (const auto& entry : next) {
    copy_[entry.first] = results.values[index];
    handles_[entry.first] = results.handles[index++];
  }
}

}  // namespace graphd::workflow
