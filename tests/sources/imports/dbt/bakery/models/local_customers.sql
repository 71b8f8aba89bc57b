{{ config(materialized='ephemeral') }}
select * from {{ ref('raw_customers') }} where town <> 'SECRET-LITERAL'
