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
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A program whose replay stops for gdb: the user's, or one that saves a core file. */
public final class DebuggedTarget implements Target {
  /**
   * What the user has asked for.
   *
   * @param step of the story; 0 for the start of the program; null for the failure
   * @param core the file to save; null to leave gdb to the user
   */
  public record Request(Gdb gdb, @Nullable Integer step, @Nullable Path core) {
    /** What has come of it. */
    public List<String> remarks(boolean hasStopped) {
      if (!hasStopped) {
        return List.of(
            "The run ended without coming to the stop, so "
                + (core == null ? "gdb was not started." : "no core file was saved."));
      }
      return core == null ? List.of() : List.of("Saved the core file " + core);
    }
  }

  private final ProcessTarget target;
  private final Request request;
  private final Symptom symptom;
  private final Path scratch;
  private final BooleanSupplier isStopped;
  private final Set<Site> storySites = new HashSet<>();
  private final StopRecord record;
  private Gdb.@Nullable Session session;
  private boolean hasStopped;

  public DebuggedTarget(
      ProcessTarget target,
      Request request,
      Replay replay,
      SiteMapping siteMapping,
      Path scratch,
      BooleanSupplier isStopped) {
    this.target = target;
    this.request = request;
    this.symptom = replay.symptom();
    this.scratch = scratch;
    this.isStopped = isStopped;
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

  /** What has come of the request. */
  public List<String> remarks() {
    return request.remarks(hasStopped);
  }

  @Override
  public Outcome run(Plan plan, RunOptions runOptions, TraceSink sink) {
    Set<Site> watched = new HashSet<>(plan.policy().watched());
    watched.addAll(storySites);
    Outcome outcome =
        target.run(
            new Plan(plan.policy().watching(watched), plan.chains(), plan.script()),
            runOptions,
            sink);
    if (session != null) {
      session.await(isStopped);
      endSession();
    }
    return outcome;
  }

  private boolean attend(StopRecord stops) {
    OptionalLong process = stops.stoppedProcess();
    if (!hasStopped && process.isPresent()) {
      hasStopped = true;
      handOver(
          process.getAsLong(), StopScript.of(stops.addresses(), symptom, request.core() == null));
      return true;
    }
    if (session != null && (!session.isOpen() || isStopped.getAsBoolean())) {
      endSession();
    }
    return session != null;
  }

  private void handOver(long process, List<String> commands) {
    Path core = request.core();
    if (core != null) {
      request.gdb().saveCore(process, commands, core, scratch);
      record.release();
      return;
    }
    if (target.modules().stream().anyMatch(LoadedModule::isPatched)) {
      System.err.println(
          "deadheat: patched code runs from a copy, so set no breakpoints in it. Use next-step or"
              + " watch, or replay with --native.");
    }
    session = request.gdb().attach(process, commands, scratch);
  }

  private void endSession() {
    closeSession();
    boolean wasAttached = record.hasBeenAttached();
    record.release();
    if (!wasAttached && !isStopped.getAsBoolean()) {
      throw new BadInputException("gdb did not attach to the program. " + Gdb.ATTACH_REMEDY);
    }
  }

  private void closeSession() {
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

  /** The program's own target stays open. */
  @Override
  public void close() {
    closeSession();
  }
}
