# Keeps 10 × 5 in the daemon, and gets 500 from the handle's string.
require "graphd/v1/master_services_pb"
include Graphd::V1

def number(tensor, n) = { tensor:, value: { dtype: :INT32, ints: [n] } }

daemon = Master::Stub.new(ARGV.fetch(0), :this_channel_is_insecure)
attrs = { "dtype" => Attr.new(dtype: :INT32) }
nodes = [{ name: "x", op: "Placeholder", attrs: },
         { name: "y", op: "Placeholder", attrs: },
         { name: "product", op: "Mul", inputs: %w[x y] }]
session_id = daemon.create_session(CreateSessionRequest.new(graph: { nodes: })).session_id

begin
  feeds = [number("x", 10), number("y", 5)]
  kept = daemon.run(RunRequest.new(session_id:, feeds:, fetches: [{ tensor: "product", keep: true }]))
  handle = kept.results[0].handle.name

  feeds = [{ tensor: "x", handle: }, number("y", 10)]
  reply = daemon.run(RunRequest.new(session_id:, feeds:, fetches: [{ tensor: "product" }], value_lists: true))
  puts reply.results[0].value.ints[0]
ensure
  daemon.close_session(CloseSessionRequest.new(session_id:))
end
