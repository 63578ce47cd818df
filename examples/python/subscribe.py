import asyncio, contextlib, json, os, nats

async def main():
    nc = await nats.connect(os.environ.get("NATS_URL", "nats://127.0.0.1:4222"))
    pages = await nc.jetstream().pull_subscribe_bind("warehouse", stream="MONGOCDC_PAGES_orders")
    while True:
        with contextlib.suppress(asyncio.TimeoutError):
            (message,) = await pages.fetch(1, timeout=30)
            for event in json.loads(message.data)["events"]:
                print(event["seq"], event["op"], event["traceKey"], flush=True)
            await message.ack()

asyncio.run(main())
