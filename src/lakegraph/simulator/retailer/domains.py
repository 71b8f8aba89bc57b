"""What the retailer keeps data about, and the columns that each layer gives it."""

from dataclasses import dataclass
from functools import cache

from lakegraph.simulator.datatypes import column
from lakegraph.simulator.wire import Json

MASK_FUNCTION = "governance.policies.mask_email"

PERSONAL = {
    "first_name": "name",
    "last_name": "name",
    "email": "email",
    "phone_number": "phone",
    "date_of_birth": "birth_date",
    "street_address": "address",
    "ip_address": "ip_address",
    "iban": "bank_account",
    "national_id": "government_id",
}
"""The `pii` tag of each column that holds personal data."""


@dataclass(frozen=True)
class Subject:
    """A business entity. Its first column is its key; a type follows a colon or is told by the name."""

    name: str
    noun: str
    is_fact: bool
    declaration: str

    @property
    def names(self) -> list[str]:
        return [word.partition(":")[0] for word in self.declaration.split()]

    @property
    def key(self) -> str:
        return self.names[0]


@dataclass(frozen=True)
class Domain:
    name: str
    source_system: str
    subjects: tuple[Subject, ...]


def _domain(name: str, source_system: str, text: str) -> Domain:
    subjects = []
    for entry in text.split(";"):
        table, noun, kind, declaration = (part.strip() for part in entry.split("|"))
        subjects.append(Subject(table, noun, kind == "fact", declaration))
    return Domain(name, source_system, tuple(subjects))


# Domains come after those that they refer to.
DOMAINS = (
    _domain(
        "customers",
        "crm",
        """customers | customer | dimension | customer_id first_name last_name email phone_number
            date_of_birth:date country_code language segment signup_date is_active
            preferences:map<string,string>;
        addresses | postal address | dimension | address_id customer_id address_type street_address city
            region postal_code country_code location:struct<latitude:double,longitude:double> is_default
            is_verified verified_at;
        loyalty_accounts | loyalty account | dimension | account_id customer_id tier points_count:bigint
            lifetime_amount enrolled_date expiry_date referral_code channel status is_frozen last_earned_at;
        consents | consent decision | fact | consent_id customer_id purpose channel is_granted decided_at
            expiry_date policy_version ip_address user_agent country_code evidence_url;
        support_tickets | support ticket | fact | ticket_id customer_id subject category priority status
            opened_at closed_at reply_count satisfaction_score channel labels:array<string>;
        reviews | product review | fact | review_id customer_id sku rating_score title body language
            submitted_at is_verified helpful_count moderation_status photo_urls:array<string>""",
    ),
    _domain(
        "products",
        "pim",
        """suppliers | supplier | dimension | supplier_id legal_name country_code vat_number email
            payment_terms currency_code lead_days rating_score onboarded_date is_preferred status;
        categories | category | dimension | category_id name department division parent_code level:int
            margin_rate vat_rate buyer_code season is_seasonal launched_date;
        products | product | dimension | product_id category_id supplier_id sku name brand colour size
            unit_cost dimensions:struct<width_cm:double,height_cm:double,weight_kg:double> launched_date
            is_discontinued;
        prices | price change | fact | price_id product_id currency_code list_price sale_price cost_price
            start_date end_date reason price_zone approved_by is_clearance;
        bundles | bundle | dimension | bundle_id product_id name
            components:array<struct<sku:string,quantity:int>> bundle_price discount_rate start_date end_date
            channel theme is_gift status;
        stores | store | dimension | store_id name format city region country_code floor_area:int
            opened_date closed_date time_zone opening_hours:map<string,string> is_franchise""",
    ),
    _domain(
        "sales",
        "pos",
        """orders | order | fact | order_id customer_id store_id ordered_at status channel currency_code
            gross_amount discount_amount tax_amount net_amount item_count;
        order_lines | order line | fact | order_line_id order_id product_id line_number:int quantity
            unit_price discount_amount tax_amount net_amount promotion_code fulfilment_type is_gift;
        payments | payment | fact | payment_id order_id method provider paid_amount currency_code
            authorised_at captured_at status card_brand risk_score is_refunded;
        returns | return | fact | return_id order_id product_id reason condition quantity refund_amount
            requested_at received_at resolution channel is_restocked;
        baskets | basket | fact | basket_id customer_id started_at abandoned_at item_count basket_amount
            currency_code device_type items:array<struct<sku:string,quantity:int>> coupon_code channel
            is_recovered;
        gift_cards | gift card | dimension | gift_card_id store_id design initial_amount balance_amount
            currency_code issued_date expiry_date last_used_at channel status is_digital""",
    ),
    _domain(
        "supply_chain",
        "wms",
        """depots | depot | dimension | depot_id name city region country_code pallet_count dock_count
            operator opened_date time_zone is_chilled is_automated;
        carriers | carrier | dimension | carrier_id name service_level country_code transit_days base_price
            fuel_rate on_time_rate contract_date tracking_url is_international status;
        stock_levels | stock count | fact | stock_level_id depot_id product_id counted_date on_hand_quantity
            reserved_quantity inbound_quantity reorder_quantity stock_amount bin_code cover_days is_blocked;
        purchase_orders | purchase order | fact | purchase_order_id supplier_id depot_id ordered_date
            expected_date received_date status currency_code total_amount line_count incoterm approved_by;
        shipments | shipment | fact | shipment_id order_id carrier_id depot_id tracking_code shipped_at
            delivered_at status parcel_count weight_kg:double shipping_cost is_late;
        demand_forecasts | forecast | fact | forecast_id product_id store_id forecast_date horizon_days
            forecast_quantity lower_quantity upper_quantity model_name error_rate generated_at
            is_overridden""",
    ),
    _domain(
        "marketing",
        "web",
        """campaigns | campaign | dimension | campaign_id name objective channel start_date end_date
            budget_amount currency_code audience agency status is_always_on;
        promotions | promotion | dimension | promotion_id campaign_id promotion_code mechanic discount_rate
            minimum_amount start_date end_date redemption_count channel funded_by is_stackable;
        web_sessions | web session | fact | session_id customer_id started_at ended_at page_count ip_address
            device:struct<kind:string,os:string,browser:string> referrer landing_page country_code
            utm:map<string,string> is_converted;
        page_views | page view | fact | page_view_id session_id product_id viewed_at url page_type
            dwell_seconds:int scroll_rate search_term experiment variant is_bounce;
        email_sends | marketing message | fact | send_id campaign_id customer_id email template subject
            sent_at opened_at clicked_at bounce_reason variant is_unsubscribed;
        ad_spend | advert and day | fact | ad_spend_id campaign_id platform spend_date spend_amount
            currency_code impression_count click_count conversion_count creative placement bid_strategy""",
    ),
    _domain(
        "finance",
        "erp",
        """cost_centres | cost centre | dimension | cost_centre_id name division legal_entity country_code
            currency_code manager_code budget_amount opened_date closed_date parent_code is_active;
        employees | employee | dimension | employee_id cost_centre_id first_name last_name email national_id
            iban job_title grade salary_amount hired_date left_date;
        invoices | supplier invoice | fact | invoice_id supplier_id cost_centre_id invoice_number issued_date
            due_date paid_date net_amount tax_amount currency_code status is_disputed;
        ledger_entries | ledger entry | fact | entry_id cost_centre_id account_code journal posted_date
            period debit_amount credit_amount currency_code narrative posted_by is_reversal;
        budgets | budget line | fact | budget_id cost_centre_id account_code period scenario planned_amount
            forecast_amount actual_amount currency_code version:int approved_by is_locked;
        exchange_rates | currency pair and day | dimension | exchange_rate_id base_currency quote_currency
            rate_date spot_rate average_rate closing_rate budget_rate provider published_at rate_type
            is_estimated""",
    ),
)

