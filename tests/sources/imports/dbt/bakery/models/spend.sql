{{ config(alias='customer_spend') }}
select c.name, sum(o.amount) as total
from {{ ref('stg_orders') }} o join {{ ref('named_customers') }} c on o.buyer = c.id
group by 1
