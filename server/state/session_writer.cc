#include "server/state/session_writer.h"

#include "server/state/ledger_codec.h"
#include "server/state/tensorflow_codec.h"

namespace graphd::server::state {
namespace {

stored::Session HeaderOf(const runtime::Master::Summary& summary) {
  const runtime::Session& session = *summary.session;
  const runtime::Session::Setup& setup = session.setup();
  stored::Session checkpoint;
  checkpoint.set_id(summary.terms.id);
  checkpoint.set_tenant(session.tenant().name);
  checkpoint.set_name(summary.terms.name);
  checkpoint.set_lease_ms(summary.terms.lease ? summary.terms.lease->count() : 0);
  checkpoint.set_tag(setup.tag);
  checkpoint.set_random_seed(setup.random_seed);
  for (const std::string& pass : setup.disabled_passes) checkpoint.add_disabled_passes(pass);
  checkpoint.set_repeatable(setup.repeatable);
  if (setup.model) {
    checkpoint.set_model(setup.model->names().function);
    checkpoint.set_model_fingerprint(setup.model->fingerprint());
  }
  return checkpoint;
}

}  // namespace

SessionWriter::SessionWriter(SessionFolder& folder, const runtime::Session& session)
    : folder_(folder),
      graph_(graph_blobs_, &session.devices(),
             session.model() != nullptr ? &session.model()->holder().graph() : nullptr,
             session.account().get()),
      pages_(*this, session.devices(), session.account().get()) {}

int64_t SessionWriter::Write(const runtime::Master::Summary& summary, runtime::Snapshot snapshot,
                             std::optional<int64_t> last_epoch, Cancellation& cancellation) {
  cancellation_ = &cancellation;
  runtime::Session& session = *summary.session;
  stored::Session checkpoint = HeaderOf(summary);
  if (session.setup().variables == session.tenant().shared_variables) snapshot.variables.clear();
  const runtime::Graph::Size graph_size = snapshot.graph;
  Digests needed;
  for (Digest& page : pages_.Put(std::move(snapshot), needed))
    checkpoint.add_pages(std::move(page));
  if (session.foreign_graph() != nullptr) {
    checkpoint.set_tensorflow_graph(PutMessage(EncodeTensorFlowGraph(session, graph_blobs_)));
    needed.insert(checkpoint.tensorflow_graph());
  } else {
    checkpoint.set_graph(PutMessage(graph_.Encode(session.graph(), graph_size)));
    needed.insert(checkpoint.graph());
  }
  needed.insert(graph_blobs_.digests.begin(), graph_blobs_.digests.end());
  if (last_epoch) {
    checkpoint.set_epoch(*last_epoch);
    *checkpoint.mutable_ledger() = Encode(session.ledger());
  }
  return folder_.Commit(checkpoint, needed);
}

Digest SessionWriter::Put(std::string_view bytes) {
  cancellation_->Check();
  return folder_.Put(bytes);
}

int64_t WriteSharedVariables(SessionFolder& folder, const runtime::Tenant& tenant,
                             const runtime::DeviceSet& devices, int64_t epoch) {
  stored::Session checkpoint;
  checkpoint.set_tenant(tenant.name);
  checkpoint.set_epoch(epoch);
  Digests needed;
  PageWriter pages(folder, devices, nullptr);
  for (Digest& page : pages.Put(
           {.variables = tenant.shared_variables->contents(kernels::Workspace(tenant.account))},
           needed)) {
    checkpoint.add_pages(std::move(page));
  }
  return folder.Commit(checkpoint, needed);
}

}  // namespace graphd::server::state
