#include "server/state/session_reader.h"

#include "proto/wire/tensor_codec.h"
#include "server/decode.h"
#include "server/state/graph_reader.h"
#include "server/state/ledger_codec.h"
#include "server/state/tensorflow_codec.h"

namespace graphd::server::state {
namespace {

using runtime::Master;
using runtime::Session;

constexpr std::chrono::milliseconds kLongestLease = std::chrono::years(1);

Session::Setup SetupOf(const stored::Session& checkpoint, const Master& master) {
  Session::Setup setup{.disabled_passes = ToVector(checkpoint.disabled_passes()),
                       .model = master.FindModel(checkpoint.model()),
                       .repeatable = checkpoint.repeatable(),
                       .tag = checkpoint.tag(),
                       .random_seed = checkpoint.random_seed()};
  Require(!setup.model || setup.model->fingerprint() == checkpoint.model_fingerprint(), kBadFile,
          "the file of --model {} has changed since the session was made from it",
          checkpoint.model());
  return setup;
}

Master::Terms TermsOf(const stored::Session& checkpoint) {
  const std::chrono::milliseconds lease(checkpoint.lease_ms());
  return {checkpoint.name(),
          lease.count() > 0 ? Master::Lease(std::min(lease, kLongestLease)) : std::nullopt,
          checkpoint.id()};
}

void RestoreVariables(const stored::Page& page, ValueReader& values, runtime::VariableStore& store,
                      const Account& account, const Account& bookkeeping) {
  for (const stored::Page::Variable& message : page.variables()) {
    const runtime::TensorType type{wire::Decode(message.type().dtype()),
                                   wire::Decode(message.type().shape())};
    const auto variable = store.Find(message.name(), type, bookkeeping);
    if (!message.has_value()) continue;
    const Tensor value = values.Decode(message.value());
    variable->Assign(value, kernels::Workspace(account));
    if (values.devices().has_remotes()) variable->Pin(value.device());
  }
}

void RestoreSharedVariables(const stored::Session& checkpoint, BlobSource& blobs, KnownBases& bases,
                            Master& master) {
  const runtime::Tenant& tenant = master.FindTenant(checkpoint.tenant());
  ValueReader values(blobs, master.devices(), tenant.account, bases);
  for (const Digest& page : checkpoint.pages()) {
    RestoreVariables(blobs.GetMessage<stored::Page>(page), values, *tenant.shared_variables,
                     tenant.account, tenant.account);
  }
}

void RestorePage(const stored::Page& page, ValueReader& values, Session& session) {
  RestoreVariables(page, values, *session.setup().variables, session.account(),
                   session.bookkeeping());
  for (const stored::Page::Handle& handle : page.handles()) {
    session.handles().Restore({handle.name().client(), handle.name().counter()},
                              values.Decode(handle.value()));
  }
  for (const stored::Page::RandomStream& stream : page.random_streams()) {
    session.random_streams().Advance(stream.name(), stream.position());
  }
}

}  // namespace

bool IsVoid(const stored::Session& checkpoint, int64_t epoch) {
  return !checkpoint.has_graph() && checkpoint.epoch() != epoch;
}

void Restore(const stored::Session& checkpoint, BlobSource& blobs, KnownBases& bases,
             Master& master) {
  const Overdraft overdraft;
  if (checkpoint.id().empty()) return RestoreSharedVariables(checkpoint, blobs, bases, master);
  Session::Setup setup = SetupOf(checkpoint, master);
  std::unique_ptr<Session> session =
      checkpoint.has_graph()
          ? master.NewSession(checkpoint.tenant(), std::move(setup))
          : NewTensorFlowSession(
                master, checkpoint.tenant(), std::move(setup),
                blobs.GetMessage<stored::TensorFlowGraph>(checkpoint.tensorflow_graph()), blobs);
  ValueReader values(blobs, master.devices(), session->account(), bases, session->tenant().account);
  // The pages come first, since only they say what was borrowed.
  for (const Digest& page : checkpoint.pages()) {
    RestorePage(blobs.GetMessage<stored::Page>(page), values, *session);
  }
  if (checkpoint.has_graph()) {
    Cancellation never;
    const kernels::Workspace workspace = session->Workspace(never);
    Charge charge(session->bookkeeping());
    GraphReader(values, session->graph(), workspace, charge)
        .Restore(blobs.GetMessage<stored::Graph>(checkpoint.graph()));
  }
  if (checkpoint.epoch() == master.epoch()) session->Resume(Decode(checkpoint.ledger()));
  Require(master.Open(std::move(session), TermsOf(checkpoint)).second, kNameTaken,
          "another saved session has the name '{}' too", checkpoint.name());
}

}  // namespace graphd::server::state
