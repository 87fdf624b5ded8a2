#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "client/cli/credentials/command.h"
#include "client/cli/health.h"
#include "client/cli/inspect/draw.h"
#include "client/cli/inspect/profile.h"
#include "client/cli/list_commands.h"
#include "client/cli/model_commands.h"
#include "client/workflow/base/text.h"
#include "client/workflow/schedulers/job.h"

namespace graphd::cli {
namespace {

struct Arguments {
  std::string target;
  SubjectArguments run;
  bool plan = false;
  ProfileArguments profile;
  std::string name;
  bool markdown = false;
  CredentialsArguments credentials;
  workflow::WorkflowArguments workflow;
  std::vector<std::string> folders;
  int exit_status = 0;
};

// A command that talks to a daemon. Two of its options go into the environment, where every
// connection finds them, and so do a workflow's jobs.
CLI::App& Command(CLI::App& app, Arguments& given, const char* name, const char* doc,
                  const std::string& example, std::function<void()> action) {
  CLI::App& command = *app.add_subcommand(name, doc)->callback(std::move(action));
  command.footer("Example: graphctl " + example);
  command
      .add_option("--target", given.target,
                  "The daemon; by default $GRAPHD_TARGET, or else a private one")
      ->type_name("ADDRESS");
  command
      .add_option_function<std::string>(
          "--credentials",
          [](const std::string& folder) {
            setenv("GRAPHD_CREDENTIALS", std::filesystem::absolute(folder).c_str(), 1);
          },
          "A tenant's folder; by default $GRAPHD_CREDENTIALS, or a token in $GRAPHD_TOKEN")
      ->type_name("DIR");
  command
      .add_option_function<double>(
          "--retry-for",
          [](double seconds) { setenv("GRAPHD_RETRY_FOR", std::to_string(seconds).c_str(), 1); },
          "How long to wait for a daemon that is lost; by default $GRAPHD_RETRY_FOR, or 60")
      ->type_name("SECONDS");
  return command;
}

void DeclareModelCommands(CLI::App& app, Arguments& given) {
  CLI::App& run = Command(app, given, "run", "Run a model on .npy files",
                          "run model.onnx --feed input_ids=ids.npy --out results",
                          [&] { RunModel(given.target, given.run); });
  CLI::App& describe =
      Command(app, given, "describe", "Show a model's inputs and outputs", "describe model.onnx",
              [&] { DescribeModel(given.target, given.run); });
  CLI::App& draw = Command(app, given, "draw", "Draw a graph, or the plan for some fetches",
                           "draw model.onnx --plan --out plan.svg",
                           [&] { Draw(given.target, given.run, given.plan); });
  CLI::App& profile = Command(app, given, "profile", "Show the time that each op takes",
                              "profile model.onnx --feed input_ids=ids.npy --trace trace.json",
                              [&] { Profile(given.target, given.run, given.profile); });
  for (CLI::App* command : {&run, &describe, &draw, &profile}) {
    CLI::Option* model = command->add_option(
        "model", given.run.model, "An ONNX file, a frozen GraphDef or a SavedModel's folder");
    command->add_option("--fetch", given.run.fetches, "An output to compute; by default all")
        ->allow_extra_args(false);
    command->add_option("--signature", given.run.signature,
                        "Of a SavedModel; by default serving_default, or the only one");
    if (command == &run || command == &describe) {
      model->required();
      continue;
    }
    CLI::Option* name =
        command->add_option("--session", given.run.session_name, "A live session, by its name")
            ->excludes(model);
    command
        ->add_option("--session-file", given.run.session_file,
                     "A file with a live session's id; by default $GRAPHD_SESSION has it")
        ->excludes(model, name);
  }
  for (CLI::App* command : {&run, &profile}) {
    command->add_option("--feed", given.run.feeds, "An input, as NAME=FILE.npy")
        ->allow_extra_args(false);
  }
  run.add_option("--out", given.run.out, "The folder for OUTPUT.npy")->required();
  draw.add_option("--out", given.run.out, "A .svg, .png, .pdf or .dot file")->required();
  draw.add_flag("--plan", given.plan, "Draw what runs, after pruning, folding and fusing");
  draw.add_option("--feed", given.run.feeds, "A tensor that the plan is fed; by default the inputs")
      ->allow_extra_args(false);
  profile.add_option("--runs", given.profile.runs, "By default 10 of a model, 1 in a live session")
      ->check(CLI::Range(1, 1'000'000));
  profile.add_flag("--by-node", given.profile.by_node, "A row for each node, not each op");
  profile.add_option("--trace", given.profile.trace, "A .json file of the last run, for Perfetto");
}

void DeclareWorkflowCommands(CLI::App& app, Arguments& given) {
  workflow::WorkflowArguments& workflow = given.workflow;
  CLI::App& session =
      Command(app, given, "session", "Run the workflow in a YAML file",
              "session scan.yaml --feed temperatures=50,150,300\n"
              "Exit status: 0 done, 1 failed, 75 pending, 130 interrupted. Running again resumes.",
              [&] { given.exit_status = workflow::RunWorkflow(given.target, given.workflow); });
  session.add_option("file", workflow.file, "The workflow, in YAML")->required();
  session.add_option("--feed", workflow.feeds, "Placeholders, as KEY=VALUE or KEY=A,B,C");
  session.add_option("-d,--directory", workflow.directory,
                     "The folder for results; by default this one");
  session.add_flag("--dry-run", workflow.dry_run, "Show what would run and what is cached");
  session
      .add_option("--jobs", workflow.jobs,
                  "The most simulations at once; by default the cores and one")
      ->check(CLI::Range(1, 4096));
  session
      .add_option("--timewait", workflow.timewait,
                  "Wait for pending jobs, looking every so many seconds")
      ->check(CLI::Range(0.0, 1e6));
  Command(app, given, "simulate",
          "Run simulations that a workflow has prepared, as its Slurm jobs do",
          "simulate _scan/0002.scan/w0/cand0",
          [&] { given.exit_status = workflow::RunJob(given.target, given.folders); })
      .add_option("folders", given.folders, "Of candidates")
      ->required();
}

void DeclareDaemonCommands(CLI::App& app, Arguments& given) {
  Command(app, given, "sessions", "List a daemon's sessions", "sessions --target 127.0.0.1:7470",
          [&] { ListSessions(given.target); });
  Command(app, given, "close", "End a session, for all of its clients",
          "close 7k2m9xq4 --target host:7470 --credentials secrets/tenants/search",
          [&] { CloseSession(given.target, given.name); })
      .add_option("label", given.name, "As `graphctl sessions` shows it")
      ->required();
  Command(app, given, "devices", "List a daemon's devices", "devices --target 127.0.0.1:7470",
          [&] { ListDevices(given.target); });
  Command(app, given, "health", "Succeed if a daemon is serving", "health --target 127.0.0.1:7470",
          [&] { CheckHealth(given.target); });
  CLI::App& ops = Command(app, given, "ops", "List the ops, or describe one", "ops MatMul", [&] {
    given.markdown ? ListOpsAsMarkdown(given.target) : ListOps(given.target, given.name);
  });
  ops.add_option("name", given.name, "The op to describe");
  ops.add_flag("--markdown", given.markdown, "Print the reference page");

  CLI::App& credentials =
      *app.add_subcommand("credentials", "Make certificates and tokens, or add to them")
           ->callback([&] { MakeCredentials(given.credentials); });
  credentials.footer(
      "Example: graphctl credentials secrets --host gpu1.lab --tenant search vision");
  credentials.add_option("folder", given.credentials.folder, "Where they go")->required();
  credentials.add_option("--host", given.credentials.hosts,
                         "Names and addresses by which clients reach the daemon, besides loopback");
  credentials.add_option("--tenant", given.credentials.tenants,
                         "Tenants to add, or to give a fresh token; at first 'default'");
}

}  // namespace
}  // namespace graphd::cli

int main(int argc, char** argv) {
  CLI::App app("Runs models and workflows in graphd, and looks into it.", "graphctl");
  app.require_subcommand(1);
  app.set_version_flag("--version", "graphctl " GRAPHD_VERSION);
  app.footer("Example: graphctl run model.onnx --feed input_ids=ids.npy --out results");
  graphd::cli::Arguments arguments;
  graphd::cli::DeclareModelCommands(app, arguments);
  graphd::cli::DeclareWorkflowCommands(app, arguments);
  graphd::cli::DeclareDaemonCommands(app, arguments);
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
