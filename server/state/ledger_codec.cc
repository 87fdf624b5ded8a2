#include "server/state/ledger_codec.h"

#include "proto/wire/failure.h"

namespace graphd::server::state {
namespace {

using Stretches = std::vector<runtime::UsedNames::Stretch>;
using StretchMessages = google::protobuf::RepeatedPtrField<stored::Ledger::Stretch>;

void EncodeStretches(const Stretches& stretches, StretchMessages& messages) {
  for (const auto& [client, first, last] : stretches) {
    stored::Ledger::Stretch& message = *messages.Add();
    message.set_client(client);
    message.set_first(first);
    message.set_last(last);
  }
}

Stretches DecodeStretches(const StretchMessages& messages) {
  Stretches stretches;
  for (const auto& message : messages) {
    stretches.push_back({message.client(), message.first(), message.last()});
  }
  return stretches;
}

}  // namespace

stored::Ledger Encode(runtime::Ledger ledger) {
  stored::Ledger message;
  message.set_clients(ledger.counts.clients);
  message.set_daemon_names(ledger.counts.daemon_names);
  EncodeStretches(ledger.handles, *message.mutable_handles());
  EncodeStretches(ledger.partial_runs, *message.mutable_partial_runs());
  EncodeStretches(ledger.requests.used, *message.mutable_requests());
  for (auto& [name, answer] : ledger.requests.answers) {
    stored::Ledger::Answer& encoded = *message.add_answers();
    encoded.mutable_request()->set_client(name.client);
    encoded.mutable_request()->set_counter(name.counter);
    if (auto* reply = std::get_if<std::string>(&answer)) {
      encoded.set_reply(std::move(*reply));
    } else {
      *encoded.mutable_failure() = wire::Encode(std::get<Error>(answer));
    }
  }
  return message;
}

runtime::Ledger Decode(const stored::Ledger& message) {
  runtime::Ledger ledger{{message.clients(), message.daemon_names()},
                         DecodeStretches(message.handles()),
                         DecodeStretches(message.partial_runs()),
                         {DecodeStretches(message.requests())}};
  using Answer = runtime::AnswerStore::Answer;
  for (const stored::Ledger::Answer& answer : message.answers()) {
    ledger.requests.answers.emplace_back(
        runtime::Name{answer.request().client(), answer.request().counter()},
        answer.has_failure() ? Answer(wire::Decode(answer.failure())) : Answer(answer.reply()));
  }
  return ledger;
}

}  // namespace graphd::server::state
