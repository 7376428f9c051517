package dev.deadheat.runner.process;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Input;
import dev.deadheat.os.Orphans;
import dev.deadheat.os.Subprocess;
import dev.deadheat.runner.protocol.Channel;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Starts the program and keeps it waiting, to be forked for each run. Where children cannot be
 * followed, a wrapper's first threaded program has the server, and since the wrapper may prepare
 * files it is started afresh for each run.
 */
final class ForkServer implements Closeable {
  private static final String NO_THREADED_PROGRAM =
      "started no dynamically linked program that uses threads. Name such a program.";
  private static final Duration SHORTEST_START = Duration.ofSeconds(30);

  private final boolean isScript;
  private final RunChecks checks;
  private final Channel channel;
  private final Path shared;
  private final RunEnvironment environment;
  private final Supervisor supervisor;

  private final ServerSocketChannel listener;
  private Launch launch;
  private boolean mayBeWrapper;
  private boolean hasConnected;
  private boolean replacesProbe;
  private int trialRuns;
  private @Nullable Orphans orphans;
  private @Nullable ServerLink current;

  ForkServer(
      Launch launch,
      boolean isScript,
      boolean mayBeWrapper,
      RunEnvironment environment,
      RunChecks checks,
      Supervisor supervisor)
      throws IOException {
    this.launch = launch;
    this.isScript = isScript;
    this.mayBeWrapper = mayBeWrapper;
    this.environment = environment;
    this.checks = checks;
    this.supervisor = supervisor;
    channel = checks.channel();
    shared = checks.shared();

    listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    listener.bind(UnixDomainSocketAddress.of(shared.resolve("socket")));
    // LD_PRELOAD cannot name a path with a space or a colon in it.
    Files.createSymbolicLink(
        shared.resolve(Program.PROBE),
        Path.of(System.getProperty("deadheat.home", ""), "target/probe", Program.PROBE)
            .toAbsolutePath());
  }

  Launch launch() {
    return launch;
  }

  /** For when the server has died in a run. */
  void endOrphans() {
    requireNonNull(orphans).end();
  }

  /** The starts that only showed what kind of program a wrapper runs. */
  int trialRuns() {
    return trialRuns;
  }

  /** Starts the program if need be. Null if Deadheat was stopped meanwhile. */
  @Nullable ServerLink link(Duration limit) throws IOException {
    if (current == null) {
      current = connect(limit);
    }
    return current;
  }

  /** Gives a wrapper this long to do what follows its program. */
  void finishRun(Duration limit) throws IOException {
    ServerLink link = current;
    if (mayBeWrapper && link != null) {
      current = null;
      link.finish(limit, supervisor::mustStop);
    }
  }

  /** After a whole run. */
  void checkHuntedSomething() throws IOException {
    if (isScript && channel.moduleCount() == 0) {
      throw complaint(NO_THREADED_PROGRAM);
    }
  }

  /** The next run starts the program again. */
  void stop() throws IOException {
    if (current != null) {
      current.close();
    }
    current = null;
  }

  void prepare(@Nullable Input input) throws IOException {
    Optional<String> complaint = environment.prepare(input, supervisor::mustStop);
    if (complaint.isPresent() && !supervisor.mustStopSoon()) {
      throw new BadInputException(complaint.get());
    }
  }

  private @Nullable ServerLink connect(Duration limit) throws IOException {
    ServerLink link = start(limit);
    if (link == null
        && mayBeWrapper
        && !hasConnected
        && !launch.isPrebuilt()
        && !supervisor.mustStopSoon()) {
      launch = launch.prebuilt(true);
      trialRuns++;
      prepare(null);
      link = start(limit);
    }
    String program = launch.command().getFirst();
    if (link == null) {
      if (supervisor.mustStopSoon()) {
        return null;
      }
      checks.checkLimits();
      checks.checkRoom();
      throw complaint(
          mayBeWrapper
              ? NO_THREADED_PROGRAM
              : PytestPlugin.serves(launch)
                  ? "ended before any test began. See that pytest passes.\n"
                      + environment.outputOfFailure().tail()
                  : "ended before its own code began. Check that it starts on its own.");
    }
    if (channel.version() != Probe.PROTOCOL_VERSION) {
      link.close();
      if (!replacesProbe) {
        // The loader takes a preloaded library for the one of the same name that was linked.
        replacesProbe = true;
        prepare(null);
        return connect(limit);
      }
      throw new BadInputException(
          program + " has the probe of another version of Deadheat. Link it again.");
    }
    hasConnected = true;
    mayBeWrapper &=
        channel.moduleCount() == 0
            || !Path.of(program).toRealPath().toString().equals(channel.modulePath(0));
    return link;
  }

  private BadInputException complaint(String cause) throws IOException {
    return new BadInputException(
        (launch.command().getFirst() + " " + cause + "\n" + environment.output().errorTail())
            .strip());
  }

  private @Nullable ServerLink start(Duration limit) throws IOException {
    Map<String, String> variables = new HashMap<>(Map.of("DEADHEAT_CHANNEL", shared.toString()));
    if (launch.isPrebuilt() || isScript || replacesProbe) {
      variables.put("LD_PRELOAD", shared.resolve(Program.PROBE).toString());
    }
    if (PytestPlugin.serves(launch)) {
      variables.put(PytestPlugin.LATE_START, "1");
    }
    channel.offer(!mayBeWrapper);
    Process process = environment.start(variables);
    long deadline = System.nanoTime() + Math.max(limit.toNanos(), SHORTEST_START.toNanos());
    ServerLink link =
        ServerLink.await(
            process, listener, () -> supervisor.mustStop() || System.nanoTime() > deadline);
    if (link == null) {
      Subprocess.kill(process);
    } else {
      orphans = new Orphans(process.toHandle(), channel.serverProcess(), shared);
    }
    return link;
  }

  @Override
  public void close() throws IOException {
    try (listener) {
      stop();
    }
  }
}
