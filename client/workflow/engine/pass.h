#pragma once

#include <map>

#include "client/workflow/engine/node.h"
#include "client/workflow/engine/services.h"
#include "client/workflow/store/store.h"

namespace graphd::workflow {

// One node's part in a pass.
struct Step {
  const Node* node;
  fs::path folder;  // NNNN.NAME; empty for a variable.
  Outcome outcome;
};

// One run of some nodes in one folder: a session entry, or a turn of a loop.
class Pass {
 public:
  struct Options {
    fs::path folder;
    bool stores_arrays = true;
    bool quiet = false;
  };
  using Given = std::map<const Node*, std::vector<std::any>>;

  // Numbers the nodes that `roots` need, depth first. It looks no further than the `given` ones.
  Pass(Options options, const std::vector<const Node*>& roots, Given given, Store& store,
       Services& services);

  // Takes over what another entry has run, and links to its folders.
  void Share(const Pass& earlier);
  // After that, moves here the results of its other nodes that lie with a later entry, or with one
  // that it used to share them with. Each leaves a link behind.
  void TakeOver(const std::vector<fs::path>& later_entries);
  // Runs each node once its inputs have results, independent ones side by side. Returns the worst
  // status.
  Status Run();

  const Options& options() const { return options_; }
  Store& store() const { return store_; }
  Services& services() const { return services_; }
  const std::vector<Step>& steps() const { return steps_; }
  const Step& StepOf(const Node& node) const { return steps_[numbers_.at(&node)]; }
  Status StatusOf(const Node& node) const;
  const std::vector<std::any>& ValuesOf(const Node& node) const;

 private:
  void Number(const Node& node);
  void FindRenumberedFolders();
  void Move(const fs::path& from, const fs::path& to) const;
  Outcome Attempt(const Step& step);

  const Options options_;
  const Given given_;
  Store& store_;
  Services& services_;
  std::vector<Step> steps_;
  std::map<std::string, fs::path> elsewhere_;  // Folders of other entries, by the name of the node.
  std::map<const Node*, size_t> numbers_;
  std::vector<bool> shared_;  // By number.
};

// What an operation sees while it runs. All of its inputs have results.
class Task {
 public:
  Task(const Pass& pass, const Step& step) : pass_(pass), node_(*step.node), folder_(step.folder) {}

  const Pass& pass() const { return pass_; }
  const Node& node() const { return node_; }
  const fs::path& folder() const { return folder_; }
  Services& services() const { return pass_.services(); }
  // Then the node must tell what it would do, and change nothing.
  bool dry_run() const { return services().dry_run; }

  const std::any& Value(Reference input) const { return pass_.ValuesOf(*input.node)[input.port]; }
  template <class T>
  const T& Input(Reference input) const {
    return std::any_cast<const T&>(Value(input));
  }

  // Has `write` fill the node's folder, unless it holds the results of `recipe`. `write` returns
  // the outcome's note.
  Outcome Cached(const Setting& recipe, const std::function<std::string()>& write);

 private:
  const Pass& pass_;
  const Node& node_;
  fs::path folder_;  // In a dry run, wherever the node's results lie now.
};

}  // namespace graphd::workflow
