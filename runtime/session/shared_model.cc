#include "runtime/session/shared_model.h"

namespace graphd::runtime {
namespace {

std::shared_ptr<const Plan> PlanWhole(Session& session, const ModelNames& names) {
  Signature signature;
  for (const ModelNames::Port& input : names.inputs) signature.feeds.push_back(input.tensor);
  for (const ModelNames::Port& output : names.outputs) signature.fetches.push_back(output.tensor);
  Cancellation never;
  return session.PlanFor(signature, false, never);
}

}  // namespace

SharedModel::SharedModel(std::unique_ptr<Session> holder, ModelNames names, std::string fingerprint)
    : holder_(std::move(holder)),
      names_(std::move(names)),
      fingerprint_(std::move(fingerprint)),
      whole_plan_(PlanWhole(*holder_, names_)) {}

}  // namespace graphd::runtime
