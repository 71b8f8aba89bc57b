{{ config(materialized='ephemeral') }}
select id, name from {{ ref('local_customers') }}
