#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "client/cli/list_commands.h"
#include "client/cli/model_commands.h"
#include "client/workflow/base/text.h"
#include "client/workflow/schedulers/job.h"

namespace graphd::cli {
namespace {

struct Arguments {
  std::string target;
  RunArguments run;
  std::string op;
  bool markdown = false;
  workflow::WorkflowArguments workflow;
  std::vector<std::string> folders;
  int exit_status = 0;
};

void DeclareWorkflow(CLI::App& session, workflow::WorkflowArguments& given) {
  session.footer(
      "Exit status: 0 done, 1 failed, 75 pending, 130 interrupted. Running again resumes.");
  session.add_option("file", given.file, "The workflow, in YAML")->required();
  session.add_option("--feed", given.feeds, "Placeholders, as KEY=VALUE or KEY=A,B,C");
  session.add_option("-d,--directory", given.directory,
                     "The folder for results; by default this one");
  session.add_flag("--dry-run", given.dry_run, "Show what would run and what is cached");
  session
      .add_option("--jobs", given.jobs,
                  "The most simulations at once; by default the cores and one")
      ->check(CLI::Range(1, 4096));
  session
      .add_option("--timewait", given.timewait,
                  "Wait for pending jobs, looking every so many seconds")
      ->check(CLI::Range(0.0, 1e6));
}

void Declare(CLI::App& app, Arguments& given) {
  app.require_subcommand(1);
  app.set_version_flag("--version", "graphctl " GRAPHD_VERSION);
  app.footer("Example: graphctl run model.onnx --feed input_ids=ids.npy --out results");
  const auto command = [&](const char* name, const char* doc, std::function<void()> action) {
    CLI::App* subcommand = app.add_subcommand(name, doc)->callback(std::move(action));
    subcommand->add_option("--target", given.target,
                           "The daemon; by default $GRAPHD_TARGET, or else a private one");
    return subcommand;
  };

  CLI::App* run =
      command("run", "Run a model on .npy files", [&] { RunModel(given.target, given.run); });
  CLI::App* describe = command("describe", "Show a model's inputs and outputs",
                               [&] { DescribeModel(given.target, given.run); });
  for (CLI::App* subcommand : {run, describe}) {
    subcommand
        ->add_option("model", given.run.model,
                     "An ONNX file, a frozen GraphDef or a SavedModel's folder")
        ->required();
    subcommand->add_option("--fetch", given.run.fetches, "An output to compute; by default all")
        ->allow_extra_args(false);
    subcommand->add_option("--signature", given.run.signature,
                           "Of a SavedModel; by default serving_default, or the only one");
  }
  run->add_option("--feed", given.run.feeds, "An input, as NAME=FILE.npy")->allow_extra_args(false);
  run->add_option("--out", given.run.out, "The folder for OUTPUT.npy")->required();

  DeclareWorkflow(
      *command("session", "Run the workflow in a YAML file",
               [&] { given.exit_status = workflow::RunWorkflow(given.target, given.workflow); }),
      given.workflow);
  command("simulate", "Run simulations that a workflow has prepared, as its Slurm jobs do",
          [&] { given.exit_status = workflow::RunJob(given.target, given.folders); })
      ->add_option("folders", given.folders, "Of candidates, such as _scan/0002.scan/w0/cand0")
      ->required();

  command("sessions", "List a daemon's sessions", [&] { ListSessions(given.target); });
  command("devices", "List a daemon's devices", [&] { ListDevices(given.target); });
  CLI::App* ops = command("ops", "List the ops, or describe one", [&] {
    given.markdown ? ListOpsAsMarkdown(given.target) : ListOps(given.target, given.op);
  });
  ops->add_option("name", given.op, "The op to describe");
  ops->add_flag("--markdown", given.markdown, "Print the reference page");
}

}  // namespace
}  // namespace graphd::cli

int main(int argc, char** argv) {
  CLI::App app("Runs models and workflows in graphd, and looks into it.", "graphctl");
  graphd::cli::Arguments arguments;
  graphd::cli::Declare(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  } catch (const std::exception& error) {
    fmt::print(stderr, "graphctl: {}\n", graphd::workflow::Printable(error.what()));
    return 1;
  }
  return arguments.exit_status;
}
