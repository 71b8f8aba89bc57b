"""What a reader must know before passing a breakdown on."""

from collections.abc import Iterator, Sequence

from lakegraph.answers.cost.groups import By, Groups
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.chargeback.policy import CostPolicy
from lakegraph.model.discounts import in_words
from lakegraph.model.phrases import counted

_STATES = {
    "open": "{} is open, so more usage is to come.",
    "partial": "{} is partial: billing had forgotten some of its days before a scan read them.",
}


def remarks(groups: Sequence[Groups], by: str | None, policy: CostPolicy, *, are_unlike: bool) -> list[str]:
    """`groups` has the period that was asked about, and then the one that it is compared with."""
    ledger, notes = groups[0].ledger, []
    if any(piece.line.cost is None for piece in ledger.pieces):
        notes.append("Usage without a list price is in no amount, so the real bill is higher.")
    if any(piece.line.cost is None for each in groups[1:] for piece in each.ledger.pieces):
        notes.append(f"{groups[1].ledger.bill.month} has usage without a list price, so its bill was higher.")
    for each in groups:
        notes += _of_a_month(each.ledger, by)
    if are_unlike:
        notes.append(
            "One month has evidence that the other lacks, and that alone moves cost between rows, so their "
            "change is unknown. The whole bill can be compared by resource or by product."
        )
    if count := sum(ledger.pending_statements.values()):
        notes.append(
            f"The cost of {counted(count, 'statement')} is pending, as their hours are not billed yet."
        )
    if ledger.has_amounts:
        notes += _of_the_policy(groups[0], by, policy)
    if by == By.TAG:
        notes.append(
            "Tags overlap: a table counts in full under each of its tags, so the rows do not add up. "
            "For rows that do, and for the tags of compute, give one key, as in tag:KEY."
        )
    return notes


def _of_a_month(ledger: CostLedger, by: str | None) -> Iterator[str]:
    month = ledger.bill.month
    if ledger.bill.is_awaited:
        yield f"Billing has not reached {month} yet, so what it costs is unknown. Scan again in a day."
    elif ledger.bill.state in _STATES:
        yield _STATES[ledger.bill.state].format(month)
    elif month and (through := ledger.bill.through) and through < str(ledger.bill.until):
        yield f"{month} counts as closed, though billing has shown nothing since {through[:10]}."
    by_evidence = by not in (By.PRODUCT, By.RESOURCE) or ledger.placed is not None
    if month and by_evidence and not (ledger.saw_jobs and ledger.saw_statements):
        yield f"{month} is not fully divided among tables, so their tags and owners place less of it."


def _of_the_policy(groups: Groups, by: str | None, policy: CostPolicy) -> Iterator[str]:
    books, pieces = groups.ledger.books, groups.ledger.pieces
    if in_words(policy.discounts) != (groups.ledger.bill.terms or ""):
        yield "The policy's discounts are not those of these amounts. Scan again to apply them."
    used = {(line.sku or "", line.product) for line, *_ in pieces}
    for discount in () if groups.ledger.is_narrowed or not used else policy.discounts:
        if not any(discount.is_for(*each) for each in used):
            yield f"The discount of {discount} names nothing that was used. Check its spelling."
    if (teams := groups.teams) and any(map(teams.has_conflict, {p.line: p for p in pieces}.values())):
        yield "Some usage has the key in two spellings, with different values. The lower-case one counts."
    if by == By.TEAM and not groups.ledger.is_narrowed:
        names = {
            name for p in pieces for a in [books.about(p.line.resource)] for name in (a.name, a.id) if name
        }
        for name in sorted(set(policy.teams.shared) - set(map(str.casefold, names))):
            yield f"The policy calls {name!r} shared, and nothing of that name or id was billed."
        if strangers := groups.teams and groups.teams.unknown_owners(pieces):
            yield (
                f"The owners' file has {counted(len(strangers), 'name')} that the scan did not find, such as "
                f"{strangers[0]}. Check the spelling."
            )
