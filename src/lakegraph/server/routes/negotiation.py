"""Choosing a media type by the Accept header (RFC 9110, section 12.5.1)."""

from collections.abc import Iterable
from contextlib import suppress

from fastapi import Request


def negotiate(request: Request, offers: Iterable[str]) -> str | None:
    """The offer of the highest quality. Ties go to one that is named outright, then to the earlier."""
    qualities = _qualities(",".join(request.headers.getlist("accept")).strip() or "*/*")

    def rank(offer: str) -> tuple[float, int]:
        ranges = (offer, offer.partition("/")[0] + "/*", "*/*")
        return next(
            ((qualities[r], -vagueness) for vagueness, r in enumerate(ranges) if r in qualities), (0, 0)
        )

    best = max(offers, key=rank)
    return best if rank(best)[0] > 0 else None


def _qualities(accept: str) -> dict[str, float]:
    qualities: dict[str, float] = {}
    for item in accept.lower().split(","):
        media_range, *parameters = (part.strip() for part in item.split(";"))
        quality = 1.0
        for parameter in parameters:
            if parameter.startswith("q="):
                with suppress(ValueError):
                    quality = float(parameter[2:])
        qualities[media_range] = max(quality, qualities.get(media_range, 0))
    return qualities
