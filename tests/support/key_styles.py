"""Schemas in several styles of naming. The references are those that each design intends.

A line is `table: column …`. `*` marks the primary key, `$` text, `@` a date, `%` an amount,
and `>table` or `>table.column` the parent.
"""

import re

_TYPES = {"": "bigint", "$": "string", "@": "date", "%": "decimal(12,2)"}
_COLUMN = re.compile(r"(\*?)(\w+)([$@%]?)(?:>(\w+)(?:\.(\w+))?)?")

STYLES = {
    "prefixed snowflake": """
        region: *r_regionkey r_name$ r_comment$
        nation: *n_nationkey n_name$ n_regionkey>region
        part: *p_partkey p_name$ p_size p_type$
        supplier: *s_suppkey s_name$ s_nationkey>nation
        partsupp: *ps_partkey>part *ps_suppkey>supplier ps_availqty
        customer: *c_custkey c_name$ c_nationkey>nation
        orders: *o_orderkey o_custkey>customer o_orderdate@ o_clerk$ o_shippriority
        lineitem: *l_orderkey>orders l_partkey>part l_suppkey>supplier *l_linenumber l_tax%
    """,
    "prefixed star": """
        date_dim: *d_date_sk d_date_id$ d_date@ d_year d_month_seq
        time_dim: *t_time_sk t_time_id$ t_time t_hour
        item: *i_item_sk i_item_id$ i_brand_id i_brand$ i_manager_id i_category_id
        store: *s_store_sk s_store_id$ s_closed_date_sk>date_dim s_manager$ s_market_id
        promotion: *p_promo_sk p_promo_id$ p_start_date_sk>date_dim p_item_sk>item
        customer_address: *ca_address_sk ca_address_id$ ca_street_number$
        customer_demographics: *cd_demo_sk cd_gender$ cd_dep_count
        household_demographics: *hd_demo_sk hd_income_band_sk>income_band hd_dep_count
        income_band: *ib_income_band_sk ib_lower_bound
        customer: *c_customer_sk c_customer_id$ c_current_cdemo_sk>customer_demographics c_birth_day
            c_current_addr_sk>customer_address c_current_hdemo_sk>household_demographics
        web_site: *web_site_sk web_site_id$ web_open_date_sk>date_dim web_name$
        ship_mode: *sm_ship_mode_sk sm_ship_mode_id$ sm_type$ sm_code$
        web_sales: ws_sold_date_sk>date_dim ws_sold_time_sk>time_dim *ws_item_sk>item *ws_order_number
            ws_bill_customer_sk>customer ws_ship_addr_sk>customer_address ws_web_site_sk>web_site
            ws_promo_sk>promotion ws_ship_mode_sk>ship_mode ws_bill_cdemo_sk>customer_demographics
        inventory: *inv_date_sk>date_dim *inv_item_sk>item inv_quantity_on_hand
    """,
    "kimball": """
        DimDate: *DateKey FullDateAlternateKey@ DayNumberOfWeek
        DimGeography: *GeographyKey City$ PostalCode$ SalesTerritoryKey>DimSalesTerritory
        DimSalesTerritory: *SalesTerritoryKey SalesTerritoryAlternateKey
        DimCustomer: *CustomerKey GeographyKey>DimGeography CustomerAlternateKey$ TotalChildren
        DimEmployee: *EmployeeKey ParentEmployeeKey>DimEmployee EmployeeNationalIDAlternateKey$
        DimStockItem: *StockItemKey WMSStockItemID Colour$
        DimCurrency: *CurrencyKey CurrencyName$
        FactSale: *SaleKey BillToCustomerKey>DimCustomer StockItemKey>DimStockItem InvoiceDateKey>DimDate
            SalespersonKey>DimEmployee CurrencyKey>DimCurrency WMSInvoiceID TerritoryKey>DimSalesTerritory
        FactCurrencyRate: *CurrencyKey>DimCurrency *DateKey>DimDate Rate%
        FactQuota: EmployeeKey>DimEmployee DateKey>DimDate Quota%
    """,
    "terse legacy": """
        DEPT: *DEPTNO DNAME$ LOC$ MGRNO>EMP
        EMP: *EMPNO ENAME$ MGR>EMP DEPTNO>DEPT JOB_CD$>JOB_TB
        JOB_TB: *JOB_CD$ JOB_DESC$
        PROJ: *PROJNO$ PROJNAME$ DEPTNO>DEPT RESPEMP>EMP
        CUSMAS: *CUSNO CUSNAM$ CTRY_CD$>CTRY_REF SLS_EMP_NO>EMP
        CTRY_REF: *CTRY_CD$ CTRY_NM$
        ITM_MST: *ITM_NBR$ ITM_DSC$ VND_NBR>VND_MST
        VND_MST: *VND_NBR VND_NM$ PHN_NBR$
        ORD_HDR: *ORD_NBR CUSNO>CUSMAS ORD_DT@ WHS_CD$>WRHS
        WRHS: *WHS_CD$ WHS_NM$
        ORD_DTL: *ORD_NBR>ORD_HDR *LN_NBR ITM_NBR$>ITM_MST QTY
        SHP_DTL: *SHP_NBR ORD_NBR>ORD_DTL.ORD_NBR LN_NBR>ORD_DTL.LN_NBR TRK_NBR$
    """,
    "crm export": """
        account: *id$ name$ parent_id$>account owner_id$>user created_by_id$>user account_number$ type$
            master_record_id$>account record_type_id$>record_type
        user: *id$ manager_id$>user profile_id$>profile user_role_id$>user_role employee_number$
        user_role: *id$ parent_role_id$>user_role
        profile: *id$ name$
        record_type: *id$ name$
        contact: *id$ account_id$>account reports_to_id$>contact last_modified_by_id$>user
        lead: *id$ converted_account_id$>account converted_contact_id$>contact status$
        opportunity: *id$ account_id$>account pricebook_2_id$>pricebook_2 Partner_Account__c$>account
        pricebook_2: *id$ name$
        product_2: *id$ product_code$ external_id$
        opportunity_line_item: *id$ opportunity_id$>opportunity product_2_id$>product_2 product_code$
        task: *id$ who_id$ what_id$ owner_id$>user
    """,
    "payments export": """
        customers: *id$ email$ currency$
        invoices: *id$ customer$>customers subscription$>subscriptions charge$>charges number$
        subscriptions: *id$ customer$>customers latest_invoice$>invoices status$
        charges: *id$ customer$>customers invoice$>invoices amount
        refunds: *id$ charge$>charges reason$
    """,
    "django": """
        auth_user: *id username$
        auth_group: *id name$
        auth_user_groups: *id user_id>auth_user group_id>auth_group
        django_content_type: *id model$
        django_admin_log: *id object_id$ content_type_id>django_content_type user_id>auth_user
        shop_category: *id parent_id>shop_category tree_id
        shop_product: *id category_id>shop_category created_by_id>auth_user
        shop_order: *id user_id>auth_user stripe_charge_id$ sort_order
        shop_orderitem: *id order_id>shop_order product_id>shop_product
        blog_category: *id name$
        blog_post: *id author_id>auth_user category_id>blog_category
        blog_comment: *id post_id>blog_post commentable_id commentable_type$
    """,
    "wiki": """
        user: *user_id user_name$ user_editcount
        page: *page_id page_title$ page_latest>revision page_len
        revision: *rev_id rev_page>page rev_actor>actor rev_parent_id>revision rev_comment_id>comment
        actor: *actor_id actor_user>user actor_name$
        comment: *comment_id comment_text$
        user_groups: *ug_user>user *ug_group$
        watchlist: *wl_id wl_user>user wl_title$
        recentchanges: *rc_id rc_actor>actor rc_title$ rc_logid>logging
        logging: *log_id log_type$ log_page>page
        change_tag: *ct_id ct_rc_id>recentchanges ct_rev_id>revision ct_log_id>logging
    """,
    "id first": """
        ps_customer: *id_customer id_lang>ps_lang id_default_group>ps_group
        ps_lang: *id_lang iso_code$
        ps_group: *id_group reduction%
        ps_address: *id_address id_customer>ps_customer
        ps_orders: *id_order id_customer>ps_customer id_address_delivery>ps_address
        ps_order_detail: *id_order_detail id_order>ps_orders product_id>ps_product
        ps_product: *id_product reference$
        ps_product_lang: *id_product>ps_product *id_lang>ps_lang name$
    """,
    "initials": """
        warehouse: *w_id w_name$ w_tax%
        district: *d_id d_w_id>warehouse d_name$ d_next_o_id
        item: *i_id i_im_id i_name$
        stock: *s_i_id>item *s_w_id>warehouse s_quantity
        security: *sc_symb$ sc_name$
        trade: *t_id t_sc_symb$>security t_qty
        author: *aid name$
        paper: *pid title$ jid>journal
        journal: *jid name$
        paper_author: *aid>author *pid>paper
    """,
    "vault": """
        hub_customer: *customer_hk$ customer_number$
        hub_order: *order_hk$ order_number$
        sat_customer: *customer_hk$>hub_customer *load_date@ name$
        sat_order_status: *order_hk$>hub_order *load_date@ status$
        link_customer_order: *customer_order_hk$ customer_hk$>hub_customer order_hk$>hub_order
    """,
    "natural keys": """
        offices: *officeCode$ city$
        employees: *employeeNumber officeCode$>offices reportsTo>employees
        customers: *customerNumber salesRepEmployeeNumber>employees country$
        productlines: *productLine$ textDescription$
        products: *productCode$ productLine$>productlines
        payments: *customerNumber>customers *checkNumber$ amount%
        airports: *iata$ city$
        flights: *flight_no$ origin_iata$>airports destination_iata$>airports
        books: *isbn$ title$
        loans: *loan_id isbn$>books due@
    """,
}


def schema(text):
    """In the neutral form of the public schemas."""
    parts = re.split(r"(\w+):", text)[1:]
    tables = {name: _COLUMN.findall(columns) for name, columns in zip(parts[::2], parts[1::2], strict=True)}
    keys = {name: [column[1] for column in columns if column[0]] for name, columns in tables.items()}
    return {
        "tables": [
            {
                "name": name,
                "columns": [{"name": column[1], "type": _TYPES[column[2]]} for column in columns],
                "primary_key": keys[name],
            }
            for name, columns in tables.items()
        ],
        "foreign_keys": [
            {"table": name, "columns": [own], "ref_table": parent, "ref_columns": [key or keys[parent][0]]}
            for name, columns in tables.items()
            for _, own, _, parent, key in columns
            if parent
        ],
    }
