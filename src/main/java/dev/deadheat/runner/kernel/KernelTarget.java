package dev.deadheat.runner.kernel;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.binary.locks.KernelLocks;
import dev.deadheat.model.Durations;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.probe.Plugin.GuestTally;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.Target;
import dev.deadheat.runner.gdb.DebugRequest;
import dev.deadheat.runner.process.Capture;
import dev.deadheat.runner.protocol.Contexts;
import dev.deadheat.runner.protocol.EventDecoder;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A kernel in a throw-away guest, driven by a workload. Its CPUs run side by side, so a plan holds
 * them at its points and no more; a random policy becomes random delays at the sites it watches.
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
  private @Nullable LiveGuest guest;
  private @Nullable GuestDebugger debugger;
  private Duration shortestRun = LEAST_HOLD_LIMIT.multipliedBy(3);
  private long watchedSteps;
  private boolean hasTraced;
  private String lastErrors = "";

  private KernelTarget(Shared shared, boolean isTwin, OutputStream echoOut, OutputStream echoErr)
      throws IOException {
    this.shared = shared;
    this.isTwin = isTwin;
    Snapshot snapshot = shared.snapshot();
    failures = new KernelFailures(snapshot.addresses(), shared.contexts());
    folder = snapshot.newFolder();
    disk = snapshot.contents().createDisk(folder);
    channel = new PluginChannel(folder.resolve("channel"), snapshot.addresses());
    channel.describe(shared.layout(), shared.code(), shared.hooks());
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
        Shared shared = new Shared(snapshot, layout, code, hooks.join(), new Contexts(), isStopped);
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
    boolean isRandom = plan.policy().kind() != Policy.Kind.NON_PREEMPTIVE;
    long delayGap = isRandom ? Math.max(2, watchedSteps / DELAYS_A_RUN) : 0;
    PluginChannel.Stop stop = debugger == null ? PluginChannel.Stop.NOWHERE : debugger.stop();
    channel.write(plan, runOptions, delayGap, LEAST_HOLD_LIMIT.plus(shortestRun), stop);
    Outcome outcome = run(true, runOptions.timeLimit(), sink);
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
    RecentSteps leadUp = new RecentSteps(sink);
    EventDecoder decoder =
        new EventDecoder(shared.contexts(), shared.snapshot().addresses()::siteAt, leadUp);
    boolean isReusable = false;
    try {
      LiveGuest live = prepare(hasPlugin);
      boolean wasFresh = live.isFresh();
      LiveGuest.End end = live.run(limit, () -> catchUp(live.qemu, decoder));
      Outcome outcome = outcome(live, end, decoder, leadUp);
      learn(live, outcome);
      isReusable = outcome.ending() == Outcome.Ending.EXITED && reuse.allows(wasFresh, outcome);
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

  private boolean catchUp(Qemu qemu, EventDecoder decoder) throws IOException {
    out.catchUp();
    err.catchUp();
    if (debugger != null) {
      debugger.attend(qemu, channel);
    }
    return channel.drain(decoder);
  }

  private Outcome outcome(
      LiveGuest live, LiveGuest.End end, EventDecoder decoder, RecentSteps leadUp)
      throws IOException {
    Failure failure = decoder.failure();
    if (failure != null && failure.kind() == Failure.Kind.SIGNAL && end.status().isEmpty()) {
      live.awaitReport();
    }
    List<KernelReport> reports = ConsoleLog.parse(live.console());
    boolean isOwnFinding =
        failure != null
            && failure.kind() != Failure.Kind.SIGNAL
            && failure.kind() != Failure.Kind.TIMEOUT;
    Optional<KernelReport> report =
        isOwnFinding
            ? Optional.empty()
            : KernelFailures.decisive(reports, end.status().isPresent());
    if (report.isPresent()) {
      failure = failures.of(report.get(), failure);
    }
    if (failure == null && !live.qemu.isAlive() && !end.isAbandoned()) {
      throw live.qemu.refusal(
          "the guest ended with no report. The workload must not power it off.");
    }
    int status = end.status().orElse(0);
    int signal = status & 0x7F;
    Outcome.Ending ending;
    if (end.isAbandoned()) {
      ending = Outcome.Ending.ABANDONED;
    } else if (failure == null ? end.status().isEmpty() : failure.kind() == Failure.Kind.TIMEOUT) {
      ending = Outcome.Ending.TIMED_OUT;
    } else {
      ending = failure != null || signal != 0 ? Outcome.Ending.KILLED : Outcome.Ending.EXITED;
    }
    String errors = report.isPresent() ? report.get().text() : err.tail();
    return new Outcome(
        ending,
        failure != null ? failure.signal() : signal != 0 ? signal : status >> Byte.SIZE,
        failure == null ? null : failure.after(leadUp.steps()),
        decoder.witnesses(),
        List.of(),
        tally(decoder, end.elapsed()),
        // Threads that run side by side print in any order, so the output is not compared.
        new Outcome.Output(OptionalLong.empty(), out.head(), errors));
  }

  private Outcome.Tally tally(EventDecoder decoder, Duration elapsed) {
    return new Outcome.Tally(
        decoder.threadCount(),
        channel.count(GuestTally.STEPS),
        channel.count(GuestTally.SWITCH_POINTS),
        channel.count(GuestTally.CALLS),
        Duration.ofNanos(channel.count(GuestTally.STALLED)),
        channel.count(GuestTally.BROKEN_HOLDS),
        0,
        0,
        channel.count(GuestTally.SAMPLED) != 0,
        elapsed,
        0,
        Duration.ZERO,
        Duration.ZERO,
        0);
  }

  private void learn(LiveGuest live, Outcome outcome) throws IOException {
    hasTraced |= outcome.tally().steps() > 0;
    lastErrors = outcome.output().errorTail().strip();
    if (outcome.ending() != Outcome.Ending.EXITED) {
      return;
    }
    if (outcome.status() == CANNOT_START && !hasTraced) {
      throw live.qemu.refusal(
          "the workload cannot start in the guest, which has only the files that its command or"
              + " script names.\n"
              + lastErrors);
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
    return 0;
  }

  @Override
  public List<LoadedModule> modules() {
    return shared.code().modules();
  }

  @Override
  public List<String> blindSpots() {
    List<String> notes = new ArrayList<>(reuse.note().stream().toList());
    if (!hasTraced) {
      notes.add(
          "The workload never came to the traced code. Check --module and --trace."
              + (lastErrors.isEmpty() ? "" : " It said: " + lastErrors));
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
