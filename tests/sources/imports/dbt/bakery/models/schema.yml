sources:
  - name: till
    schema: sales
    meta: {owner: till@example.com}
    tables:
      - name: orders
        identifier: raw_orders
        columns:
          - name: id
            data_tests: [unique]
groups:
  - name: finance
    owner: {email: finance@example.com}
models:
  - name: stg_orders
    description: One row for each order that was paid.
    columns:
      - name: order_id
        description: The number on the receipt.
        data_tests: [not_null]
      - name: buyer
        data_tests:
          - relationships:
              arguments: {to: "ref('raw_customers')", field: id}
              config: {severity: warn}
  - name: spend
    config: {group: finance, access: public}
exposures:
  - name: board_pack
    type: dashboard
    url: https://reader:SECRET-PASSWORD@bi.example.com/board?token=SECRET-TOKEN
    owner: {name: The CFO, email: cfo@example.com}
    depends_on: ["ref('spend')"]
  - name: mailer
    type: application
    owner: {name: Marketing}
    depends_on: ["ref('named_customers')"]
