package dev.deadheat.target.ptrace;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.Sanitizers;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Effect;
import dev.deadheat.model.NativeOutcome;
import dev.deadheat.model.NativePlan;
import dev.deadheat.model.OrderResult;
import dev.deadheat.model.Signals;
import dev.deadheat.model.Symptom;
import dev.deadheat.target.process.Surroundings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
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

  private static final int SIGINT = 2;
  private static final int SIGTERM = 15;
  private static final Duration WRAPPER_GRACE = Duration.ofSeconds(2);

  final Requests requests;

  private final Kernel kernel;
  private final NativePlan plan;
  private final Traps traps;
  private final Modules files;
  private final Surroundings surroundings;
  private final Family family;
  private final @Nullable ClientRun client;
  private @Nullable Conductor conductor;
  private boolean isServed;
  private long timeSpent;
  private boolean wasInterrupted;
  private boolean hasTimedOut;

  NativeRun(
      Kernel kernel,
      NativePlan plan,
      Traps traps,
      Modules files,
      Surroundings surroundings,
      Requests requests)
      throws IOException {
    this.kernel = kernel;
    this.plan = plan;
    this.requests = requests;
    this.traps = traps;
    this.files = files;
    this.surroundings = surroundings;
    int runtimeThreads =
        files.of(plan.program()).filter(Sanitizers::hasThreadSanitizer).isPresent() ? 1 : 0;
    family =
        new Family(kernel, files, surroundings.prepare(plan.conditions()), plan, runtimeThreads);
    client = surroundings.client().map(command -> new ClientRun(family, command)).orElse(null);
  }

  @Nullable Conductor conductor() {
    return conductor;
  }

  boolean hasEnded() {
    return family.status() != null || isServed;
  }

  /** The wait status, once the program has ended. */
  int status() {
    Integer own = family.status();
    Integer clients = family.clientStatus();
    if (clients == null || (own != null && own != 0 && own != SIGTERM && own != SIGINT)) {
      return Objects.requireNonNullElse(own, Signals.KILL);
    }
    // A sound server's run ends as its client did, with the status that a shell would give.
    return (clients & 0x7F) == 0 ? clients : (128 + (clients & 0x7F)) << 8;
  }

  /** Runs until there is a reason to rest. Threads that sleep in the kernel go on sleeping. */
  Stop advance(BooleanSupplier isInterrupted) throws IOException {
    long start = System.nanoTime();
    long nextLook = start;
    boolean isQuiet = false;
    if (conductor != null) {
      conductor.resumeAfterPause();
    }
    Stop stop = nextStop();
    while (stop == null) {
      Conductor active = family.subject() == null ? null : conductor;
      if (active != null) {
        active.proceed(isQuiet, family.hasHelpers());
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
        surroundings.catchUp();
        wasInterrupted = isInterrupted.getAsBoolean();
        if (wasInterrupted) {
          stop = new Stop(Stop.Reason.INTERRUPTED, null);
        } else if (!hasTimedOut && !requests.hasDebugger && timeSpent + now - start > limit()) {
          stop = timeOut();
        }
      }
    }
    timeSpent += System.nanoTime() - start;
    surroundings.catchUp();
    return stop;
  }

  private @Nullable Stop nextStop() {
    if (hasEnded()) {
      return new Stop(Stop.Reason.ENDED, null);
    }
    return conductor == null ? null : conductor.takeStop();
  }

  /** Returns whether there was an event. */
  private boolean pump(long nanos) throws IOException {
    Event event = family.next(nanos);
    if (event != null && event.kind() == Event.Kind.STARTED) {
      conductor =
          new Conductor(kernel, requireNonNull(family.subject()), plan, traps, files, requests);
    } else if (event != null) {
      requireNonNull(conductor).take(event);
    }
    return event != null;
  }

  private long limit() {
    Symptom symptom = plan.symptom();
    long saved = plan.conditions().timeLimit().toNanos();
    if (symptom != null && symptom.effect() == Effect.HANG) {
      return saved + (conductor == null ? 0 : conductor.stalled());
    }
    long allowance =
        conductor == null
            ? 0
            : conductor.stalled() + Math.min(conductor.hits(), MOST_HITS_ALLOWED_FOR) * TICK;
    return LIMIT_FACTOR * saved + plan.sleepTime().toNanos() + allowance;
  }

  private Stop timeOut() throws IOException {
    hasTimedOut = true;
    halt();
    if (conductor != null && family.subject() != null) {
      conductor.failEverywhere(NativeOutcome.Ending.TIMED_OUT);
    }
    return Objects.requireNonNullElse(nextStop(), new Stop(Stop.Reason.FAILED, null));
  }

  /** Stops every thread, and takes the breakpoints out of the code. */
  void halt() throws IOException {
    Subject subject = family.subject();
    if (subject == null) {
      return;
    }
    subject.tasks().stream()
        .filter(task -> task.state == Task.State.RUNNING || task.state == Task.State.IN_KERNEL)
        .forEach(task -> kernel.interrupt(task.tid));
    // A thread that waits for a disk, or for the child of a vfork, cannot be made to stop.
    long deadline = System.nanoTime() + WRAPPER_GRACE.toNanos();
    while (family.status() == null
        && System.nanoTime() < deadline
        && subject.tasks().stream()
            .anyMatch(task -> task.state != Task.State.STOPPED && !task.isEnding())) {
      pump(TICK);
    }
    subject.breakpoints.liftAll();
  }

  /** Ends the program if it is still there. */
  NativeOutcome finish() throws IOException {
    Integer status = hasEnded() ? status() : null;
    family.finish(wasInterrupted ? Duration.ZERO : WRAPPER_GRACE);
    if (!family.hasRunProgram() && !wasInterrupted) {
      throw new BadInputException(
          "the command never executed %s. Name that program, or a wrapper that starts it.\n%s"
              .formatted(plan.program(), surroundings.output().errorTail())
              .strip());
    }
    Conductor.Failed failed = conductor == null ? null : conductor.failure();
    if (failed == null) {
      failed = endingOf(status);
    }
    return new NativeOutcome(
        failed.ending(),
        failed.signal(),
        failed.remark(),
        failed.stacks(),
        conductor == null ? new OrderResult(Set.of(), null) : conductor.orderResult(),
        surroundings.output());
  }

  private Conductor.Failed endingOf(@Nullable Integer status) throws IOException {
    if (status == null || wasInterrupted) {
      NativeOutcome.Ending ending =
          hasTimedOut ? NativeOutcome.Ending.TIMED_OUT : NativeOutcome.Ending.ABANDONED;
      return new Conductor.Failed(ending, 0, "", List.of());
    }
    int signal = status & 0x7F;
    return signal == 0
        ? new Conductor.Failed(
            NativeOutcome.Ending.EXITED, surroundings.judged(status >> 8 & 0xFF), "", List.of())
        : new Conductor.Failed(
            NativeOutcome.Ending.KILLED,
            signal,
            "",
            conductor == null ? List.of() : conductor.lastFault());
  }

  @Override
  public void close() {
    family.close();
  }
}
