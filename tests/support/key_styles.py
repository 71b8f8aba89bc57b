"""Schemas in several styles of naming. Many are cut-down likenesses of well-known designs.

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

HARDER_STYLES = {
    "hr": """
        REGIONS: *REGION_ID REGION_NAME$
        COUNTRIES: *COUNTRY_ID$ COUNTRY_NAME$ REGION_ID>REGIONS
        JOBS: *JOB_ID$ JOB_TITLE$
        DEPARTMENTS: *DEPARTMENT_ID DEPARTMENT_NAME$ MANAGER_ID>EMPLOYEES
        EMPLOYEES: *EMPLOYEE_ID JOB_ID$>JOBS MANAGER_ID>EMPLOYEES DEPARTMENT_ID>DEPARTMENTS
        JOB_HISTORY: *EMPLOYEE_ID>EMPLOYEES *START_DATE@ JOB_ID$>JOBS
        PRODUCT_INFORMATION: *PRODUCT_ID PRODUCT_NAME$
        PRODUCT_DESCRIPTIONS: *PRODUCT_ID>PRODUCT_INFORMATION *LANGUAGE_ID$ TRANSLATED_NAME$
        ORDERS: *ORDER_ID SALES_REP_ID>EMPLOYEES ORDER_MODE$ ORDER_TOTAL%
        ORDER_ITEMS: *ORDER_ID>ORDERS *LINE_ITEM_ID PRODUCT_ID>PRODUCT_INFORMATION
        TIMES: *TIME_ID@ DAY_NAME$
        PROMOTIONS: *PROMO_ID PROMO_NAME$ PROMO_COST%
        COSTS: PROMO_ID>PROMOTIONS TIME_ID@>TIMES PROD_ID>PRODUCT_INFORMATION
    """,
    "clinical": """
        patients: *row_id subject_id gender$
        admissions: *row_id subject_id>patients.subject_id hadm_id admission_type$
        icustays: *row_id subject_id>patients.subject_id hadm_id>admissions.hadm_id icustay_id
        d_items: *row_id itemid label$
        caregivers: *row_id cgid label$
        chartevents: *row_id subject_id>patients.subject_id hadm_id>admissions.hadm_id
            icustay_id>icustays.icustay_id itemid>d_items.itemid cgid>caregivers.cgid
    """,
    "forum": """
        Users: *Id AccountId DisplayName$
        Posts: *Id PostTypeId>PostTypes AcceptedAnswerId>Posts ParentId>Posts OwnerUserId>Users
            LastEditorUserId>Users Tags$
        PostTypes: *Id Name$
        PostHistory: *Id PostHistoryTypeId>PostHistoryTypes PostId>Posts RevisionGUID$ UserId>Users Comment$
        PostHistoryTypes: *Id Name$
        PostLinks: *Id PostId>Posts RelatedPostId>Posts LinkTypeId>LinkTypes
        LinkTypes: *Id Name$
        Tags: *Id ExcerptPostId>Posts
    """,
    "films": """
        title: *id title$ kind_id>kind_type imdb_id episode_of_id>title
        kind_type: *id kind$
        role_type: *id role$
        company_name: *id name$
        company_type: *id kind$
        info_type: *id info$
        movie_companies: *id movie_id>title company_id>company_name company_type_id>company_type
        movie_info: *id movie_id>title info_type_id>info_type
        cast_info: *id role_id>role_type
    """,
    "sport": """
        people: *playerID$ birthYear nameFirst$
        teams: *yearID *lgID$>leagues *teamID$ franchID$>teamsfranchises name$
        leagues: *lgID$ league$
        teamsfranchises: *franchID$ franchName$
        batting: *playerID$>people *yearID *stint lgID$>leagues
        halloffame: *playerID$>people *yearid *votedBy$
        schools: *schoolID$ name_full$
        collegeplaying: playerID$>people schoolID$>schools yearID
    """,
    "ssb": """
        customer: *c_custkey c_name$ c_nation$
        part: *p_partkey p_name$
        dwdate: *d_datekey d_date$ d_year
        lineorder: *lo_orderkey *lo_linenumber lo_custkey>customer lo_partkey>part lo_orderdate>dwdate
            lo_commitdate>dwdate
    """,
    "erp": """
        kna1: *mandt$ *kunnr$ name1$
        mara: *mandt$ *matnr$ mtart$
        t001w: *mandt$ *werks$ name1$
        marc: *mandt$ *matnr$>mara.matnr *werks$>t001w.werks dispo$
        vbak: *mandt$ *vbeln$ kunnr$>kna1.kunnr
        vbap: *mandt$ *vbeln$>vbak.vbeln *posnr$ matnr$>mara.matnr werks$>t001w.werks
    """,
    "blog": """
        wp_users: *ID user_login$ user_pass$ user_email$
        wp_usermeta: *umeta_id user_id>wp_users meta_key$
        wp_posts: *ID post_author>wp_users post_date@ post_parent>wp_posts post_type$ guid$ menu_order
        wp_comments: *comment_ID comment_post_ID>wp_posts comment_author$ comment_parent>wp_comments
            user_id>wp_users
        wp_terms: *term_id name$
        wp_term_taxonomy: *term_taxonomy_id term_id>wp_terms parent>wp_term_taxonomy
        wp_term_relationships: *object_id *term_taxonomy_id>wp_term_taxonomy
    """,
    "uni": """
        department: *dept_name$ building$ budget%
        course: *course_id$ title$ dept_name$>department
        instructor: *ID$ name$ dept_name$>department
        student: *ID$ name$ dept_name$>department
        advisor: *s_ID$>student i_ID$>instructor
        prereq: *course_id$>course *prereq_id$>course
        employees: *emp_no first_name$
        dept_manager: *emp_no>employees *from_date@
        salaries: *emp_no>employees salary *from_date@
        titles: *emp_no>employees *title$ *from_date@
    """,
    "pubs": """
        authors: *au_id$ au_lname$ phone$
        publishers: *pub_id$ pub_name$
        pub_info: *pub_id$>publishers logo$
        titles: *title_id$ title$ pub_id$>publishers
        titleauthor: *au_id$>authors *title_id$>titles
        stores: *stor_id$ stor_name$
        sales: *stor_id$>stores *ord_num$ *title_id$>titles
        roysched: title_id$>titles lorange
        discounts: discounttype$ stor_id$>stores
    """,
    "helpdesk": """
        ticket: *id requester_id>user submitter_id>user assignee_id>user organization_id>organization
            group_id>group brand_id>brand problem_id>ticket external_id$ ticket_form_id>ticket_form_history
        user: *id organization_id>organization role$ default_group_id>group
        organization: *id group_id>group
        group: *id name$
        brand: *id name$
        ticket_form_history: *id *updated_at@
        ticket_tag: *ticket_id>ticket *tag$
        campaign_history: *id *updated_at@ name$
        campaign_report: *campaign_id>campaign_history *date@ clicks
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
