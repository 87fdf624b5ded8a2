#pragma once

#include <google/protobuf/text_format.h>

#include <catch2/catch.hpp>
#include <string>

#include "server/handlers.h"

namespace graphd::server {

template <class Message>
Message FromText(const std::string& text) {
  Message message;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

inline const Caller kCaller{.gone = [] { return false; }};

// A session whose calls go straight to the handlers. Requests are in text form, without the id.
class LocalSession {
 public:
  explicit LocalSession(Master& master, const std::string& request = "") : master_(master) {
    Handle(master_, kCaller, FromText<v1::CreateSessionRequest>(request), info_);
  }

  Master& master() const { return master_; }
  const std::string& id() const { return info_.session_id(); }
  std::string NewName() { return fmt::format("{}-{}", info_.prefix(), ++names_); }

  template <class Response, class Request>
  Response Call(Request request) const {
    request.set_session_id(id());
    Response response;
    Handle(master_, kCaller, request, response);
    return response;
  }
  void Extend(const std::string& graph) const {
    Call<v1::ExtendGraphResponse>(FromText<v1::ExtendGraphRequest>("graph {" + graph + "}"));
  }
  v1::RunResponse Run(const std::string& request) const {
    return Call<v1::RunResponse>(FromText<v1::RunRequest>(request + " value_lists: true"));
  }
  // The first element of a float tensor.
  double Fetch(const std::string& tensor, const std::string& feeds = "") const {
    return Run(fmt::format("fetches {{ tensor: '{}' }} {}", tensor, feeds))
        .results(0)
        .value()
        .floats(0);
  }
  v1::SessionStats stats() const {
    return Call<v1::DescribeSessionResponse>(v1::DescribeSessionRequest()).stats();
  }

 private:
  Master& master_;
  v1::CreateSessionResponse info_;
  int names_ = 0;
};

// The text of a node.
inline std::string Node(const std::string& name, const std::string& op,
                        const std::string& inputs = "", const std::string& more = "") {
  return fmt::format("nodes {{ name: '{}' op: '{}' inputs: [{}] {} }}\n", name, op, inputs, more);
}

inline std::string Attr(const std::string& name, const std::string& value) {
  return fmt::format("attrs {{ key: '{}' value {{ {} }} }}", name, value);
}

// Nodes that make a float tensor with every element `value`.
inline std::string Filled(const std::string& name, const std::string& dims, double value) {
  const auto rank = std::ranges::count(dims, ',') + 1;
  return Node(name + "/dims", "Const", "",
              Attr("value",
                   fmt::format("tensor {{ dtype: INT32 shape: {} ints: [{}] }}", rank, dims))) +
         Node(name + "/value", "Const", "",
              Attr("value", fmt::format("tensor {{ dtype: FLOAT32 floats: {} }}", value))) +
         Node(name, "Fill", fmt::format("'{0}/dims', '{0}/value'", name));
}

}  // namespace graphd::server
