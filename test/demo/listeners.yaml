connections:
  - name: shop
    uri: ${MONGODB_URI}
listeners:
  - name: orders
    description: Orders as they are placed, paid, shipped and deleted
    connection: shop
    collections: orders
    fields: [after.number, after.status, after.total, after.address.city]
    maxWaitTime: 1s
