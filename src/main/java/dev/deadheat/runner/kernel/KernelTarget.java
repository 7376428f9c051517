package dev.deadheat.runner.kernel;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.binary.locks.KernelLocks;
import dev.deadheat.model.Durations;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.probe.Plugin.GuestTally;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.Target;
import dev.deadheat.runner.gdb.DebugRequest;
import dev.deadheat.runner.process.Capture;
import dev.deadheat.runner.protocol.Contexts;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A kernel in a throw-away guest, driven by a workload. Tasks take turns, while interrupts run
 * beside them. So a plan's points and its policy's seed decide a run, and no switches are saved.
 */
public final class KernelTarget implements Target {
  private static final Duration LEAST_HOLD_LIMIT = Duration.ofSeconds(1);
  private static final int DELAYS_A_RUN = 6;
  private static final int CANNOT_START = 127;

  /** What the targets of one hunt share. */
  private record Shared(
      Snapshot snapshot,
      KernelLayout layout,
      TracedCode code,
      Collection<Hooks.Hook> hooks,
      Contexts contexts,
      OwnCalls ownCalls,
      BooleanSupplier isStopped) {}

  private final Shared shared;
  private final boolean isTwin;
  private final KernelFailures failures;
  private final Path folder;
  private final Optional<ScratchDisk> disk;
  private final PluginChannel channel;
  private final Capture out;
  private final Capture err;
  private final GuestReuse reuse = new GuestReuse();
  private final EndlessWorkload endless = new EndlessWorkload();
  private @Nullable LiveGuest guest;
  private @Nullable GuestDebugger debugger;
  private Duration shortestRun = LEAST_HOLD_LIMIT.multipliedBy(3);
  private @Nullable Duration usualRun;
  private byte[] input = {};
  private int trialRuns;
  private boolean hasSlabLayout = true;
  private long watchedSteps;
  private boolean hasTraced;

  private KernelTarget(Shared shared, boolean isTwin, OutputStream echoOut, OutputStream echoErr)
      throws IOException {
    this.shared = shared;
    this.isTwin = isTwin;
    Snapshot snapshot = shared.snapshot();
    failures = new KernelFailures(snapshot.addresses(), shared.contexts());
    folder = snapshot.newFolder();
    disk = snapshot.contents().createDisk(folder);
    channel = new PluginChannel(folder.resolve("channel"), snapshot.addresses());
    channel.describe(
        shared.layout(), shared.code(), shared.hooks(), snapshot.contents().hasNoHint());
    out = new Capture(folder.resolve("stdout"), echoOut);
    err = new Capture(folder.resolve("stderr"), echoErr);
  }

