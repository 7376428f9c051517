package dev.deadheat.target.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.Failure;
import dev.deadheat.model.Launch;
import dev.deadheat.model.LoadedModule;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.TraceSink;
import dev.deadheat.model.World;
import dev.deadheat.target.Target;
import dev.deadheat.trace.Contexts;
import dev.deadheat.trace.EventDecoder;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a program that was built with the probe. One fork server serves all runs, unless a wrapper
 * starts the program: that may prepare files, so it is started afresh for each run.
 */
public final class ProcessTarget implements Target {
  private static final List<String> LIMITS =
      List.of(
          "the program has more than 4,096 threads at once, or 16 million in all, which is"
              + " Deadheat's limit. Run it with fewer.",
          "the program loads more than 1,024 libraries, which is Deadheat's limit. Load fewer.",
          "the heap guard cannot reserve its address space. Lift the limit (ulimit -v unlimited),"
              + " and see that vm.overcommit_memory is not 2.");

  private final Launch launch;
  private final BooleanSupplier isStopped;
  private final boolean isWrapped;
  private final Contexts contexts = new Contexts();
  private final Scratch shared;
  private final Scratch files;
  private final Path temporaryFolder;
  private final Channel channel;
  private final PlanWriter planWriter;
  private final ServerSocketChannel listener;
  private final Capture out;
  private final Capture err;
  private @Nullable ServerLink server;

