#!/usr/bin/env bash
# Keeps 10 × 5 in the daemon, and gets 500 from the handle's string. It needs grpcurl and jq, and
# learns the protocol from the daemon. Requests go through a pipe, since a session's id is a secret.
set -euo pipefail
target=$1

call() { grpcurl -plaintext -d @ "$target" "graphd.v1.Master/$1"; }

session=$(call CreateSession <<'JSON' | jq '.sessionId // .session_id'
{"graph": {"nodes": [
  {"name": "x", "op": "Placeholder", "attrs": {"dtype": {"dtype": "INT32"}}},
  {"name": "y", "op": "Placeholder", "attrs": {"dtype": {"dtype": "INT32"}}},
  {"name": "product", "op": "Mul", "inputs": ["x", "y"]}]}}
JSON
)
trap 'call CloseSession <<<"{\"session_id\": $session}" >/dev/null' EXIT

handle=$(call Run <<JSON | jq '.results[0].handle.name'
{"session_id": $session, "fetches": [{"tensor": "product", "keep": true}], "feeds": [
  {"tensor": "x", "value": {"dtype": "INT32", "ints": [10]}},
  {"tensor": "y", "value": {"dtype": "INT32", "ints": [5]}}]}
JSON
)

call Run <<JSON | jq --raw-output '.results[0].value.ints[0]'
{"session_id": $session, "fetches": [{"tensor": "product"}], "value_lists": true, "feeds": [
  {"tensor": "x", "handle": $handle},
  {"tensor": "y", "value": {"dtype": "INT32", "ints": [10]}}]}
JSON
