"""A seeded retailer with bronze, silver and gold layers, a year of history and planted problems."""

import itertools
from datetime import datetime

from lakegraph.model.errors import BadInput
from lakegraph.simulator.estate import Estate
from lakegraph.simulator.retailer.data_products import DataProducts
from lakegraph.simulator.retailer.domains import DOMAINS
from lakegraph.simulator.retailer.planted import plant_problems
from lakegraph.simulator.retailer.platform import Platform
from lakegraph.simulator.retailer.services import add_services
from lakegraph.simulator.retailer.unseen import plant_unseen_use

SMALLEST, LARGEST = 200, 100_000


def check_size(tables: int) -> None:
    if not SMALLEST <= tables <= LARGEST:
        raise BadInput(f"The simulated company has {SMALLEST} to {LARGEST:,} tables, not {tables:,}.")


def company(
    tables: int = 200, seed: int = 0, now: datetime | None = None, *, has_every_day: bool = False
) -> Estate:
    """Exactly `tables` relations, not counting the `system` catalog and the information schemas.

    Its history is a sample of days, which thins out with age, unless it `has_every_day`.
    """
    check_size(tables)
    platform = Platform(Estate(now), tables, seed, has_every_day=has_every_day)
    products = DataProducts(platform)
    # The first product of each domain has the same names at every size: the rest is built on those.
    for domain in DOMAINS:
        products.add(domain, 0)
    add_services(platform)
    plant_problems(platform)
    plant_unseen_use(platform)
    products.recount()
    later_editions = ((domain, edition) for edition in itertools.count(1) for domain in DOMAINS)
    while products.room:
        products.add(*next(later_editions))
    platform.history.flush()
    return platform.estate
