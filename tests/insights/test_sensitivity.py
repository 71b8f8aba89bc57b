import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, Store

from benchmarks import sensitive_quality as quality
from lakegraph.insights.inventory import Column, Inventory, ScannedTable, Tag
from lakegraph.insights.sensitivity import sensitive_columns
from lakegraph.insights.words import lexicon
from lakegraph.model.errors import BadInput
from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.model.vocab import LG
from tests.insights.test_words import PREFIXES
from tests.support.graphs import TURTLE_PREFIXES
from tests.support.paths import SHARED_DATA


def table(spelt, **facts):
    """`orders id:int address.city`; a column is a string unless it says otherwise."""
    name, *specs = spelt.split()
    parts = [spec.partition(":") for spec in specs]
    columns = [
        Column(f"{name}.{column}", column, kind or "string", is_nested="." in column, **facts.get(column, {}))
        for column, _, kind in parts
    ]
    return ScannedTable(name, "c", "s", name, columns=columns)


def judge(*tables, lineage=(), words=""):
    inventory = Inventory({each.iri: each for each in tables}, column_lineage=list(lineage))
    insights = list(sensitive_columns(inventory, lexicon(words)))
    assert len({insight.subject for insight in insights}) == len(insights)
    return {insight.subject: insight for insight in insights}


def categories(one):
    return {iri.partition(".")[2]: insight.value for iri, insight in judge(one).items()}


def as_derived(key, value):
    """The tag, with what the graph says that it means."""
    store = Store()
    store.load(
        f'{TURTLE_PREFIXES} <urn:c> lg:hasTag [ lg:tagKey "{key}" ; lg:tagValue "{value}" ] .',
        RdfFormat.TURTLE,
    )
    derived = store.query((QUERIES_DIR / "derive" / "76-sensitive-tags.rq").read_text(encoding="utf-8"))
    said = {triple.predicate.value.rpartition("#")[2] for triple in derived}
    assert ("meansSensitive" in said) == ("isTaggedSensitive" in said)
    return Tag(key, value, True if "meansSensitive" in said else False if "deniesSensitive" in said else None)


def tagged(key, value=""):
    return {"tags": (as_derived(key, value),)}


@pytest.mark.parametrize(
    ("spelt", "category"),
    [
        ("t customer_ssn", "government_id"),
        ("t user_dob:date", "birth_date"),
        ("t passport_no", "government_id"),
        ("t PHONE_NO:decimal(10,0)", "phone"),
        ("t emails:array<string>", "email"),
        ("t password_hash", "credential"),
        ("t iban", "bank_account"),
        ("t card_last4", "payment_card"),
        ("t last_sign_in_ip", "online_id"),
        ("t diagnosis_code", "health"),
        ("customer name", "person_name"),
        ("dim_customer_v2 c_name", "person_name"),
        ("CUSTMAST CUSNAM", "person_name"),
        ("products reviewer_name", "person_name"),
        ("orders ship_city", "address"),
        ("employees salary:double", "income"),
        ("patients is_pregnant:boolean", "health"),
        ("students race", "special_category"),
        ("kunden Straße", "address"),
        ("t protein", None),
        ("t automobile_make", None),
        ("product name", None),
        ("customers company_name", None),
        ("customers storename", None),
        ("customers table_name", None),
        ("customers email_sent_at:timestamp", None),
        ("customers is_phone_verified:boolean", None),
        ("customers has_email", None),
        ("customers email:boolean", None),
        ("customers email_domain", None),
        ("customers address_id", None),
        ("customers lineage", None),
        ("schools postcode", None),
        ("postcodes postal_code", None),
        ("store_addresses street", None),
        ("orders store_address_city", None),
        ("orders state", None),
        ("orders customer_id:bigint", None),
        ("departments avg_salary:double", None),
        ("results race", None),
        ("jobs secret_name", None),
    ],
)
def test_a_name_is_weighed_by_its_table_and_type(spelt, category):
    assert list(categories(table(spelt)).values()) == ([category] if category else [])


def test_the_other_columns_tell_whom_an_oddly_named_table_describes():
    assert categories(table("t042 surname name city")).keys() == {"surname", "name", "city"}
    assert categories(table("t042 sku name city")) == {}
    assert categories(table("t042 name email")).keys() == {"name", "email"}
    assert categories(table("suppliers_nordic name email")).keys() == {"email"}


