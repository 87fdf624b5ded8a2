#pragma once

#include <list>
#include <set>

#include "client/workflow/engine/node.h"
#include "client/workflow/engine/services.h"

namespace graphd::workflow {

// Turns the variables and operations of a file into nodes, which it owns. `file` must outlive it.
class Checker {
 public:
  // `roots` are the references to the operations that will run.
  Checker(const Setting& file, const std::vector<Setting>& roots, Services& services);

  // Checks every node, and returns a line for each that is at fault.
  Names CheckAll();

  // The node behind a reference, which is checked first if it has not been.
  const Node& Find(const Setting& reference);
  // A node that has no name in the file.
  const Node& Inline(const Setting& settings, const NodeType& type, bool needed);
  // The name of the first node to ask for the file, which alone may write it.
  const std::string& WriterOf(const fs::path& file, const Node& asking);
  Services& services() const { return services_; }

 private:
  struct Named {
    const Setting* written;
    bool variable;
    bool needed = false;
    bool faulty = false;
    int depth = 0;  // Of the longest chain of inputs.
    const Node* node = nullptr;
  };

  Named* TryLookUp(const Setting& reference);
  Named& LookUp(const Setting& reference);
  void MarkNeeded(const std::vector<Setting>& roots);
  void RequireNoCycle(const Named& named, const Setting& reference) const;
  void Check(Named& named);
  const Node& Declare(const Setting& settings, const NodeType& type, bool needed);

  const Setting& file_;
  Services& services_;
  std::map<std::string, Named> variables_;
  std::map<std::string, Named> operations_;
  std::list<Node> nodes_;
  std::vector<Named*> open_;
  std::map<fs::path, std::string> writers_;
  Names faults_;
};

}  // namespace graphd::workflow