  /** The program's output is copied to the two streams. A run is abandoned once it is stopped. */
  public ProcessTarget(
      Launch launch,
      World world,
      OutputStream echoOut,
      OutputStream echoErr,
      BooleanSupplier isStopped) {
    this.launch = launch;
    this.isStopped = isStopped;
    isWrapped = !Program.hasProbe(launch.command());
    files = Scratch.onDisk();
    temporaryFolder = files.path().resolve("tmp");
    try {
      shared = Scratch.inMemory();
      channel = new Channel(shared.path().resolve("channel"));
      planWriter = new PlanWriter(channel, world);
      listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
      listener.bind(UnixDomainSocketAddress.of(shared.path().resolve("socket")));
      out = new Capture(files.path().resolve("stdout"), echoOut);
      err = new Capture(files.path().resolve("stderr"), echoErr);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Outcome run(Plan plan, Conditions conditions, TraceSink sink) {
    try {
      Scratch.renew(temporaryFolder);
      reset();
      out.clear();
      err.clear();
      channel.clearForRun();
      EventDecoder decoder = new EventDecoder(contexts, channel::decode, sink);
      ServerLink link = server != null ? server : start(conditions.timeLimit());
      server = link;
      if (link == null) {
        return outcome(decoder, true, Duration.ZERO);
      }
      planWriter.write(plan, conditions);
      long start = System.nanoTime();
      boolean wasAbandoned = follow(link, decoder, start + conditions.timeLimit().toNanos());
      Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
      if (isWrapped) {
        server = null;
        link.finish(wasAbandoned ? Duration.ZERO : conditions.timeLimit());
      }
      return outcome(decoder, wasAbandoned, elapsed);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void reset() throws IOException {
    String command = launch.reset();
    if (command == null) {
      return;
    }
    Path log = files.path().resolve("reset");
    Process process =
        Environment.forRun(List.of("/bin/sh", "-c", command), launch.directory(), temporaryFolder)
            .redirectInput(new File("/dev/null"))
            .redirectOutput(log.toFile())
            .redirectErrorStream(true)
            .start();
    ServerLink.end(process, Duration.ofMinutes(5));
    if (process.exitValue() != 0 && !isStoppedSoon()) {
      throw new BadInputException(
          "the --reset command ended with status %d. Mend it; if that is harmless, add '|| true'.\n%s"
              .formatted(process.exitValue(), new String(Files.readAllBytes(log), UTF_8).strip()));
    }
  }

  /** Null if Deadheat was stopped meanwhile. */
  private @Nullable ServerLink start(Duration limit) throws IOException {
    Path input = launch.input();
    ProcessBuilder builder =
        Environment.forRun(launch.command(), launch.directory(), temporaryFolder)
            .redirectInput(input == null ? new File("/dev/null") : input.toFile())
            .redirectOutput(out.redirect())
            .redirectError(err.redirect());
    builder.environment().put("DEADHEAT_CHANNEL", shared.path().toString());
    channel.offer();
    String program = launch.command().getFirst();
    Process process;
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new BadInputException(
          "cannot start %s. If it is a script, check its #! line, and that its lines do not end in CRLF."
              .formatted(program),
          e);
    }
    long deadline = System.nanoTime() + Math.max(limit.toNanos(), TimeUnit.SECONDS.toNanos(30));
    ServerLink link =
        ServerLink.await(
            process, listener, () -> isStopped.getAsBoolean() || System.nanoTime() > deadline);
    if (link == null) {
      ServerLink.end(process, Duration.ZERO);
      if (isStoppedSoon()) {
        return null;
      }
      err.catchUp();
      String cause =
          isWrapped
              ? Program.withoutProbe(program)
              : program + " ended before its own code began. Check that it starts on its own.";
      throw new BadInputException((cause + "\n" + err.tail()).strip());
    }
    if (channel.version() != Channel.PROTOCOL_VERSION) {
      link.close();
      throw new BadInputException(
          program + " has the probe of another version of Deadheat. Link it again.");
    }
    return link;
  }

  /** Ctrl-C can end a child before it reaches Deadheat's own handler. */
  private boolean isStoppedSoon() {
    try {
      Thread.sleep(100);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    return isStopped.getAsBoolean();
  }

  /** Returns whether the run was abandoned. */
  private boolean follow(ServerLink link, EventDecoder decoder, long deadline) throws IOException {
    link.send(ServerLink.RUN);
    boolean isEnding = false;
    boolean wasAbandoned = false;
    for (int message; (message = link.receive()) != ServerLink.ENDED; ) {
      if (message != ServerLink.DRAIN) {
        throw new BadInputException(
            "the process that watches each run was killed. If the program signals its parent,"
                + " stop it from doing so; else check for a lack of memory or processes.");
      }
      channel.drain(decoder);
      out.catchUp();
      err.catchUp();
      if (!isEnding && (isStopped.getAsBoolean() || System.nanoTime() > deadline)) {
        isEnding = true;
        wasAbandoned = isStopped.getAsBoolean();
        link.send(ServerLink.TIME_UP);
      }
    }
    channel.drain(decoder);
    return wasAbandoned;
  }

  private Outcome outcome(EventDecoder decoder, boolean wasAbandoned, Duration elapsed)
      throws IOException {
    long limit = channel.count(Channel.Count.LIMIT);
    if (limit > 0 && limit <= LIMITS.size()) {
      throw new BadInputException(LIMITS.get((int) limit - 1));
    }
    out.catchUp();
    err.catchUp();
    int waitStatus = (int) channel.count(Channel.Count.STATUS);
    int signal = waitStatus & 0x7F;
    Failure failure = decoder.failure();
    boolean wasGivenVerdict = channel.count(Channel.Count.VERDICT) != 0;
    Outcome.Ending ending;
    if (wasAbandoned) {
      ending = Outcome.Ending.ABANDONED;
    } else if (signal == 0) {
      ending = Outcome.Ending.EXITED;
    } else if (failure == null ? wasGivenVerdict : failure.kind() == Failure.Kind.TIMEOUT) {
      ending = Outcome.Ending.TIMED_OUT;
    } else {
      ending = Outcome.Ending.KILLED;
    }
    Outcome.Tally tally =
        new Outcome.Tally(
            decoder.threadCount(),
            channel.count(Channel.Count.STEPS),
            channel.count(Channel.Count.CHOICES),
            Duration.ofNanos(channel.count(Channel.Count.STALLED)),
            channel.count(Channel.Count.BROKEN_HOLDS),
            channel.count(Channel.Count.DIVERGED_AT),
            Math.clamp(channel.count(Channel.Count.USEFUL_SWITCHES), 0, decoder.switches().size()),
            channel.count(Channel.Count.SAMPLED) != 0,
            elapsed);
    return new Outcome(
        ending,
        signal == 0 ? (waitStatus >> 8) & 0xFF : signal,
        failure,
        decoder.meetings(),
        decoder.switches(),
        tally,
        new Outcome.Output(out.digest(), out.head(), err.tail()));
  }

  @Override
  public List<LoadedModule> modules() {
    return channel.modules();
  }

  @Override
  public void close() {
    try (files;
        shared;
        listener;
        out;
        err) {
      if (server != null) {
        server.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
