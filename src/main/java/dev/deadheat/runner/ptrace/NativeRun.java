package dev.deadheat.runner.ptrace;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.Modules;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.NativePlan;
import dev.deadheat.model.run.NativeOutcome;
import dev.deadheat.model.run.OrderResult;
import dev.deadheat.model.run.Signals;
import dev.deadheat.runner.process.RunEnvironment;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One execution of the command, from its start to the end of all its processes. */
final class NativeRun implements AutoCloseable {
  private static final long KERNEL_TICK = 40_000;
  private static final long TICK = 1_000_000;
  private static final long OUTPUT_INTERVAL = 20 * TICK;

  /** Stops at system calls make a run slower than the one for which its limit was set. */
  private static final int LIMIT_FACTOR = 3;

  /** Each breakpoint that is hit adds a tick to the limit, up to five minutes. */
  private static final long MOST_HITS_ALLOWED_FOR = 300_000;

  private static final Duration WRAPPER_GRACE = Duration.ofSeconds(2);

  final Requests requests;

  private final Ptrace ptrace;
  private final NativePlan plan;
  private final Traps traps;
  private final Modules files;
  private final RunEnvironment runEnvironment;
  private final ProcessTree processTree;
  private final @Nullable ClientRun client;
  private @Nullable NativeScheduler scheduler;
  private boolean isServed;
  private long timeSpent;
  private boolean wasInterrupted;
  private boolean hasTimedOut;

  NativeRun(
      Ptrace ptrace,
      NativePlan plan,
      Traps traps,
      Modules files,
      RunEnvironment runEnvironment,
      Map<String, String> variables,
      Requests requests) {
    this.ptrace = ptrace;
    this.plan = plan;
    this.requests = requests;
    this.traps = traps;
    this.files = files;
    this.runEnvironment = runEnvironment;
    processTree = new ProcessTree(ptrace, files, runEnvironment.program(variables), plan);
    client =
        runEnvironment
            .client(variables)
            .map(builder -> new ClientRun(processTree, builder))
            .orElse(null);
  }

  @Nullable NativeScheduler scheduler() {
    return scheduler;
  }

  boolean hasEnded() {
    return processTree.status() != null || isServed;
  }

  /** The wait status, once the program has ended. */
  int status() {
    Integer own = processTree.status();
    Integer clients = processTree.clientStatus();
    if (clients == null
        || (own != null && own != 0 && own != Signals.TERMINATE && own != Signals.INTERRUPT)) {
      return Objects.requireNonNullElse(own, Signals.KILL);
    }
    // A sound server's run ends as its client did, with the status that a shell would give.
    return (clients & 0x7F) == 0 ? clients : Signals.asStatus(clients & 0x7F) << 8;
  }

  /** Runs until there is a reason to stop. Threads that sleep in the kernel go on sleeping. */
  Stop advance(BooleanSupplier isInterrupted) throws IOException {
    long start = System.nanoTime();
    long nextLook = start;
    boolean isQuiet = false;
    if (scheduler != null) {
      scheduler.resumeAfterPause();
    }
    Stop stop = nextStop();
    while (stop == null) {
      NativeScheduler active = processTree.tracee() == null ? null : scheduler;
      if (active != null) {
        active.proceed(isQuiet, processTree.hasHelpers());
        stop = active.takeStop();
        isServed = stop == null && client != null && client.follow(active);
      }
      if (stop == null) {
        isQuiet = !pump(active != null && active.awaitsKernel() ? KERNEL_TICK : TICK);
        stop = nextStop();
      }
      long now = System.nanoTime();
      if (stop == null && now >= nextLook) {
        nextLook = now + OUTPUT_INTERVAL;
        runEnvironment.catchUp();
        wasInterrupted = isInterrupted.getAsBoolean();
        if (wasInterrupted) {
          stop = new Stop(Stop.Reason.INTERRUPTED, null);
        } else if (!hasTimedOut && !requests.hasDebugger && timeSpent + now - start > limit()) {
          stop = timeOut();
        }
      }
    }
    timeSpent += System.nanoTime() - start;
    runEnvironment.catchUp();
    return stop;
  }

