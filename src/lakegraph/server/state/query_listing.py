"""The named queries that a server offers as routes and tools."""

import logging

from lakegraph.model.errors import BadInput
from lakegraph.rules.policy_file import load_policy
from lakegraph.settings import Settings
from lakegraph.sparql.catalogue import NamedQuery, catalogue
from lakegraph.sparql.own_queries import all_queries

log = logging.getLogger(__name__)


def usable_queries(settings: Settings) -> list[NamedQuery]:
    """A file with a slip is left out, so that the others are still offered. Asking for it gives the error."""
    queries = catalogue()
    try:
        files = load_policy(settings).queries
    except BadInput:
        files = ()  # Every answer says what is wrong with the policy.
    for file in files:
        try:
            *_, query = all_queries([file], settings).values()
            query.describe()
            queries.setdefault(query.name, query)
        except BadInput as error:
            log.warning("%s", error)
    return list(queries.values())
