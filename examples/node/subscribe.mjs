import { connect } from "@nats-io/transport-node";
import { jetstream } from "@nats-io/jetstream";

const nc = await connect({ servers: process.env.NATS_URL ?? "nats://127.0.0.1:4222" });
const pages = await jetstream(nc).consumers.get("MONGOCDC_PAGES_orders", "warehouse");
for await (const message of await pages.consume()) {
  for (const event of message.json().events) {
    console.log(event.seq, event.op, event.traceKey);
  }
  message.ack();
}
