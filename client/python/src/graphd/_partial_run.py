"""Runs that go in steps."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from graphd._attachment import Ticket
from graphd._errors import Error
from graphd._fetches import as_tensors, is_target
from graphd._patience import waiting_at_most
from graphd._recipe import Feeds, Recipe
from graphd._step import Step
from graphd.v1 import master_pb2 as pb

if TYPE_CHECKING:
    from graphd._session import Session


class PartialRun:
    """Made by `Session.partial_run`. Leaving its block, or dropping it, aborts what is left."""

    _is_open = False

    def __init__(self, session: Session, fetches: Any, feeds: Any, targets: Any) -> None:
        self._session = session
        self._name = session._link.new_partial_run_name()
        wanted, fed, effects = (as_tensors(session, keys) for keys in (fetches, feeds, targets))
        session._outbox.send(session, [tensor.node for tensor in wanted + fed + effects])
        effects += filter(is_target, wanted)
        setup = pb.PartialRunRequest.Setup(
            feeds=[tensor.name for tensor in fed],
            fetches=dict.fromkeys(tensor.name for tensor in wanted if not is_target(tensor)),
            targets=dict.fromkeys(tensor.node.name for tensor in effects),
        )
        self._is_open = True
        self._call(pb.PartialRunRequest(setup=setup), None)

    def run(
        self,
        fetches: Any = None,
        feeds: Feeds | None = None,
        *,
        targets: Any = None,
        timeout: float | None = None,
    ) -> Any:
        """As `Session.run`, with some of the tensors that the run was set up with, each once."""
        with waiting_at_most(timeout):
            recipe = Recipe(self._session, fetches, feeds, targets)
            return Step(self._session, recipe, feeds, timeout).run(self._exchange)

    def abort(self) -> None:
        self._is_open = False
        self._session._link.abort_partial_run(self._name)

    def __enter__(self) -> PartialRun:
        return self

    def __exit__(self, *exception: object) -> None:
        # If the session is gone, so is the run.
        with contextlib.suppress(Error):
            self.abort()

    def __del__(self) -> None:
        if self._is_open:
            self._session._link.abandon_partial_run(self._name)

    def __repr__(self) -> str:
        return f"<graphd.PartialRun {self._name}>"

    def _exchange(self, serialised_run: bytes, timeout: float | None) -> Sequence[pb.Result]:
        run = pb.RunRequest.FromString(serialised_run)
        step = pb.PartialRunRequest.Step(feeds=run.feeds, fetches=run.fetches, targets=run.targets)
        return self._call(pb.PartialRunRequest(step=step, release=run.release), timeout).results

    def _call(self, request: pb.PartialRunRequest, timeout: float | None) -> pb.PartialRunResponse:
        link = self._session._link
        request.session_id, request.partial_run_id = link.id, self._name
        with Ticket(link, request, link.epoch):
            return link.connection.call("PartialRun", request, pb.PartialRunResponse, timeout)