_LAYER_COLUMNS = {
    "bronze": """_ingested_at _batch_number:bigint _operation _sequence:bigint _source_system
        _schema_version:int _file:struct<path:string,size:bigint,modified_at:timestamp> _rescued_data""",
    "silver": """source_system created_at updated_at valid_from:timestamp valid_to:timestamp is_current
        record_hash quality_flags:array<string>""",
    "gold": """calendar_date fiscal_year:int fiscal_quarter:int fiscal_week:int is_holiday market
        reporting_currency refreshed_at""",
}
_LAYER_COLUMNS["view"] = _LAYER_COLUMNS["gold"]
_TYPES_BY_ENDING = {
    "id": "bigint",
    "at": "timestamp",
    "date": "date",
    **dict.fromkeys(("amount", "price", "cost"), "decimal(18,2)"),
    **dict.fromkeys(("count", "quantity", "days"), "int"),
    **dict.fromkeys(("rate", "score"), "double"),
}


def declared_columns(declaration: str, noun: str | None = None) -> list[Json]:
    """With a noun, the columns have comments."""
    columns = []
    for position, word in enumerate(declaration.split()):
        name, _, type_text = word.partition(":")
        inferred = "boolean" if name.startswith("is_") else _TYPES_BY_ENDING.get(name.rpartition("_")[2])
        type_text = type_text or ("string" if name in PERSONAL else inferred) or "string"
        columns.append(column((name, type_text, _comment(name, noun) if noun else None), position))
    return columns


def _comment(name: str, noun: str) -> str:
    words = name.strip("_").replace("_", " ")
    if name.startswith("is_"):
        return f"Whether the {noun} is {words[3:]}."
    if name.endswith("_at"):
        return f"When the {noun} was {words[:-3]}, in UTC."
    if name.endswith("_id") and name not in PERSONAL:
        return f"Identifies the {words[:-3]}."
    return f"{words.capitalize()} of the {noun}."


@cache
def layer_columns(subject: Subject, layer: str, is_documented: bool) -> list[Json]:
    """Shared by every table of this subject and layer. Only bronze and silver hold personal data."""
    keeps_personal = layer in ("bronze", "silver")
    words = [w for w in subject.declaration.split() if keeps_personal or w.partition(":")[0] not in PERSONAL]
    columns = declared_columns(
        " ".join([*words, _LAYER_COLUMNS[layer]]), subject.noun if is_documented else None
    )
    if layer != "bronze":
        columns[0]["nullable"] = False
    for described in columns:
        if layer == "silver" and described["name"] == "email":
            described["mask"] = {"function_name": MASK_FUNCTION}
        if layer == "gold" and subject.is_fact and described["name"] == "calendar_date":
            described["partition_index"] = 0
    return columns
