package dev.deadheat.runner.process;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.TsanDefaults;
import dev.deadheat.model.launch.BuildTools;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.Signals;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.os.Scratch;
import dev.deadheat.runner.Target;
import dev.deadheat.runner.protocol.Channel;
import dev.deadheat.runner.protocol.Contexts;
import dev.deadheat.runner.protocol.EventDecoder;
import dev.deadheat.runner.protocol.FeedbackFile;
import dev.deadheat.runner.protocol.PlanWriter;
import dev.deadheat.runner.protocol.ProcessRecord;
import dev.deadheat.runner.protocol.StopRecord;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a program with the probe in it, linked or preloaded. One fork server serves all runs, and
 * their children are followed.
 */
public final class ProcessTarget implements Target {

  private final Supervisor supervisor;
  private final VirtualEnvironment virtualEnvironment;
  private final Contexts contexts;
  private final ChildDeaths deaths;
  private final Scratch shared;
  private final RunEnvironment environment;
  private final Channel channel;
  private final PlanWriter planWriter;
  private final Patcher patcher;
  private final ModuleSurvey.Results surveyResults;
  private final ModuleSurvey survey;
  private final RunChecks checks;
  private final ForkServer server;
  private final OutcomeReader outcomes;
  private final @Nullable FeedbackFile feedback;
  private final @Nullable Client client;
  private final @Nullable ProcessRecord processes;
  private final boolean isScript;
  private int trialRuns;
  private boolean followsOrders;
  private @Nullable StopRecord stops;

  /** The program's output is copied to the two streams. A run is abandoned once it is stopped. */
  public ProcessTarget(
      Launch launch,
      VirtualEnvironment virtualEnvironment,
      OutputStream echoOut,
      OutputStream echoErr,
      Supervisor supervisor) {
    this(
        launch,
        virtualEnvironment,
        echoOut,
        echoErr,
        supervisor,
        new Contexts(),
        new ChildDeaths(),
        new ModuleSurvey.Results());
  }

