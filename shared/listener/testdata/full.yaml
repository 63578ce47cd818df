connections:
  - name: shop
    uri: mongodb://ann:hunter2@db:27017/shop?replicaSet=rs0
listeners:
  - name: orders
    description: Paid orders, for the café
    collections: [orders, crm.customers]
    where: {status: paid, total: {$gt: 1.5}}
    pipeline: '[{$unset: "fullDocument.notes"}]'
    properties:
      snapshot.mode: when_needed
      mongodb.user: ann
      mongodb.password: 'hunter2 p@:/#%+ w'
      snapshot.fetch.size: 500
      snapshot.apply.pipeline: false
    fields: [after, op, -after.card]
    pageSize: 1000
    maxWaitTime: 5s
    traceKeyTemplate: '{{join "_" record.region record.number}}'
    dataURITemplate: https://admin.example.com/orders/{{record.after._id}}
    skipRetries: true
    startAt: 2026-03-01T10:00:00+01:00
    subscribers: [{name: warehouse, ackWait: 5m}, audit]
    webhook:
      url: https://example.com/in?token=hunter2
      secret: whsec_hunter2hunter2hunter2hunter2hunt
      headers: {authorization: Bearer hunter2, X-Key: '${MONGO_KEY}'}
    retention: {age: 2d, bytes: 1.5GB, whenFull: drop-oldest}
  - name: mirror
    output: events
    schemas: true
    properties:
      collection.include.list: shop\.orders_.*
      topic.prefix: cdc
