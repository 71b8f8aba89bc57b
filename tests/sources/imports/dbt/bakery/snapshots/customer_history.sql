{% snapshot customer_history %}
{{ config(schema='history', unique_key='id', strategy='check', check_cols=['email']) }}
select id, email from {{ ref('raw_customers') }}
{% endsnapshot %}
