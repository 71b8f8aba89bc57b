bakery:
  target: prod
  outputs:
    prod: {type: duckdb, path: shop.duckdb, schema: sales}
