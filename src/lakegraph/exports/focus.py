"""A month's bill in FOCUS 1.2, the FinOps Foundation's format, with our allocation in the `x_` columns."""

import json
from collections.abc import Iterator, Sequence
from decimal import Decimal

from lakegraph.answers.cost.months import TeamLine
from lakegraph.chargeback.periods import Period
from lakegraph.exports.csv_rows import csv_lines
from lakegraph.model.errors import BadInput

_PLACES = Decimal("1e-10")
_VENDOR = "Databricks"
_AI = ("MODEL_SERVING", "VECTOR_SEARCH", "AI_", "AGENT_", "FOUNDATION_MODEL")
_DATABASES = ("DATABASE", "LAKEBASE", "ONLINE_TABLES")


def focus_csv(period: Period, lines: Sequence[TeamLine]) -> Iterator[str]:
    """FOCUS allows no row without a cost, so usage without a price is named in a column, and is no zero."""
    unpriced = sorted({line.sku or "" for line in lines if line.cost is None})
    rows = [_row(period, line, unpriced) for line in lines if line.cost is not None and _exact(line.quantity)]
    if not rows:
        raise BadInput(f"{period.month} has no usage with a price. `lakegraph cost --month` says why.")
    return csv_lines([rows[0].keys(), *(row.values() for row in rows)])


def _row(period: Period, line: TeamLine, unpriced: list[str]) -> dict[str, object]:
    # FOCUS wants each cost to be its unit price times the quantity, so nothing is rounded to cents.
    quantity, list_price = _exact(line.quantity), _exact(line.list_price or 0)
    price = _exact((line.cost or 0) / line.quantity)
    cost = _Number(price * quantity)
    is_resource = line.resource_type != "Product"
    return {
        "BilledCost": cost,
        "BillingAccountId": line.account,
        "BillingAccountName": None,
        "BillingCurrency": line.currency,
        "BillingPeriodEnd": period.until,
        "BillingPeriodStart": period.since,
        "ChargeCategory": "Usage",
        "ChargeClass": None,
        "ChargeDescription": f"{line.sku} of {line.resource_name}",
        "ChargeFrequency": "Usage-Based",
        "ChargePeriodEnd": period.until,
        "ChargePeriodStart": period.since,
        "CommitmentDiscountStatus": None,
        "ConsumedQuantity": _Number(quantity),
        "ConsumedUnit": line.unit,
        "ContractedCost": cost,
        "ContractedUnitPrice": _Number(price),
        "EffectiveCost": cost,
        "InvoiceId": None,
        "InvoiceIssuerName": "Microsoft" if line.cloud == "AZURE" else _VENDOR,
        "ListCost": _Number(list_price * quantity),
        "ListUnitPrice": _Number(list_price),
        "PricingCurrency": line.currency,
        "PricingCurrencyContractedUnitPrice": _Number(price),
        "PricingCurrencyEffectiveCost": cost,
        "PricingCurrencyListUnitPrice": _Number(list_price),
        "PricingQuantity": _Number(quantity),
        "PricingUnit": line.unit,
        "ProviderName": _VENDOR,
        "PublisherName": _VENDOR,
        "ResourceId": line.resource if is_resource else None,
        "ResourceName": line.resource_name if is_resource else None,
        "ResourceType": line.resource_type if is_resource else None,
        "ServiceCategory": _category(line.product),
        "ServiceName": line.product,
        "ServiceSubcategory": f"Other ({_category(line.product)})",
        "SkuId": line.sku,
        "SkuMeter": line.unit,
        "SkuPriceDetails": None,
        "SkuPriceId": line.sku,
        "SubAccountId": line.workspace,
        "SubAccountName": line.workspace,
        # A tag without a value is true.
        "Tags": json.dumps({key: value or True for key, value in line.tags.items()}) if line.tags else None,
        "x_Team": line.team,
        "x_TeamRule": line.team_rule,
        "x_IsEstimate": line.is_estimate,
        "x_Asset": line.asset,
        "x_CostRule": line.cost_rule,
        "x_BillingPeriodState": period.state,
        "x_UnpricedSkus": json.dumps(unpriced) if unpriced else None,
    }


class _Number(Decimal):
    """Always with a decimal point, by which readers know the column's type, and never with an exponent."""

    def __str__(self) -> str:
        digits = f"{self.normalize():f}"
        return digits if "." in digits else f"{digits}.0"


def _exact(amount: float) -> Decimal:
    return Decimal(repr(amount)).quantize(_PLACES)


def _category(product: str) -> str:
    if product.startswith(_AI):
        return "AI and Machine Learning"
    if product.startswith(_DATABASES):
        return "Databases"
    return {"DEFAULT_STORAGE": "Storage", "NETWORKING": "Networking"}.get(product, "Analytics")
