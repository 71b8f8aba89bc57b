"""The digests that wait for delivery. They are user state, so they outlive a kill and a lost disk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lakegraph.actions.notify.delivery import deliver
from lakegraph.actions.notify.digest import Digest
from lakegraph.actions.notify.news import News
from lakegraph.rules.policy import Subscription
from lakegraph.store.user_state import UserState

_DIGEST, _COMPARED, _AUTHOR = "digest", "notified", "lakegraph"


@dataclass(frozen=True)
class Message:
    """`to` is the name of the variable that holds the address."""

    to: str
    title: str
    body: str
    sent: bool = False
    problem: str | None = None

    @property
    def outcome(self) -> str:
        return f"The digest for {self.to} was " + ("sent." if self.sent else f"not sent: {self.problem}")


class Outbox:
    """Without a state, as before a workspace's first scan, it keeps nothing."""

    def __init__(self, state: UserState | None, subscriptions: Sequence[Subscription], host: str) -> None:
        self._state, self._subscriptions, self._host = state, subscriptions, host
        stored = {entry.key: entry.body for entry in state.entries(_DIGEST)} if state else {}
        self._digests = {s.url_env: Digest.model_validate(stored.get(s.url_env, {})) for s in subscriptions}

    def compared_up_to(self) -> str | None:
        entry = self._state and self._state.get(_COMPARED, "scan")
        return str(entry.body["id"]) if entry else None

    def add(self, news: Sequence[News], since: str | None = None) -> None:
        for variable, digest in self._digests.items():
            own = [each for each in self._subscriptions if each.url_env == variable]
            digest.add([each for each in news if any(map(each.is_for, own))], since)

    def messages(self) -> list[Message]:
        waiting = ((variable, digest) for variable, digest in self._digests.items() if digest.sections)
        return [Message(variable, digest.title(), digest.body(self._host)) for variable, digest in waiting]

    def save(self, compared_up_to: str | None = None) -> None:
        if not self._state:
            return
        bodies = {(_DIGEST, name): d.model_dump(exclude_defaults=True) for name, d in self._digests.items()}
        if compared_up_to:
            bodies[_COMPARED, "scan"] = {"id": compared_up_to}
        with self._state.editing(_AUTHOR) as edit:
            for place, body in bodies.items():
                if body != (entry.body if (entry := edit.get(*place)) else {}):
                    edit.put(*place, body)

    def send(self) -> list[Message]:
        tried = []
        for message in self.messages():
            problem = deliver(message.to, message.title, message.body)
            tried.append(replace(message, sent=not problem, problem=problem))
            if not problem:
                self._digests[message.to] = Digest(told=self._digests[message.to].told)
                self.save()
        return tried
