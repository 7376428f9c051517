package dev.deadheat.target.process;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.Failure;
import dev.deadheat.model.Input;
import dev.deadheat.model.Launch;
import dev.deadheat.model.LoadedModule;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Recording;
import dev.deadheat.model.RewritingFault;
import dev.deadheat.model.Shortage;
import dev.deadheat.model.Signals;
import dev.deadheat.model.TraceSink;
import dev.deadheat.model.World;
import dev.deadheat.target.Target;
import dev.deadheat.trace.Contexts;
import dev.deadheat.trace.EventDecoder;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a program with the probe in it, linked or preloaded. One fork server serves all runs, and
 * their children are followed. Where they cannot be, a wrapper's first threaded program has the
 * server, and since the wrapper may prepare files it is started afresh for each run.
 */
public final class ProcessTarget implements Target {
  private static final List<String> LIMITS =
      List.of(
          "the program has more than 4,096 threads at once, or 16 million in all, which is"
              + " Deadheat's limit. Run it with fewer.",
          "the program loads more than 1,024 libraries, which is Deadheat's limit. Load fewer.",
          "the heap guard cannot reserve its address space. Lift the limit (ulimit -v unlimited),"
              + " and see that vm.overcommit_memory is not 2.",
          "the rewritten code cannot be mapped near its module. Patch fewer modules with --module,"
              + " and see that the cache folder is not mounted noexec.");
  private static final String NO_THREADED_PROGRAM =
      "started no dynamically linked program that uses threads. Name such a program.";
  private static final Duration SHORTEST_START = Duration.ofSeconds(30);

  private final BooleanSupplier isStopped;
  private final World world;
  private final Contexts contexts;
  private final Deaths deaths;
  private final Scratch shared;
  private final Starter starter;
  private final Channel channel;
  private final PlanWriter planWriter;
  private final Patcher patcher;
  private final ServerSocketChannel listener;
  private final @Nullable InputFile inputFile;
  private final @Nullable FeedbackFile feedback;
  private final @Nullable Client client;
  private final @Nullable ProcessRecord processes;
  private final boolean isScript;
  private Launch launch;
  private boolean mayBeWrapper;
  private boolean hasConnected;
  private int trialRuns;
  private long serverProcess;
  private OptionalLong lastOutput = OptionalLong.empty();
  private @Nullable ServerLink server;
  private @Nullable StopRecord stops;

  /** The program's output is copied to the two streams. A run is abandoned once it is stopped. */
  public ProcessTarget(
      Launch launch,
      World world,
      OutputStream echoOut,
      OutputStream echoErr,
      BooleanSupplier isStopped) {
    this(launch, world, echoOut, echoErr, isStopped, new Contexts(), new Deaths());
  }

