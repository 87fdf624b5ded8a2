#pragma once

#include "client/workflow/engine/node.h"
#include "client/workflow/engine/services.h"

namespace graphd::workflow {

class Checker;

// What a node's type sees while the file is checked.
class Declaration {
 public:
  Declaration(Checker& checker, Node& node, const Setting& settings, bool needed)
      : checker_(checker), node_(node), settings_(settings), needed_(needed) {}

  const Setting& settings() const { return settings_; }
  const Setting& operator[](std::string_view key) const { return settings_[key]; }
  // Whether a session entry needs the node. One that none needs must open no file.
  bool needed() const { return needed_; }
  Daemon& daemon() const;

  // An operation that must run first. An empty `kind` takes any.
  Reference Input(const Setting& reference, Kind kind = {});
  // The same in two steps, for a node that decides itself what runs when.
  Reference Refer(const Setting& reference, Kind kind = {});
  void DependOn(const Node& node);
  // A variable of the given type, by reference or written out in place.
  template <class T>
  const T& Variable(const Setting& setting, std::string_view type) {
    return std::any_cast<const T&>(FindVariable(setting, type).value);
  }
  void AddPort(std::string name, Kind kind) { node_.ports.push_back({std::move(name), kind}); }

  // A file or folder that must exist.
  fs::path File(const Setting& path) const;
  // A file that this node writes, and no other.
  fs::path OutputFile(const Setting& path) const;
  // For what is well written but cannot be had. It is an error only if the node is needed.
  void Unavailable(const Setting& at, const std::string& message) const;
  // One line for the user, if the node is needed.
  void Notice(const Setting& at, const std::string& message) const;

 private:
  const Node& FindVariable(const Setting& setting, std::string_view type);

  Checker& checker_;
  Node& node_;
  const Setting& settings_;
  const bool needed_;
};

// Gives a failure of `work`, such as reading a file, the place of the setting that led to it.
template <class Work>
auto At(const Setting& setting, Work work) {
  try {
    return work();
  } catch (const std::exception&) {
    throw Error::Current().Within(setting.place);
  }
}

}  // namespace graphd::workflow
