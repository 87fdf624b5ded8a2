#pragma once

#include "server/cluster/remote_variable.h"

namespace graphd::server::cluster {

// One try at running a segment on a worker: values to a request, and its reply to values.
class SegmentCall {
 public:
  SegmentCall(Link& link, DeviceId device, const std::shared_ptr<Lease>& lease,
              runtime::Session& session, runtime::Environment& environment)
      : link_(link), device_(device), lease_(lease), session_(session), environment_(environment) {}

  std::vector<Tensor> Run(const runtime::Node& segment, pb::Reference program,
                          const std::vector<Tensor>& arguments);

 private:
  void Encode(const Tensor& value, pb::Input& input);
  void Encode(runtime::Variable& variable, pb::Input::Variable& message);
  pb::RunResponse Send(pb::RunRequest& request);
  void NoteEffects(const pb::RunResponse& response, Clock::time_point sent);
  SharedCharge ChargeFor(const pb::Output& output, const std::vector<Tensor>& arguments) const;

  Link& link_;
  const DeviceId device_;
  const std::shared_ptr<Lease>& lease_;
  runtime::Session& session_;
  runtime::Environment& environment_;
  const kernels::Workspace workspace_ = environment_.workspace();
  int64_t inline_bytes_ = 0;
  std::vector<Tensor> sent_ahead_;
  std::map<uint64_t, std::shared_ptr<RemoteVariable>> variables_;
};

}  // namespace graphd::server::cluster
