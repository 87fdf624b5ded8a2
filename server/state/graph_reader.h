#pragma once

#include <map>
#include <vector>

#include "runtime/graph/graph.h"
#include "server/state/value_codec.h"

namespace graphd::server::state {

// Makes nodes and functions from their stored form, and checks them as if a client had sent them.
class GraphReader {
 public:
  // They are for `graph`, which has nothing yet but its base. Each is added to `charge`.
  GraphReader(ValueReader& values, runtime::Graph& graph, const kernels::Workspace& workspace,
              Charge& charge)
      : values_(values), graph_(graph), workspace_(workspace), charge_(charge) {}

  void Restore(const stored::Graph& message);
  runtime::FunctionPtr GetFunction(const Digest& digest);

 private:
  // The nodes so far, by number.
  struct Scope {
    std::vector<const runtime::Node*> all;
    runtime::NodeList made;

    const runtime::Node& Find(int id) const;
    runtime::Endpoint Find(const stored::Endpoint& message) const;
  };

  void Append(const stored::NodeList& list, Scope& scope);
  void Append(const stored::Node& message, Scope& scope);
  runtime::AttrValue Decode(const stored::Attr& message);

  ValueReader& values_;
  runtime::Graph& graph_;
  const kernels::Workspace& workspace_;
  Charge& charge_;
  std::map<Digest, runtime::FunctionPtr> functions_;
  int depth_ = 0;
};

}  // namespace graphd::server::state
