package dev.deadheat.runner.gdb;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SiteMapping;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.Target;
import dev.deadheat.runner.process.ProcessTarget;
import dev.deadheat.runner.protocol.StopRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A program whose replay stops for gdb: the user's, or one that saves a core file. */
public final class DebuggedTarget implements Target {
  private final ProcessTarget target;
  private final DebugRequest request;
  private final Symptom symptom;

  private final Set<Site> storySites = new HashSet<>();
  private final StopRecord record;
  private Gdb.@Nullable Session session;

  public DebuggedTarget(
      ProcessTarget target, DebugRequest request, Replay replay, SiteMapping siteMapping) {
    this.target = target;
    this.request = request;
    this.symptom = replay.symptom();

    List<StopRecord.StoryPoint> story = new ArrayList<>();
    replay
        .scheduleAnchors()
        .steps()
        .forEach(
            (point, step) -> {
              for (Site site : siteMapping.of(point.site())) {
                storySites.add(site);
                Point here = new Point(site, List.of(), point.thread(), point.nth(), Set.of());
                story.add(new StopRecord.StoryPoint(here, step));
              }
            });
    try {
      record = target.stopping(this::attend);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    record.ask(
        Objects.requireNonNullElse(request.step(), Probe.STOP_AT_END),
        story,
        symptom.effect(),
        symptom.detail(),
        siteMapping.ofAll(symptom.sites()));
  }

  @Override
  public Outcome run(Plan plan, RunOptions runOptions, TraceSink sink) {
    Set<Site> watched = new HashSet<>(plan.policy().watched());
    watched.addAll(storySites);
    Outcome outcome =
        target.run(
            new Plan(plan.policy().watching(watched), plan.chains(), plan.switches()),
            runOptions,
            sink);
    if (session != null) {
      session.await(request.isStopped);
      endSession();
    }
    return outcome;
  }

  private boolean attend() {
    OptionalLong process = record.stoppedProcess();
    if (!request.hasStopped() && process.isPresent()) {
      handOver(process.getAsLong());
      return true;
    }
    if (session != null && (!session.isOpen() || request.isStopped.getAsBoolean())) {
      endSession();
    }
    return session != null;
  }

  private void handOver(long process) {
    if (request.isInteractive() && target.modules().stream().anyMatch(LoadedModule::isPatched)) {
      System.err.println(
          "deadheat: patched code runs from a copy, so set no breakpoints in it. Use next-step or"
              + " watch, or replay with --native.");
    }
    List<String> commands = new ArrayList<>(List.of("attach " + process));
    commands.addAll(StopScript.of(record.addresses(), symptom, request.isInteractive()));
    session = request.begin(commands);
    if (session == null) {
      record.release();
    }
  }

  private void endSession() {
    close();
    boolean wasAttached = record.hasBeenAttached();
    record.release();
    if (!wasAttached && !request.isStopped.getAsBoolean()) {
      throw new BadInputException("gdb did not attach to the program. " + Gdb.ATTACH_REMEDY);
    }
  }

  /** The program's own target stays open. */
  @Override
  public void close() {
    if (session != null) {
      session.close();
    }
    session = null;
  }

  @Override
  public Outcome runUntouched(Duration limit) {
    return target.runUntouched(limit);
  }

  @Override
  public int trialRuns() {
    return target.trialRuns();
  }

  @Override
  public List<LoadedModule> modules() {
    return target.modules();
  }

  @Override
  public List<String> blindSpots() {
    return target.blindSpots();
  }
}
