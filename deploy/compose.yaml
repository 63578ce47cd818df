# ./setup                                   once, to write random passwords to .env
# docker compose up --scale reader=3        the console is at http://127.0.0.1:8080
# docker compose --profile demo up          the same, with a sample shop
name: mongocdc

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

# The services keep nothing on disk, so any of them can be scaled or replaced.
x-service: &service
  <<: *confined
  build: {context: .., dockerfile: deploy/Dockerfile, target: mongocdc}
  env_file: .env
  environment:
    MONGOCDC_NATS: nats://nats:4222
    MONGOCDC_NATS_USER: mongocdc
    MONGOCDC_HTTP: ":8080"
    MONGOCDC_HTTP_TOKEN: ${MONGOCDC_HTTP_TOKEN:?run ./setup first}
  depends_on:
    nats: {condition: service_healthy}
  healthcheck: {test: [CMD, mongocdc, ready], interval: 5s}

x-demo: &demo
  <<: *confined
  profiles: [demo]
  build: {context: .., dockerfile: deploy/Dockerfile, target: demo}

services:
  nats:
    <<: *confined
    image: nats:2.15-alpine
    command: [nats-server, --config, /etc/nats/nats.conf, --store_dir, /data]
    environment:
      # The inner quotes keep nats-server from reading a password as a number.
      MONGOCDC_NATS_PASSWORD: '"${MONGOCDC_NATS_PASSWORD:?run ./setup first}"'
      SUBSCRIBER_NATS_PASSWORD: '"${SUBSCRIBER_NATS_PASSWORD:?run ./setup first}"'
    cap_add: [DAC_OVERRIDE] # to read nats.conf, whoever owns it
    ports: ["127.0.0.1:${NATS_PORT:-4222}:4222"]
    volumes:
      - ./nats.conf:/etc/nats/nats.conf:ro
      - nats:/data
    healthcheck: {test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"], interval: 2s, start_period: 5m}

  reader: {<<: *service, command: [reader]}
  snapshotter: {<<: *service, command: [snapshotter]}
  envelope-builder: {<<: *service, command: [envelope-builder]}
  batcher: {<<: *service, command: [batcher]}
  courier: {<<: *service, command: [courier]}
  console: {<<: *service, command: [console], ports: ["127.0.0.1:${CONSOLE_PORT:-8080}:8080"]}

  # It has no login, so it publishes no port.
  mongo:
    profiles: [demo]
    image: mongo:8.0
    command: [mongod, --replSet, rs0, --bind_ip_all, --quiet]
    attach: false # its log would bury the events
    restart: unless-stopped
    volumes: ["mongo:/data/db"]
    healthcheck:
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - 'if (!db.hello().setName) rs.initiate({_id: "rs0", members: [{_id: 0, host: "mongo:27017"}]}); quit(db.hello().isWritablePrimary ? 0 : 1)'
      interval: 5s
      start_period: 2m

  demo-listener:
    <<: *service
    profiles: [demo]
    command: [apply, -f, /listeners.yaml]
    volumes: ["./demo/listeners.yaml:/listeners.yaml:ro"]
    restart: on-failure
    healthcheck: {disable: true}
    depends_on:
      nats: {condition: service_healthy}
      mongo: {condition: service_healthy}

  demo-traffic:
    <<: *demo
    command: [traffic, -uri, "mongodb://mongo/shop?replicaSet=rs0"]
    depends_on:
      demo-listener: {condition: service_completed_successfully}

  demo-subscriber:
    <<: *demo
    command: [subscriber]
    environment:
      NATS_URL: nats://subscriber:${SUBSCRIBER_NATS_PASSWORD:?run ./setup first}@nats:4222
    depends_on:
      demo-listener: {condition: service_completed_successfully}

volumes:
  nats:
  mongo:
