connections:
  - name: demo-shop
    uri: mongodb://mongo/shop?replicaSet=rs0
listeners:
  - name: demo-orders
    description: Orders as they are placed, paid, shipped and deleted
    connection: demo-shop
    collections: orders
    fields: [after.number, after.status, after.total, after.address.city]
    maxWaitTime: 1s
    subscribers: [{name: warehouse}]
