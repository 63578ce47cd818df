import static java.nio.charset.StandardCharsets.UTF_8;

import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.Header;
import io.debezium.engine.format.Json;
import io.debezium.engine.format.JsonByteArray;
import io.nats.client.Connection;
import io.nats.client.JetStream;
import io.nats.client.Nats;
import io.nats.client.Options;
import io.nats.client.impl.Headers;
import java.io.IOException;
import java.io.PrintStream;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Runs a Debezium connector on the embedded engine until SIGTERM. At SIGHUP it stops that connector, reads the file
 * again and starts the next, so that many can run in one warm JVM.
 *
 * <p>Usage: Peer PROPERTIES_FILE. The property peer.sink is stdout, discard, jetstream (with peer.nats) or none.
 */
public final class Peer {
    private interface Sink {
        /** Returns once the whole batch is delivered. */
        void deliver(List<ChangeEvent<String, byte[]>> batch) throws Exception;
    }

    private static final PrintStream OUT = new PrintStream(System.out, true, UTF_8);
    private static long delivered;
    private static DebeziumEngine<ChangeEvent<String, byte[]>> engine;
    private static Thread running;
    private static Connection nats;
    private static volatile boolean stopping;

    public static void main(String[] args) throws Exception {
        Semaphore hangUps = new Semaphore(0);
        sun.misc.Signal.handle(new sun.misc.Signal("HUP"), signal -> hangUps.release());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            stop();
            Runtime.getRuntime().halt(0);
        }));
        while (true) {
            Properties properties = new Properties();
            try (Reader file = Files.newBufferedReader(Path.of(args[0]))) {
                properties.load(file);
            }
            System.err.println("Peer: properties read");
            start(properties);
            hangUps.acquire();
            stop();
        }
    }

    private static synchronized void start(Properties properties) throws IOException, InterruptedException {
        delivered = 0;
        stopping = false;
        Sink sink = switch (properties.getProperty("peer.sink")) {
            case "stdout" -> batch -> batch.forEach(Peer::print);
            case "discard" -> Peer::reportProgress;
            case "jetstream" -> jetStream(properties.getProperty("peer.nats"));
            default -> null;
        };
        if (sink == null) {
            return;
        }

        // Values stay bytes from converter to sink, which spares Debezium two copies of each.
        engine = DebeziumEngine
                .create(Json.class, JsonByteArray.class, Json.class)
                .using(properties)
                .using((success, message, error) -> {
                    if (!success && !stopping) {
                        fail(new IllegalStateException(message, error));
                    }
                })
                .notifying((batch, committer) -> {
                    try {
                        sink.deliver(batch);
                    } catch (InterruptedException interrupted) {
                        throw interrupted;
                    } catch (Exception error) {
                        throw new IllegalStateException("the sink failed", error);
                    }
                    for (ChangeEvent<String, byte[]> event : batch) {
                        committer.markProcessed(event);
                    }
                    committer.markBatchFinished();
                })
                .build();
        running = new Thread(engine);
        running.start();
    }

    /** Closing the engine stores its offset. */
    private static synchronized void stop() {
        stopping = true; // a batch that is cut short is no failure
        try {
            if (engine != null) {
                engine.close();
                running.join(); // or its last error could come after the next start
            }
            if (nats != null) {
                nats.close();
            }
            engine = null;
            nats = null;
        } catch (IOException | InterruptedException | RuntimeException error) {
            fail(error);
        }
    }

    private static void fail(Exception error) {
        error.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    /** Prints one line of JSON, in which key, value and headers are the converters' own text. */
    private static void print(ChangeEvent<String, byte[]> event) {
        StringJoiner headers = new StringJoiner(",", "{", "}");
        for (Header<String> header : event.<String>headers()) {
            headers.add("\"" + header.getKey() + "\":" + header.getValue());
        }
        String value = event.value() == null ? "null" : new String(event.value(), UTF_8);
        OUT.println("{\"topic\":\"" + event.destination() + "\",\"key\":" + event.key()
                + ",\"value\":" + value + ",\"headers\":" + headers + "}");
    }

    /** Prints how many records have been delivered, tombstones aside, and when. */
    private static void reportProgress(List<ChangeEvent<String, byte[]>> batch) {
        if (!batch.isEmpty()) {
            delivered += batch.stream().filter(event -> event.value() != null).count();
            OUT.println("{\"records\":" + delivered + ",\"time\":\"" + Instant.now() + "\"}");
        }
    }

    /** Publishes a batch without waiting, then awaits each acknowledgement. Keys and tombstones are not sent. */
    private static Sink jetStream(String url) throws IOException, InterruptedException {
        nats = Nats.connect(Options.builder().servers(url.split(",")).noReconnect().build());
        JetStream stream = nats.jetStream();
        return batch -> {
            List<CompletableFuture<?>> acknowledgements = new ArrayList<>(batch.size());
            for (ChangeEvent<String, byte[]> event : batch) {
                if (event.value() == null) {
                    continue;
                }
                Headers headers = new Headers();
                for (Header<String> header : event.<String>headers()) {
                    headers.add(header.getKey(), header.getValue());
                }
                acknowledgements.add(stream.publishAsync(event.destination(), headers, event.value()));
            }
            CompletableFuture.allOf(acknowledgements.toArray(CompletableFuture[]::new)).get(1, TimeUnit.MINUTES);
            reportProgress(batch);
        };
    }
}
