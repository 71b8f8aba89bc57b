select * from {{ ref('spend') }} where total < 0