  /**
   * Boots the launch's guest.
   *
   * @throws BadInputException if it cannot
   */
  public static KernelTarget boot(
      Launch launch, OutputStream echoOut, OutputStream echoErr, BooleanSupplier isStopped) {
    Qemu.program();
    GuestContents contents = GuestContents.of(launch, requireNonNull(launch.guest()));
    KernelImage kernel = contents.kernel();
    KernelLayout layout = KernelLayout.of(kernel);
    CompletableFuture<Collection<Hooks.Hook>> hooks =
        CompletableFuture.supplyAsync(() -> Hooks.of(kernel, KernelLocks.of(kernel)));
    try {
      Snapshot snapshot = Snapshot.boot(contents, isStopped);
      try {
        TracedCode code = new TracedCode(contents, snapshot.addresses());
        Shared shared =
            new Shared(
                snapshot,
                layout,
                code,
                hooks.join(),
                new Contexts(),
                new OwnCalls(kernel),
                isStopped);
        return new KernelTarget(shared, false, echoOut, echoErr);
      } catch (RuntimeException | IOException e) {
        snapshot.close();
        throw e;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A target for another job, from the same snapshot. It must be closed before this one. */
  public Target twin() {
    OutputStream nowhere = OutputStream.nullOutputStream();
    try {
      return new KernelTarget(shared, true, nowhere, nowhere);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The next run stops for gdb. */
  public void debug(DebugRequest request, Replay replay) {
    GuestContents contents = shared.snapshot().contents();
    debugger = new GuestDebugger(request, replay, contents, shared.snapshot().addresses(), folder);
  }

  @Override
  public Outcome run(Plan plan, RunOptions runOptions, TraceSink sink) {
    Input given = runOptions.input();
    input = given == null ? input : given.bytes();
    if (reuse.needsFreshGuest(plan) && guest != null && !guest.isFresh()) {
      dropGuest();
    }
    if (runOptions.recording().mode() != Recording.Mode.DISTINCT
        || guest != null
        || reuse.hasCompared()
        || given != null) {
      return runPlan(plan, runOptions, sink);
    }
    Set<Site> ofFresh = new HashSet<>();
    Set<Site> ofUsed = new HashSet<>();
    Outcome outcome =
        runPlan(plan, runOptions, new StepWatch(sink, step -> ofFresh.add(step.site())));
    if (guest != null) {
      trialRuns++;
      runPlan(plan, runOptions, step -> ofUsed.add(step.site()));
      reuse.compare(ofFresh, ofUsed);
    }
    return outcome;
  }

  private Outcome runPlan(Plan plan, RunOptions runOptions, TraceSink sink) {
    boolean isRandom = plan.policy().kind().isRandom();
    // It is rounded, so that a plan means the same from run to run.
    long delayGap = isRandom ? Long.highestOneBit(Math.max(2, watchedSteps / DELAYS_A_RUN)) : 0;
    PluginChannel.Stop stop = debugger == null ? PluginChannel.Stop.NOWHERE : debugger.stop();
    // Sleeps are real here, so a hold need outwait only those of a usual run.
    Duration patience =
        usualRun == null
            ? runOptions.patience()
            : Durations.min(runOptions.patience(), usualRun.multipliedBy(2));
    channel.write(
        plan,
        runOptions.withPatience(patience),
        delayGap,
        LEAST_HOLD_LIMIT.plus(shortestRun),
        stop);
    Outcome outcome = run(true, runOptions.timeLimit(), sink);
    if (runOptions.recording().extras().contains(Recording.Extra.BRANCHES)) {
      channel.drainBranches(sink.feedback());
    }
    if (outcome.ending() == Outcome.Ending.EXITED && !plan.policy().watched().isEmpty()) {
      watchedSteps = outcome.tally().switchPoints();
    }
    return outcome;
  }

  @Override
  public Outcome runUntouched(Duration limit) {
    channel.clear();
    return run(false, limit, TraceSink.NONE);
  }

  private Outcome run(boolean hasPlugin, Duration limit, TraceSink sink) {
    RunReading reading =
        new RunReading(shared.contexts(), shared.snapshot().addresses(), failures, channel, sink);
    boolean isReusable = false;
    try {
      LiveGuest live = prepare(hasPlugin);
      boolean wasFresh = live.isFresh();
      endless.beginRun();
      LiveGuest.End end = live.run(limit, input, () -> catchUp(live.qemu, reading));
      Outcome outcome = reading.outcome(live, end, out, err);
      learn(live, outcome);
      isReusable =
          outcome.ending() == Outcome.Ending.EXITED
              && (shared.snapshot().contents().launch().isFuzzed()
                  || reuse.allows(wasFresh, outcome));
      return outcome;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      if (!isReusable) {
        dropGuest();
      }
    }
  }

  private LiveGuest prepare(boolean hasPlugin) throws IOException {
    if (guest != null && guest.hasPlugin != hasPlugin) {
      dropGuest();
    }
    out.clear();
    err.clear();
    if (disk.isPresent()) {
      disk.get().reset();
    }
    if (guest == null) {
      Qemu qemu =
          shared.snapshot().restore(folder, disk, hasPlugin ? channel.options() : List.of());
      guest = new LiveGuest(qemu, channel, hasPlugin, shared.isStopped());
    }
    return guest;
  }

  private boolean catchUp(Qemu qemu, RunReading reading) throws IOException {
    out.catchUp();
    err.catchUp();
    if (endless.mustEndAt(channel.count(GuestTally.REPEATED_CALLS))) {
      qemu.cutRunShort();
    }
    if (debugger != null) {
      debugger.attend(qemu, channel);
    }
    return reading.catchUp();
  }

  private void learn(LiveGuest live, Outcome outcome) throws IOException {
    hasTraced |= outcome.tally().steps() > 0;
    if (outcome.ending() != Outcome.Ending.EXITED) {
      return;
    }
    if (outcome.status() == CANNOT_START && !hasTraced) {
      throw live.qemu.refusal(
          "the workload cannot start in the guest, which has only the files that its command or"
              + " script names.\n"
              + outcome.output().errorTail().strip());
    }
    endless.noteEnd();
    hasSlabLayout &= !live.hasPlugin || channel.count(GuestTally.HAS_SLAB_LAYOUT) != 0;
    if (outcome.tally().stalled().isZero() && outcome.tally().brokenHolds() == 0) {
      usualRun = outcome.tally().elapsed().plusNanos(channel.count(GuestTally.HELD));
    }
    shortestRun = Durations.min(shortestRun, outcome.tally().elapsed());
  }

  /** Accesses of the last run that went elsewhere than the plugin had worked out. */
  long mispredicted() {
    return channel.count(GuestTally.MISPREDICTED);
  }

  private void dropGuest() {
    if (guest != null) {
      guest.close();
      guest = null;
    }
  }

  @Override
  public boolean repeatsRuns() {
    return false;
  }

  @Override
  public int trialRuns() {
    return trialRuns;
  }

  @Override
  public int remotenessOf(Step step) {
    return shared.snapshot().contents().hasNoHint() ? shared.ownCalls().remotenessOf(step) : 0;
  }

  @Override
  public List<LoadedModule> modules() {
    return shared.code().modules();
  }

  @Override
  public List<String> blindSpots() {
    List<String> notes = new ArrayList<>(reuse.note().stream().toList());
    endless.note().ifPresent(notes::add);
    if (!hasSlabLayout) {
      notes.add(
          "The kernel's slabs could not be read, so only its own checks saw a use after free. Build"
              + " it with CONFIG_SLUB and CONFIG_SLUB_DEBUG.");
    }
    return notes;
  }

  @Override
  public void close() {
    dropGuest();
    try (out) {
      err.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      if (!isTwin) {
        shared.snapshot().close();
      }
    }
  }
}