  private ProcessTarget(
      Launch launch,
      VirtualEnvironment virtualEnvironment,
      OutputStream echoOut,
      OutputStream echoErr,
      Supervisor supervisor,
      Contexts contexts,
      ChildDeaths deaths,
      ModuleSurvey.Results surveyResults) {
    this.surveyResults = surveyResults;
    this.virtualEnvironment = virtualEnvironment;
    this.contexts = contexts;
    this.deaths = deaths;
    Program.Kind kind = Program.kindOf(launch);
    if (kind == Program.Kind.PREBUILT && launch.isFuzzed()) {
      Program.checkTakesInput(launch);
    }
    boolean isWrapper = kind == Program.Kind.WRAPPER;
    // A server's forks take over from it as daemons, and a fuzzer needs hooks from the program's
    // start.
    boolean followsChildren = launch.client() == null && !(isWrapper && launch.isFuzzed());
    isScript =
        followsChildren && (isWrapper || (!launch.isFuzzed() && Program.isInterpreter(launch)));
    Launch asRun = kind == Program.Kind.PREBUILT && !isScript ? launch.prebuilt(true) : launch;
    this.supervisor = supervisor;

    try {
      environment = new RunEnvironment(launch, echoOut, echoErr);
      shared = Scratch.inMemory();
      channel = new Channel(shared.path().resolve("channel"));
      planWriter = new PlanWriter(channel, virtualEnvironment);
      patcher = new Patcher(channel, shared.path(), environment.scratch(), launch, supervisor);
      survey = new ModuleSurvey(channel, supervisor, surveyResults);
      processes =
          followsChildren
              ? new ProcessRecord(
                  shared.path().resolve("processes"),
                  isScript,
                  asRun.isPrebuilt(),
                  patcher.waitsForRequests())
              : null;
      if (processes != null) {
        processes.listTools(
            BuildTools.testRunners(launch.modules()), BuildTools.compilers(launch.modules()));
      }
      feedback = launch.isFuzzed() ? new FeedbackFile(shared.path().resolve("feedback")) : null;
      client =
          launch.client() == null ? null : new Client(shared.path(), environment, echoOut, echoErr);
      checks = new RunChecks(channel, shared.path(), environment.scratch(), launch.directory());
      server =
          new ForkServer(asRun, isScript, isWrapper && !isScript, environment, checks, supervisor);
      outcomes = new OutcomeReader(environment, checks);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Another target for the same program, which may run beside this one. */
  public ProcessTarget twin() {
    OutputStream nowhere = OutputStream.nullOutputStream();
    return new ProcessTarget(
        launch(),
        virtualEnvironment,
        nowhere,
        nowhere,
        supervisor,
        contexts,
        deaths,
        surveyResults);
  }

  /** Makes the first run stop for a debugger. */
  public StopRecord stopping(BooleanSupplier attendant) throws IOException {
    stops = new StopRecord(shared.path().resolve("debugger"), channel, attendant);
    return stops;
  }

  /** As it has turned out: only a run shows whether a script starts a prebuilt program. */
  public Launch launch() {
    return server.launch();
  }

  @Override
  public Outcome run(Plan plan, RunOptions runOptions, TraceSink sink) {
    return client == null
        ? runOnce(plan, runOptions, sink)
        : client.run(this::runOnce, plan, runOptions, sink);
  }

  private Outcome runOnce(Plan plan, RunOptions runOptions, TraceSink sink) {
    ChildDeaths.Run dead = deaths.begin(plan);
    return dead.judge(
        execute(plan, runOptions, sink, dead),
        spared -> {
          trialRuns++;
          return execute(plan, runOptions.withRecording(Recording.NOTHING), TraceSink.NONE, spared);
        });
  }

  private Outcome execute(Plan plan, RunOptions runOptions, TraceSink sink, ChildDeaths.Run dead) {
    try {
      server.prepare(runOptions.input());
      channel.clearForRun();
      EventDecoder decoder = new EventDecoder(contexts, channel::decode, sink);
      ServerLink link = server.link(runOptions.timeLimit());
      if (link == null) {
        return outcomes.read(decoder, 0, true, Duration.ZERO);
      }
      planWriter.write(plan, runOptions);
      channel.seal();
      if (stops != null) {
        stops.writeSites();
      }
      followsOrders = plan.followsOrders();
      prepareNewModules();
      long start = System.nanoTime();
      boolean wasAbandoned =
          supervisor.mustStop() || follow(link, decoder, dead, runOptions.timeLimit());
      Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
      server.finishRun(wasAbandoned ? Duration.ZERO : runOptions.timeLimit());
      if (feedback != null) {
        feedback.drain(sink.feedback());
      }
      if (!wasAbandoned) {
        server.checkHuntedSomething();
      }
      return outcomes.read(decoder, (int) channel.count(Probe.Tally.STATUS), wasAbandoned, elapsed);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InternalError e) {
      // This is how the JVM tells of a page of a mapped file for which there is no room.
      checks.checkRoom();
      throw e;
    }
  }

  @Override
  public Outcome runUntouched(Duration limit) {
    try {
      if (client != null) {
        // A fork server keeps its patches.
        server.stop();
        Outcome outcome = client.runUnpatched(this::runOnce, limit);
        server.stop();
        return outcome;
      }
      server.prepare(null);
      return environment.runUntouched(limit, supervisor::mustStop);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns whether the run was abandoned. */
  private boolean follow(
      ServerLink link, EventDecoder decoder, ChildDeaths.Run dead, Duration limit)
      throws IOException {
    link.send(Probe.MESSAGE_RUN);
    long start = System.nanoTime();
    long deadline = start + limit.toNanos();
    boolean isEnding = false;
    boolean wasAbandoned = false;
    for (int message = link.receive(); message != Probe.MESSAGE_ENDED; message = link.receive()) {
      if (message != Probe.MESSAGE_DRAIN) {
        // A run that has changed its user no longer dies with the server.
        server.endOrphans();
        checks.checkIntact();
        checks.checkRoom();
        checks.checkLimits();
        throw new BadInputException(
            "the process that watches each run was killed. See that nothing sends it"
                + " SIGKILL, and that memory and processes do not run out.");
      }
      boolean isChildDying = processes != null && processes.isChildDying();
      checks.checkIntact();
      channel.drain(decoder);
      if (isChildDying) {
        decideFate(decoder, dead, Duration.ofNanos(System.nanoTime() - start));
      }
      environment.catchUp();
      if (client != null) {
        client.catchUp();
      }
      long now = System.nanoTime();
      // The run waits while a library that it has opened is read or rewritten.
      deadline += prepareNewModules() ? System.nanoTime() - now : 0;
      if (stops != null && stops.attend()) {
        deadline = System.nanoTime() + limit.toNanos();
      }
      if (!isEnding && (supervisor.mustStop() || System.nanoTime() > deadline)) {
        isEnding = true;
        wasAbandoned = supervisor.mustStop();
        link.send(Probe.MESSAGE_TIME_UP);
      }
    }
    channel.drain(decoder);
    // Its rewriting may have been cut short.
    return wasAbandoned || supervisor.mustStop();
  }

  /** Returns whether there were any. */
  private boolean prepareNewModules() throws IOException {
    boolean hasDecided = patcher.decideNewModules(launch().isPrebuilt());
    return (followsOrders && survey.catchUp()) || hasDecided;
  }

  private void decideFate(EventDecoder decoder, ChildDeaths.Run dead, Duration elapsed)
      throws IOException {
    ProcessRecord record = requireNonNull(processes);
    ProcessRecord.Fate fate =
        decoder.failure() == null
            ? ProcessRecord.Fate.DIES
            : dead.fateOf(
                outcomes.read(decoder, Signals.KILL, false, elapsed), record.switchesPlayed());
    if (fate != ProcessRecord.Fate.ENDS_RUN) {
      decoder.forgetFailure();
    }
    record.decide(fate);
  }

  @Override
  public int trialRuns() {
    return trialRuns + server.trialRuns() + (client == null ? 0 : client.confirmations());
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
  public List<TsanDefaults> tsanDefaults() {
    return channel.tsanDefaults();
  }

  @Override
  public List<String> blindSpots() {
    List<String> notes = new ArrayList<>(client == null ? List.of() : client.notes());
    channel.blindSpots().forEach(spot -> notes.add(spot.note));
    for (String name : launch().modules()) {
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
    try (environment;
        shared;
        client) {
      server.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
