"""A month's bill beside its invoice."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from lakegraph.answers.cost.cents import add_up
from lakegraph.chargeback.periods import Period
from lakegraph.model.errors import BadInput
from lakegraph.model.phrases import counted

# A comma only between thousands, and only with cents after it, as 1,234 is little more than one in Germany.
_AMOUNT = re.compile(r"-?(\d{1,13}(\.\d\d?)?|\d{1,3}(,\d{3}){1,3}\.\d\d)", re.ASCII)


@dataclass(frozen=True)
class Explanation:
    """Something that an invoice may hold and the bill does not. `amount` is None where it is not known."""

    cause: str
    amount: float | None
    detail: str


@dataclass(frozen=True)
class Invoice:
    """`difference` is the invoice less the bill, and `unexplained` the least that known amounts leave."""

    amount: float
    difference: float
    explanations: list[Explanation]
    unexplained: float


def invoice_amount(given: float | str) -> float:
    typed = given.strip() if isinstance(given, str) else f"{given:.2f}"
    if not _AMOUNT.fullmatch(typed):
        raise BadInput(f"The invoice cannot be {typed[:40]!r}. Write its amount alone, as in 12345.67.")
    return float(typed.replace(",", ""))


def against(amount: float, period: Period, billed: float, unpriced: list[dict[str, Any]]) -> Invoice:
    found = []
    if unpriced:
        skus = ", ".join(sorted({row["sku"] or "one without a name" for row in unpriced}))
        found.append(
            Explanation("unpriced-usage", None, f"These SKUs were used and have no list price: {skus}.")
        )
    if period.others:
        detail = f"The account was also billed for {', '.join(period.others)}."
        found.append(Explanation("other-workspaces", round(sum(period.others.values()), 2), detail))
    if period.state == "open":
        start, end = str(period.since), str(period.until)
        arrived = datetime.fromisoformat(min(max(period.through or start, start), end))
        if hours := round((datetime.fromisoformat(end) - arrived).total_seconds() / 3600):
            detail = f"Billing has nothing yet for the month's last {counted(hours, 'hour')}."
        else:
            detail = "Usage of the month's last hours may still arrive."
        found.append(Explanation("not-billed-yet", None, detail))
    if period.state == "partial":
        found.append(Explanation("forgotten-days", None, "Billing no longer had every day of the month."))
    if period.restatements:
        detail = "An invoice from before the month was restated lacks these changes."
        found.append(Explanation("restatements", add_up(*(-r.amount for r in period.restatements)), detail))
    difference = add_up(amount, -billed)
    # An invoice may be for one workspace or for all, and from before a restatement or after it.
    rests = [difference]
    for each in found:
        rests += [add_up(rest, -each.amount) for rest in rests if each.amount]
    return Invoice(amount, difference, found, min(rests, key=abs))
