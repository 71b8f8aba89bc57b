"""One REST call, the table of routes, and paging as awkward as the service's."""

import base64
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from lakegraph.simulator.estate import Estate
from lakegraph.simulator.faults import Faults
from lakegraph.simulator.wire import HttpError, Json


def invalid(message: str) -> HttpError:
    return HttpError(400, "INVALID_PARAMETER_VALUE", message)


def page_token(offset: int, page: int = 0) -> str:
    return base64.b64encode(f"offset={offset};page={page}".encode()).decode()


@dataclass
class Call:
    estate: Estate
    path: str
    query: dict[str, list[str]]
    page_size: int
    awkward_paging: bool
    repeats_token: bool
    faults: Faults

    def text(self, name: str) -> str:
        return self.query.get(name, [""])[0]

    def required(self, name: str) -> str:
        if not self.text(name):
            raise invalid(f"Missing required field: {name}")
        return self.text(name)

    def flag(self, name: str) -> bool:
        return self.text(name).lower() == "true"

    def number(self, name: str, default: int = 0) -> int:
        text = self.text(name)
        if text and not text.isdecimal():
            raise invalid(f"{name} must be a non-negative integer, but is {text}.")
        return int(text) if text else default

    def position(self) -> tuple[int, int]:
        """The offset and page number that the call's token stands for."""
        try:
            decoded = base64.b64decode(self.text("page_token") or page_token(0)).decode()
            offset, page = map(int, re.findall(r"\d+", decoded))
        except ValueError:
            raise invalid("Invalid page token.") from None
        return offset, page

    def page(
        self,
        key: str,
        items: Sequence[Json],
        show: Callable[[Json], Json] = dict,
        size_field: str = "max_results",
        default_size: int = 0,
        must_ask: bool = False,
    ) -> Json:
        """One page of a listing. With `must_ask`, a long listing is refused unless paging is asked for."""
        size = min(self.number(size_field) or default_size or self.page_size, self.page_size)
        if must_ask and size_field not in self.query and "page_token" not in self.query:
            if len(items) > size:
                raise invalid(f"The result is too large to return at once. Set {size_field} and use paging.")
            return {key: [show(item) for item in items]} if items else {}
        offset, page = self.position()
        start, stop, has_token = self._window(len(items), size, offset, page)
        # An empty list is left out, as protobuf's JSON form leaves it out.
        reply: Json = {key: [show(item) for item in items[start:stop]]} if items[start:stop] else {}
        if self.repeats_token:
            reply["next_page_token"] = self.text("page_token") or page_token(stop, page + 1)
        elif has_token:
            reply["next_page_token"] = page_token(stop, page + 1)
        return reply

    def _window(self, count: int, size: int, offset: int, page: int) -> tuple[int, int, bool]:
        if not self.awkward_paging:
            return offset, offset + size, offset + size < count
        if count > size:
            # The second page is empty, the third repeats an item, and the last still has a token.
            if page == 1:
                return offset, offset, True
            start = offset - 1 if page == 2 and offset else offset
            return start, start + size, start < count
        # Of the short listings, a quarter open with an empty page and a quarter close with one.
        listing = self.path + self.text("catalog_name") + self.text("schema_name")
        quirk = zlib.crc32(listing.encode()) % 4
        if page == 0 and quirk == 0:
            return 0, 0, True
        return offset, offset + size, page == 0 and quirk == 1


Handler = Callable[..., Json]


class Routes:
    """GET routes. Each `*` of a pattern is one path segment, passed to the handler percent-decoded."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._handlers: list[tuple[re.Pattern[str], Handler]] = []

    def get(self, pattern: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            expression = re.escape(self._prefix + pattern).replace(r"\*", "([^/]+)")
            self._handlers.append((re.compile(expression), handler))
            return handler

        return register

    def answer(self, call: Call) -> Json | None:
        for expression, handler in self._handlers:
            if found := expression.fullmatch(call.path):
                return handler(call, *map(unquote, found.groups()))
        return None
