"""Handing a message to apprise. No other module sees an address."""

import logging
import os
import time

_PAUSES = (0, 1, 4)


def deliver(variable: str, title: str, body: str) -> str | None:
    """Why the message did not reach the address in that environment variable, or None if it did."""
    # Importing it takes a while, which a scan with nothing to tell need not spend.
    from apprise import Apprise, NotifyFormat, OverflowMode

    # What these log quotes addresses and replies.
    logging.getLogger("apprise").disabled = True
    logging.getLogger("urllib3").setLevel(logging.CRITICAL)
    if not (address := os.environ.get(variable, "").strip()):
        return f"{variable} is not set. Put the address in it."
    if (service := Apprise.instantiate(address)) is None:
        return f"{variable} holds no address that apprise knows. Write one such as slack://… or mailtos://…."
    service.overflow_mode = OverflowMode.SPLIT
    sender = Apprise(service)
    for pause in _PAUSES:
        time.sleep(pause)
        if sender.notify(body, title, body_format=NotifyFormat.TEXT):
            return None
    return f"{service.service_name} refused it or did not answer, {len(_PAUSES)} times. Check {variable}."