def test_a_struct_is_judged_by_its_fields():
    found = judge(
        table(
            "orders Buyer:struct Buyer.Name item:struct item.name phone:struct phone.number phone.kind "
            "store:struct store.address:struct store.address.city"
        )
    )

    assert {iri: each.value for iri, each in found.items()} == {
        "orders.Buyer.Name": "person_name",
        "orders.phone.number": "phone",
    }
    assert (LG.fieldPath, '"Buyer.Name"') in found["orders.Buyer.Name"].details


def test_ids_payments_and_a_country_alone_are_too_weak_for_a_rule():
    found = judge(
        table("payments customer_id amount:double country"), table("supplier_payments amount:double")
    )

    assert {iri: (each.value, each.confidence) for iri, each in found.items()} == {
        "payments.customer_id": ("person_id", 0.5),
        "payments.amount": ("transaction", 0.5),
        "payments.country": ("address", 0.5),
    }


@pytest.mark.parametrize(
    ("comment", "category"),
    [
        ("The email address of the customer, if given.", "email"),
        ("Customer's name", "person_name"),
        ("Date of birth", "birth_date"),
        ("Free text. May contain PII.", "personal"),
        ("Holds no PII", None),
        ("PII-free", None),
        ("Name of the product", None),
        ("Whether the customer gave a phone number", None),
        ("Count of emails", None),
        ("...", None),
    ],
)
def test_a_comment_speaks_for_a_name_that_says_nothing(comment, category):
    found = judge(table("t f17", f17={"comment": comment})).values()

    assert [(each.value, each.method) for each in found] == ([(category, "comment")] if category else [])


def test_tags_count_both_ways_and_a_mask_counts_too():
    found = judge(
        table(
            "t a b c d email phone ssn",
            a=tagged("class.email_address"),
            b=tagged("PHI", "true"),
            c=tagged("classification", "restricted"),
            d={"is_masked": True},
            email=tagged("pii", "false"),
            phone=tagged("pci", "false"),
            ssn=tagged("pii"),
        )
    )

    assert {iri: (each.value, each.method) for iri, each in found.items()} == {
        "t.a": ("email", "tag"),
        "t.b": ("health", "tag"),
        "t.c": ("confidential", "tag"),
        "t.d": ("confidential", "mask"),
        "t.phone": ("phone", "name"),
        "t.ssn": ("government_id", "tag"),
    }
    assert dict(found["t.b"].details)[LG.classification] == '"Health"'


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["PII", "has_pii", "class", "class.name", "data_classification"], [True, True, False, False, True]),
        (["no_pii"], [False, False, None, None, False]),
        (["classy", "graphics"], [None, None, None, None, True]),
    ],
)
def test_a_tag_marks_or_denies_or_says_nothing(keys, expected):
    values = ("", "true", "False", "public", "Restricted")

    for key in keys:
        assert [as_derived(key, value).is_sensitive for value in values] == expected, key


def test_lineage_carries_copies_and_not_counts_or_flags():
    source = table("customers name email")
    made = table(
        "report name handle_x n:bigint reachable:boolean email_domain safe", safe=tagged("pii", "no")
    )
    lineage = [("customers.email", column.iri) for column in made.columns[1:]]
    lineage += [("customers.name", "report.name"), ("report.safe", "far.x"), ("report.name", "far.name")]
    lineage += [("far.name", "report.name"), ("report.name", "unknown.column")]

    found = judge(source, made, table("far x name"), lineage=lineage)

    assert {iri: each.value for iri, each in found.items() if each.method == "lineage"} == {
        "report.name": "person_name",
        "report.handle_x": "email",
        "far.name": "person_name",
    }
    assert "c.s.customers.email" in found["report.handle_x"].reason
    assert found["report.handle_x"].confidence < found["customers.email"].confidence


COLUMNS = st.sampled_from(
    [f"{name}.{column}" for name in ("users", "a", "b") for column in ("name", "x", "ssn")]
)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(COLUMNS, COLUMNS), max_size=12))
def test_lineage_only_adds_and_its_order_does_not_matter(lineage):
    tables = [table(f"{name} name x ssn") for name in ("users", "a", "b")]

    found = judge(*tables, lineage=lineage)

    assert found == judge(*reversed(tables), lineage=reversed(lineage))
    assert judge(*tables).items() <= found.items()


def test_a_user_adds_words_and_categories():
    words = PREFIXES + (
        'w:clearanceData skos:inScheme w:categories ; skos:notation "clearance" .\n'
        'w:vet skos:inScheme w:sensitiveWords ; skos:broader w:clearanceData ; skos:altLabel "vetting" .\n'
        'w:personSubject skos:altLabel "sailor" .'
    )

    found = judge(table("sailors name vetting"), words=words)

    assert [each.value for each in found.values()] == ["person_name", "clearance"]