  private @Nullable Stop nextStop() {
    if (hasEnded()) {
      return new Stop(Stop.Reason.ENDED, null);
    }
    return scheduler == null ? null : scheduler.takeStop();
  }

  /** Returns whether there was an event. */
  private boolean pump(long nanos) throws IOException {
    Event event = processTree.next(nanos);
    if (event != null && event.kind() == Event.Kind.STARTED) {
      scheduler =
          new NativeScheduler(
              ptrace, requireNonNull(processTree.tracee()), plan, traps, files, requests);
    } else if (event != null) {
      requireNonNull(scheduler).take(event);
    }
    return event != null;
  }

  private long limit() {
    Symptom symptom = plan.symptom();
    long saved = plan.runOptions().timeLimit().toNanos();
    if (symptom != null && symptom.effect() == Effect.HANG) {
      return saved + (scheduler == null ? 0 : scheduler.stalled());
    }
    long allowance =
        scheduler == null
            ? 0
            : scheduler.stalled() + Math.min(scheduler.hits(), MOST_HITS_ALLOWED_FOR) * TICK;
    return LIMIT_FACTOR * saved + plan.sleepTime().toNanos() + allowance;
  }

  private Stop timeOut() throws IOException {
    hasTimedOut = true;
    halt();
    if (scheduler != null && processTree.tracee() != null) {
      scheduler.failEverywhere(NativeOutcome.Ending.TIMED_OUT);
    }
    return Objects.requireNonNullElse(nextStop(), new Stop(Stop.Reason.FAILED, null));
  }

  /** Stops every thread, and takes the breakpoints out of the code. */
  void halt() throws IOException {
    Tracee tracee = processTree.tracee();
    if (tracee == null) {
      return;
    }
    tracee.tasks().stream()
        .filter(task -> task.state == Task.State.RUNNING || task.state == Task.State.IN_KERNEL)
        .forEach(task -> ptrace.interrupt(task.tid));
    // A thread that waits for a disk, or for the child of a vfork, cannot be made to stop.
    long deadline = System.nanoTime() + WRAPPER_GRACE.toNanos();
    while (processTree.status() == null
        && System.nanoTime() < deadline
        && tracee.tasks().stream()
            .anyMatch(task -> task.state != Task.State.STOPPED && !task.isEnding())) {
      pump(TICK);
    }
    tracee.breakpoints.liftAll();
  }

  /** Ends the program if it is still there. */
  NativeOutcome finish() throws IOException {
    Integer status = hasEnded() ? status() : null;
    processTree.finish(wasInterrupted ? Duration.ZERO : WRAPPER_GRACE);
    if (!processTree.hasRunProgram() && !wasInterrupted) {
      throw new BadInputException(
          "the command never executed %s. Name that program, or a wrapper that starts it.\n%s"
              .formatted(plan.program(), runEnvironment.output().errorTail())
              .strip());
    }
    NativeScheduler.Failed failed = scheduler == null ? null : scheduler.failure();
    if (failed == null) {
      failed = endingOf(status);
    }
    return new NativeOutcome(
        failed.ending(),
        failed.signal(),
        failed.remark(),
        failed.stacks(),
        scheduler == null ? new OrderResult(Set.of(), null) : scheduler.orderResult(),
        runEnvironment.output());
  }

  private NativeScheduler.Failed endingOf(@Nullable Integer status) throws IOException {
    if (status == null || wasInterrupted) {
      NativeOutcome.Ending ending =
          hasTimedOut ? NativeOutcome.Ending.TIMED_OUT : NativeOutcome.Ending.ABANDONED;
      return new NativeScheduler.Failed(ending, 0, "", List.of());
    }
    int signal = status & 0x7F;
    return signal == 0
        ? new NativeScheduler.Failed(
            NativeOutcome.Ending.EXITED, runEnvironment.judged(status >> 8 & 0xFF), "", List.of())
        : new NativeScheduler.Failed(
            NativeOutcome.Ending.KILLED,
            signal,
            "",
            scheduler == null ? List.of() : scheduler.lastFault());
  }

  @Override
  public void close() {
    processTree.close();
  }
}
