"""Sending a kept answer as it is, or one page of its long lists."""

import json
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Response

from lakegraph.store.kept import Kept


@dataclass(frozen=True)
class PageAsked:
    limit: Annotated[int | None, Query(ge=0, description="Rows of each long list; by default all.")] = None
    offset: Annotated[int, Query(ge=0, description="Rows to skip in each long list.")] = 0


Paged = Annotated[PageAsked, Depends()]


def reply(answer: Kept[Any], page: PageAsked | None = None, *lists: str) -> Response:
    if page is None or page == PageAsked():
        return Response(answer.json, media_type="application/json")
    whole = json.loads(answer.json)
    long = {name: whole[name] for name in lists if whole[name] is not None}
    pages = {name: rows[page.offset :][: page.limit] for name, rows in long.items()}
    totals = {name: len(rows) for name, rows in long.items()}
    return Response(json.dumps(whole | pages | {"totals": totals}), media_type="application/json")
