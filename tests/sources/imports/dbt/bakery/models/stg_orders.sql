{{ config(materialized='view') }}
with source as (select * from {{ source('till', 'orders') }})
select id as order_id, buyer, cents / 100 as amount, day from source where status <> 'void'