  private ProcessTarget(
      Launch launch,
      World world,
      OutputStream echoOut,
      OutputStream echoErr,
      BooleanSupplier isStopped,
      Contexts contexts,
      Deaths deaths) {
    this.world = world;
    this.contexts = contexts;
    this.deaths = deaths;
    Program.Kind kind = Program.kindOf(launch.command(), launch.directory());
    if (kind == Program.Kind.PREBUILT && launch.isFuzzed()) {
      Program.checkTakesInput(launch);
    }
    boolean isWrapper = kind == Program.Kind.WRAPPER;
    // A server's forks are its successors, and a fuzzer needs hooks from the program's start.
    boolean followsChildren =
        world.followsChildren() && launch.client() == null && !(isWrapper && launch.isFuzzed());
    isScript =
        followsChildren && (isWrapper || (!launch.isFuzzed() && Program.isInterpreter(launch)));
    this.launch = kind == Program.Kind.PREBUILT && !isScript ? launch.prebuilt() : launch;
    this.isStopped = isStopped;
    mayBeWrapper = isWrapper && !isScript;
    try {
      starter = new Starter(echoOut, echoErr);
      shared = Scratch.inMemory();
      channel = new Channel(shared.path().resolve("channel"));
      planWriter = new PlanWriter(channel, world);
      patcher = new Patcher(channel, shared.path(), starter.scratch(), launch, world);
      processes =
          followsChildren
              ? new ProcessRecord(
                  shared.path().resolve("processes"),
                  isScript,
                  this.launch.isPrebuilt(),
                  patcher.waitsForRequests())
              : null;
      inputFile = launch.isFuzzed() ? new InputFile(starter.scratch(), launch) : null;
      feedback = launch.isFuzzed() ? new FeedbackFile(shared.path().resolve("feedback")) : null;
      client =
          launch.client() == null
              ? null
              : new Client(launch, shared.path(), starter, echoOut, echoErr);
      listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
      listener.bind(UnixDomainSocketAddress.of(shared.path().resolve("socket")));
      // LD_PRELOAD cannot name a path with a space or a colon in it.
      Files.createSymbolicLink(
          shared.path().resolve(Program.PROBE),
          Path.of(System.getProperty("deadheat.home", ""), "target/probe", Program.PROBE)
              .toAbsolutePath());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Another target for the same program, which may run beside this one. */
  public ProcessTarget twin() {
    OutputStream nowhere = OutputStream.nullOutputStream();
    return new ProcessTarget(launch, world, nowhere, nowhere, isStopped, contexts, deaths);
  }

  /** Makes the first run stop for a debugger. */
  public StopRecord stopping(StopRecord.Attendant attendant) throws IOException {
    stops = new StopRecord(shared.path().resolve("debugger"), channel, attendant);
    return stops;
  }

  /** As it has turned out: only a run shows whether a script starts a prebuilt program. */
  public Launch launch() {
    return launch;
  }

  @Override
  public Outcome run(Plan plan, Conditions conditions, TraceSink sink) {
    return client == null
        ? runOnce(plan, conditions, sink)
        : client.run(this::runOnce, plan, conditions, sink);
  }

  private Outcome runOnce(Plan plan, Conditions conditions, TraceSink sink) {
    Deaths.Run dead = deaths.begin(plan);
    return dead.judge(
        execute(plan, conditions, sink, dead),
        spared -> {
          trialRuns++;
          return execute(plan, conditions.withRecording(Recording.NOTHING), TraceSink.NONE, spared);
        });
  }

  private Outcome execute(Plan plan, Conditions conditions, TraceSink sink, Deaths.Run dead) {
    try {
      prepare(conditions.input());
      channel.clearForRun();
      EventDecoder decoder = new EventDecoder(contexts, channel::decode, sink);
      ServerLink link = server != null ? server : connect(conditions.timeLimit());
      server = link;
      if (link == null) {
        return outcome(decoder, 0, true, Duration.ZERO);
      }
      planWriter.write(plan, conditions);
      channel.seal();
      if (stops != null) {
        stops.writeSites();
      }
      patcher.decideNewModules(launch.isPrebuilt());
      long start = System.nanoTime();
      boolean wasAbandoned = follow(link, decoder, dead, conditions.timeLimit());
      Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
      if (mayBeWrapper) {
        server = null;
        link.finish(wasAbandoned ? Duration.ZERO : conditions.timeLimit());
      }
      if (feedback != null) {
        feedback.drain(sink.feedback());
      }
      if (isScript && !wasAbandoned && channel.moduleCount() == 0) {
        throw complaint(NO_THREADED_PROGRAM);
      }
      return outcome(decoder, (int) channel.count(Channel.Count.STATUS), wasAbandoned, elapsed);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InternalError e) {
      // This is how the JVM tells of a page of a mapped file for which there is no room.
      checkRoom();
      throw e;
    }
  }

  @Override
  public Outcome runUntouched(Duration limit) {
    try {
      if (client != null) {
        // A fork server keeps its patches.
        closeServer();
        Outcome outcome = client.runUnpatched(this::runOnce, limit);
        closeServer();
        return outcome;
      }
      prepare(null);
      return starter.runUntouched(asStarted(), limit, isStopped);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void closeServer() throws IOException {
    if (server != null) {
      server.close();
    }
    server = null;
  }

  /** A fuzzed program that is given no input gets the last one again. */
  private void prepare(@Nullable Input input) throws IOException {
    Optional<String> complaint = starter.prepare(launch);
    if (complaint.isPresent() && !isStoppedSoon()) {
      throw new BadInputException(complaint.get());
    }
    if (inputFile != null) {
      inputFile.write(input);
    }
  }

  private Launch asStarted() {
    return inputFile == null ? launch : inputFile.placedIn(launch);
  }

  /** Null if Deadheat was stopped meanwhile. */
  private @Nullable ServerLink connect(Duration limit) throws IOException {
    ServerLink link = start(limit);
    if (link == null && mayBeWrapper && !hasConnected && !launch.isPrebuilt() && !isStoppedSoon()) {
      launch = launch.prebuilt();
      trialRuns++;
      prepare(null);
      link = start(limit);
    }
    String program = launch.command().getFirst();
    if (link == null) {
      if (isStoppedSoon()) {
        return null;
      }
      checkLimits();
      checkRoom();
      throw complaint(
          mayBeWrapper
              ? NO_THREADED_PROGRAM
              : "ended before its own code began. Check that it starts on its own.");
    }
    if (channel.version() != Channel.PROTOCOL_VERSION) {
      link.close();
      throw new BadInputException(
          program + " has the probe of another version of Deadheat. Link it again.");
    }
    hasConnected = true;
    serverProcess = channel.serverProcess();
    mayBeWrapper &=
        channel.moduleCount() == 0
            || !Path.of(program).toRealPath().toString().equals(channel.modulePath(0));
    return link;
  }

  private BadInputException complaint(String cause) throws IOException {
    return new BadInputException(
        (launch.command().getFirst() + " " + cause + "\n" + starter.output().errorTail()).strip());
  }

  private @Nullable ServerLink start(Duration limit) throws IOException {
    Map<String, String> variables =
        new HashMap<>(Map.of("DEADHEAT_CHANNEL", shared.path().toString()));
    if (launch.isPrebuilt() || isScript) {
      variables.put("LD_PRELOAD", shared.path().resolve(Program.PROBE).toString());
    }
    channel.offer(!mayBeWrapper);
    Process process = starter.start(asStarted(), variables);
    long deadline = System.nanoTime() + Math.max(limit.toNanos(), SHORTEST_START.toNanos());
    ServerLink link =
        ServerLink.await(
            process, listener, () -> isStopped.getAsBoolean() || System.nanoTime() > deadline);
    if (link == null) {
      ServerLink.end(process, Duration.ZERO);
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
  private boolean follow(ServerLink link, EventDecoder decoder, Deaths.Run dead, Duration limit)
      throws IOException {
    link.send(ServerLink.RUN);
    long start = System.nanoTime();
    long deadline = start + limit.toNanos();
    boolean isEnding = false;
    boolean wasAbandoned = false;
    for (int message = link.receive(); message != ServerLink.ENDED; message = link.receive()) {
      if (message != ServerLink.DRAIN) {
        // A run that has changed its user no longer dies with the server.
        Strays.end(
            serverProcess,
            Stream.concat(
                channel.runningProcess().stream(),
                processes == null ? Stream.empty() : processes.all()),
            shared.path());
        checkIntact();
        checkRoom();
        checkLimits();
        throw new BadInputException(
            "the process that watches each run was killed. See that nothing sends it"
                + " SIGKILL, and that memory and processes do not run out.");
      }
      boolean isChildDying = processes != null && processes.isChildDying();
      checkIntact();
      channel.drain(decoder);
      if (isChildDying) {
        decideFate(decoder, dead, Duration.ofNanos(System.nanoTime() - start));
      }
      starter.catchUp();
      if (client != null) {
        client.catchUp();
      }
      long now = System.nanoTime();
      // The run waits while a library that it has opened is rewritten.
      deadline += patcher.decideNewModules(launch.isPrebuilt()) ? System.nanoTime() - now : 0;
      if (stops != null && stops.attend()) {
        deadline = System.nanoTime() + limit.toNanos();
      }
      if (!isEnding && (isStopped.getAsBoolean() || System.nanoTime() > deadline)) {
        isEnding = true;
        wasAbandoned = isStopped.getAsBoolean();
        link.send(ServerLink.TIME_UP);
      }
    }
    channel.drain(decoder);
    return wasAbandoned;
  }

  private void decideFate(EventDecoder decoder, Deaths.Run dead, Duration elapsed)
      throws IOException {
    ProcessRecord record = requireNonNull(processes);
    ProcessRecord.Fate fate =
        decoder.failure() == null
            ? ProcessRecord.Fate.DIES
            : dead.fateOf(outcome(decoder, Signals.KILL, false, elapsed), record.switchesPlayed());
    if (fate != ProcessRecord.Fate.ENDS_RUN) {
      decoder.forgetFailure();
    }
    record.decide(fate);
  }

  /** A program that cannot write fails through no fault of its own. Its output is a file, too. */
  private void checkRoom() {
    if (Scratch.hasLessRoom(shared.path(), 1)) {
      throw Shortage.SHARED_MEMORY.refusal();
    }
    if (Scratch.hasLessRoom(starter.scratch(), 1) || Scratch.hasLessRoom(launch.directory(), 1)) {
      throw Shortage.DISK.refusal();
    }
  }

  private void checkIntact() {
    if (channel.isDamaged()) {
      throw new BadInputException(
          "the program wrote over the memory that it shares with Deadheat, so that run shows"
              + " nothing. Look for a wild pointer, for instance with -fsanitize=address.");
    }
  }

  private void checkLimits() {
    long limit = channel.count(Channel.Count.LIMIT);
    if (limit == LIMITS.size() + 1) {
      throw new RewritingFault("the program jumped to old code that has no copy");
    }
    if (limit > 0 && limit <= LIMITS.size()) {
      throw new BadInputException(LIMITS.get((int) limit - 1));
    }
  }

  private Outcome outcome(
      EventDecoder decoder, int waitStatus, boolean wasAbandoned, Duration elapsed)
      throws IOException {
    if (!wasAbandoned) {
      checkIntact();
    }
    checkLimits();
    int signal = waitStatus & 0x7F;
    if (signal == Signals.FILE_TOO_LARGE) {
      throw Shortage.FILE_SIZE.refusal();
    }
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
            channel.count(Channel.Count.CALLS),
            Duration.ofNanos(channel.count(Channel.Count.STALLED)),
            channel.count(Channel.Count.BROKEN_HOLDS),
            channel.count(Channel.Count.DIVERGED_AT),
            Math.clamp(channel.count(Channel.Count.USEFUL_SWITCHES), 0, decoder.switches().size()),
            channel.count(Channel.Count.SAMPLED) != 0,
            elapsed);
    int status = signal == 0 ? starter.judged(launch, (waitStatus >> 8) & 0xFF) : signal;
    Outcome.Output output = status == 0 ? starter.output() : starter.outputOfFailure();
    if (waitStatus != 0 || !output.digest().equals(lastOutput)) {
      checkRoom();
    }
    lastOutput = output.digest();
    return new Outcome(
        ending,
        status,
        failure,
        List.copyOf(decoder.meetings()),
        List.copyOf(decoder.switches()),
        tally,
        output);
  }

  @Override
  public int trialRuns() {
    return trialRuns + (client == null ? 0 : client.confirmations());
  }

  @Override
  public List<LoadedModule> modules() {
    List<LoadedModule> modules = patcher.modules();
    if (isScript) {
      // The script's interpreter and its tools are not what the user takes for the program.
      modules.stream()
          .filter(module -> module.isInstrumented() && !module.fileName().contains(".so"))
          .findFirst()
          .ifPresent(
              program -> Collections.rotate(modules.subList(0, modules.indexOf(program) + 1), 1));
    }
    return modules;
  }

  @Override
  public List<String> blindSpots() {
    List<String> notes = new ArrayList<>(client == null ? List.of() : client.notes());
    if (channel.hasOtherAllocator()) {
      notes.add(
          "The program has an allocator of its own. The heap guard is off for the blocks that it"
              + " serves, such as those of operator new.");
    }
    if (channel.makesCode()) {
      notes.add("The program generates code as it runs. That code's accesses were not seen.");
    }
    for (String name : launch.modules()) {
      if (modules().stream()
          .noneMatch(
              module -> module.isInstrumented() && LoadedModule.isNamed(module.path(), name))) {
        notes.add(
            "--module " + name + " names nothing that the program loaded and that can be patched.");
      }
    }
    return notes;
  }

  @Override
  public void close() {
    try (starter;
        shared;
        inputFile;
        client;
        listener) {
      closeServer();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
