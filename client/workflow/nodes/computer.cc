// The variables that say how structures are simulated.

#include "client/workflow/nodes/computer.h"

#include "client/workflow/engine/declaration.h"

namespace graphd::workflow {
namespace {

std::any BuildPotter(Declaration& node) {
  const Setting params = node.settings().Get("params");
  if (const Setting* models = params.Find("model")) {
    for (const Setting& model : models->Items()) node.File(model);
  }
  Potter potter(node.settings(), node.needed());
  if (const Setting* command = params.Find("command")) {
    node.Notice(*command, "'command' is not used: graphd evaluates the potential itself");
  }
  return potter;
}

std::any BuildScheduler(Declaration& node) {
  Setting options = node.settings();
  const Setting backend = options.Get("backend", "local");
  options.Erase("backend");
  if (backend.Text() == "pbs" || backend.text == "lsf") {
    node.Unavailable(backend,
                     fmt::format("graphd has no scheduler for {} ('{}'); it has local and slurm",
                                 backend.text == "pbs" ? "PBS" : "LSF", backend.text));
  } else if (backend.Choice({"local", "slurm"}) == "slurm") {
    return SlurmScheduler(options);
  } else {
    node.settings().AllowOnly({"backend"});
  }
  return Scheduler(RunLocally);
}

std::any BuildComputer(Declaration& node) {
  const Setting& settings = node.settings();
  Computer computer{
      node.Variable<Potter>(node["potter"], "potter"),
      node.Variable<std::vector<Driver>>(settings.Get("driver", Setting::Map()), "driver"),
      node.Variable<Scheduler>(settings.Get("scheduler", Setting::Map()), "scheduler"),
      settings.Get("batchsize", INT32_MAX).Integer(1)};
  const Setting* flag = settings.Find("estimate_uncertainty");
  computer.estimates_uncertainty =
      flag != nullptr ? flag->Flag() : computer.potter.estimates_uncertainty;
  if (!computer.estimates_uncertainty &&
      computer.Members(computer.drivers[0]) < computer.potter.committee.size()) {
    node.Notice(settings,
                "only the first model is used; with 'ensemble', a committee needs "
                "'estimate_uncertainty: true'");
  }
  return computer;
}

const RegisterNodeTypes kTypes{
    {.name = "potter", .keys = {"name", "params"}, .build = BuildPotter},
    {.name = "scheduler", .keys = {"*"}, .build = BuildScheduler},
    {.name = "computer",
     .keys = {"potter", "driver", "scheduler", "batchsize", "estimate_uncertainty"},
     .build = BuildComputer},
};

}  // namespace
}  // namespace graphd::workflow