def test_a_users_word_with_no_category_is_refused():
    with pytest.raises(BadInput, match=r"words#vetting> has 'emial' for broader.*emailData"):
        judge(words=PREFIXES + "w:vetting skos:inScheme w:sensitiveWords ; skos:broader w:emial .")


def test_the_public_labels_are_matched_better_than_the_targets():
    labels = SHARED_DATA / "sensitive" / "labels.csv"
    if not labels.exists():
        pytest.skip(f"the public labels are not at {labels}")

    pooled, _, set_aside = quality.sensitive_quality(labels)

    assert pooled.value >= 0.80
    assert set_aside.value >= 0.78


def test_the_parts_of_an_address_are_known_by_the_word_that_they_share():
    people = table("customers winter_street winter_city winter_state favourite_city store_street store_city")
    assert set(categories(people)) == {"winter_street", "winter_city", "winter_state"}


def test_a_persons_number_is_an_id_and_another_number_is_not():
    found = categories(table("t patient_number order_number number passport_number"))
    assert found == {"patient_number": "person_id", "passport_number": "government_id"}


def test_the_reason_for_a_field_names_what_made_it_personal():
    found = judge(
        table("customers location:struct location.latitude:double"), table("t buyer:struct buyer.age:int")
    )
    assert found["customers.location.latitude"].reason.endswith(", and customers describes people.")
    assert found["t.buyer.age"].reason.endswith(", and the struct buyer describes people.")


@pytest.mark.parametrize(
    "marked",
    [
        # Initials run into every name, whatever the loader added. Too few names prove no prefix.
        "CUSTMAST CMCUST:int +CMNAME +CMADR1 +CMCITY +CMZIP CMSTAT _rescued_data",
        "ITEMMAST IMITEM IMNAME IMDESC IMCITY",
        "customers usage:int used usable",
        # The table says what a bare column holds.
        "passports +number name issued_at",
        "credit_cards +number +name brand",
        "api_keys +value name",
        "streets name",
        "orders number value",
        "genders value",
        "payment_cards +exp_month:int +security_code brand",
        "employee_salaries +amount:double currency",
        # Free text counts in a person's own row and in a record of care.
        "customers +notes notes_count:int",
        "appointments +patient_id +notes",
        "products notes comments",
        # Given names show that an unlisted word names people.
        "sailors +id +surname",
        # Lists of codes are about nobody, unless they point to people.
        "dim_gender gender_key:int gender_code",
        "ref_diagnosis icd10_code diagnosis_description",
        "dim_diagnosis patient_key:int +icd10_code",
        "diagnoses +icd10_code",
        "dim_location address zip_code",
        "dim_address +street +zip_code",
        # Columns that only people have together overrule the table's name.
        "providers +last_name +dob +address +phone",
        "pets +dob name address",
        "db_review_queue +gender +age:int +username",
        "pet_stats sex age:int",
        # Ids that are not the person's own.
        "contacts +id reports_to_id",
        "orders taxes:struct taxes.id national:struct +national.id",
        # The names of packaged systems and warehouses.
        "KNA1 MANDT +NAME1 +STRAS +PSTLZ +LAND1 +REGIO ERDAT",
        "T001W WERKS NAME1 STRAS PSTLZ",
        "PA0002 BEGDA +NACHN +GBORT +KONFE +PERID",
        "PS_PERSONAL_DATA +NAME_DISPLAY +MAR_STATUS +BIRTHSTATE",
        "contact +address1_stateorprovince +familystatuscode +websiteurl donotemail statecode",
        "CUST_MSTR +MDL_NM +GNDR_CD +MRTL_STS_CD +DRVR_LIC_NBR +ANNL_INCM_AMT:double LST_UPDT_TS",
        "WC_PERSON_DS +name",
        "suppliers website base_rate:double",
        "fact_payroll +overtime_pay:double +tax_withheld:double pay_period",
        "claims +hicn +drg_code claim_status",
        "accounts +account_holder +pin_hash account_holder_type",
    ],
)
def test_just_the_columns_marked_with_a_plus_are_found(marked):
    wanted = {word[1:].partition(":")[0] for word in marked.split() if word.startswith("+")}

    assert set(categories(table(marked.replace("+", "")))) == wanted
