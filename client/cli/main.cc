#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "client/cli/list_commands.h"
#include "client/cli/model_commands.h"
#include "client/cli/table.h"

namespace graphd::cli {
namespace {

struct Arguments {
  std::string target;
  RunArguments run;
  std::string op;
  bool markdown = false;
};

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
  CLI::App app("Runs models in graphd, and looks into it.", "graphctl");
  graphd::cli::Arguments arguments;
  graphd::cli::Declare(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  } catch (const std::exception& error) {
    fmt::print(stderr, "graphctl: {}\n", graphd::cli::Printable(error.what()));
    return 1;
  }
}
