{{ config(materialized='incremental') }}
select day, count(*) as orders from {{ ref('stg_orders') }}
{% if is_incremental() %} where day > (select max(day) from {{ this }}) and amount > 0 {% endif %}
group by 1
