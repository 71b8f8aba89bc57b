"""Choosing a media type by the Accept header (RFC 9110, section 12.5.1)."""

from collections.abc import Iterable

from fastapi import Request
from mimeparse import best_match


def negotiate(request: Request, offers: Iterable[str]) -> str | None:
    """The offer of the highest quality. Ties go to one that is named outright, then to the earlier."""
    accept = ",".join(request.headers.getlist("accept")).strip().lower() or "*/*"
    ranges = [each for each in accept.split(",") if each.partition(";")[0].count("/") == 1]
    return best_match([*offers][::-1], ",".join(ranges)) or None
