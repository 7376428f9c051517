package dev.deadheat.runner.ptrace;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.Modules;
import dev.deadheat.model.plan.NativePlan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.run.NativeOutcome;
import dev.deadheat.model.run.OrderResult;
import dev.deadheat.model.run.Signals;
import dev.deadheat.model.run.ThreadStack;
import dev.deadheat.os.Proc;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs the tracee's threads one at a time, in the plan's order, until something stops them. */
final class NativeScheduler {
  /** How a run failed, as far as its tracer saw. */
  record Failed(NativeOutcome.Ending ending, int signal, String remark, List<ThreadStack> stacks) {}

  /** ILL, TRAP, ABRT, BUS, FPE, SEGV and SYS. */
  private static final Set<Integer> FAULTS = Set.of(4, 5, 6, 7, 8, 11, 31);

  private static final int SIGSTOP = 19;

  final Tracee tracee;

  private final Requests requests;
  private final OrderConstraints order;
  private final Steps steps;
  private final Stacks stacks;
  private final ThreadChooser chooser;
  private final HoldTimeouts holdTimeouts;
  private final Deque<Stop> stops = new ArrayDeque<>();
  private @Nullable Failed failure;
  private List<ThreadStack> lastFault = List.of();
  private boolean isEnding;
  private boolean hasListened;
  private long hits;
  private long idleSince;

  NativeScheduler(
      Ptrace ptrace,
      Tracee tracee,
      NativePlan plan,
      Traps traps,
      Modules files,
      Requests requests) {
    this.tracee = tracee;
    this.requests = requests;
    if (requests.stopsAtStart) {
      long entry = files.of(plan.program()).orElseThrow().entry();
      tracee
          .space
          .named(plan.program())
          .ifPresent(module -> requests.breakpoints.add(module.base() + entry));
    }
    order = new OrderConstraints(plan.order());
    stacks = new Stacks(files, tracee.space);
    steps = new Steps(plan, order, traps, stacks);

    holdTimeouts = new HoldTimeouts(ptrace, tracee, plan, order, steps, stacks);
    chooser =
        new ThreadChooser(
            ptrace, tracee, task -> order.holds(task) || steps.race().holds(task), steps::sleeps);
  }

  /** Null if the run can go on. */
  @Nullable Stop takeStop() {
    return stops.poll();
  }

  @Nullable Failed failure() {
    return failure;
  }

  /** Where the last fault came that a handler of the program's was given. */
  List<ThreadStack> lastFault() {
    return lastFault;
  }

  OrderResult orderResult() {
    return new OrderResult(order.reached(), holdTimeouts.breach());
  }

  long hits() {
    return hits;
  }

  long stalled() {
    return holdTimeouts.stalled();
  }

  boolean awaitsKernel() {
    return !isEnding && chooser.awaitsKernel();
  }

  boolean hasListened() {
    return hasListened;
  }

  boolean isIdle() {
    return chooser.isIdle();
  }

  boolean hasHolds() {
    return tracee.tasks().stream().anyMatch(order::holds);
  }

  void favour(Task task) {
    chooser.favour(task);
  }

  /** Resumes a thread, if it is time to. */
  void proceed(boolean isQuiet, boolean hasOutsiders) {
    Task task = isEnding ? null : chooser.next(isQuiet);
    long now = System.nanoTime();
    long idleTime = idleSince == 0 ? 0 : now - idleSince;
    idleSince = chooser.isIdle() ? now : 0;
    if (task != null) {
      holdTimeouts.chargeWork();
      resume(task);
    } else if (!isEnding && chooser.isIdle() && holdTimeouts.idle(idleTime, hasOutsiders)) {
      failEverywhere(NativeOutcome.Ending.DEADLOCK);
    }
  }

  private void resume(Task task) {
    Point wanted = requests.point;
    if (wanted != null && order.isPendingAt(task, wanted)) {
      requests.point = null;
      stops.add(new Stop(Stop.Reason.AT_POINT, task));
      return;
    }
    Optional<Steps.Observed> seen = steps.leave(task);
    if (seen.isPresent() && failure == null) {
      fail(seen.get());
      return;
    }
    SystemCall call = task.call;
    List<Long> addresses = List.of();
    if (call == null) {
      addresses = steps.addressesFor(task);
      addresses.addAll(requests.breakpoints);
    } else if (call.forks()) {
      tracee.breakpoints.liftAll();
    }
    isEnding = call != null && call.endsProcess();
    tracee.resume(task, addresses, steps.needsSingleStep(task) || task.equals(requests.stepper));
  }

  void take(Event event) {
    Task task = event.task();
    switch (event.kind()) {
      case HIT -> hit(task);
      case STEPPED -> {
        steps.stepped(task);
        noteStep(task);
      }
      case ENTERING -> {
        if (requireNonNull(task.call).endsProcess()) {
          steps.exits(task);
        }
      }
      case RETURNED -> returned(task);
      case SIGNALLED -> signalled(task);
      case GONE -> {
        steps.finish(task);
        steps.race().leave(task);
      }
      case STARTED, PAUSED -> {}
    }
    steps.takeFollower().ifPresent(chooser::favour);
  }

  private void hit(Task task) {
    hits++;
    long arrivals = order.arrivals();
    steps.hit(task).filter(_ -> failure == null).ifPresent(this::fail);
    if (order.arrivals() != arrivals) {
      holdTimeouts.noteProgress();
    }
    if (order.isPending(task)) {
      tracee.tasks().stream()
          .filter(other -> order.isUrgent(other) && !order.holds(other))
          .findFirst()
          .ifPresent(chooser::favour);
    }
    if (requests.breakpoints.contains(task.registers.pc()) && !task.equals(requests.stepper)) {
      stops.add(new Stop(Stop.Reason.BREAKPOINT, task));
    }
  }

  private void noteStep(Task task) {
    if (task.equals(requests.stepper)) {
      requests.stepper = null;
      stops.add(new Stop(Stop.Reason.STEPPED, task));
    }
  }

  private void returned(Task task) {
    SystemCall call = task.lastCall;
    if (SystemCall.isRestarted(task.registers.get(Registers.Name.RAX))) {
      return;
    }
    hasListened |= call.mayOpenService();
    boolean mayChangeModules =
        call.mapsCode() || (call.unmaps() && tracee.space.moduleAt(call.first()).isPresent());
    if (mayChangeModules && tracee.space.refresh()) {
      steps.modulesChanged();
    } else if (call.yields()) {
      chooser.endSlice();
    } else if (call.isFutexWait()) {
      steps.woken(task);
    }
    noteStep(task);
  }

  private void signalled(Task task) {
    // Ctrl-C reaches every process of the terminal, but is meant for gdb.
    if (task.signal == SIGSTOP || (task.signal == Signals.INTERRUPT && requests.hasDebugger)) {
      task.signal = 0;
    } else if (FAULTS.contains(task.signal)) {
      lastFault = List.of(stacks.of(task));
      if (!Proc.handles(tracee.pid, task.signal)) {
        note(new Failed(NativeOutcome.Ending.KILLED, task.signal, "", lastFault), task);
      }
    }
  }

  private void fail(Steps.Observed seen) {
    List<ThreadStack> where = seen.tasks().stream().map(stacks::of).toList();
    note(new Failed(seen.ending(), 0, seen.remark(), where), seen.tasks().getLast());
  }

  /** No thread may be running. */
  void failEverywhere(NativeOutcome.Ending ending) {
    List<Task> live =
        tracee.tasks().stream().filter(task -> task.name != null && !task.isEnding()).toList();
    if (!live.isEmpty()) {
      note(new Failed(ending, 0, "", live.stream().map(stacks::of).toList()), live.getLast());
    }
  }

  private void note(Failed failed, Task task) {
    failure = failure == null ? failed : failure;
    stops.add(new Stop(Stop.Reason.FAILED, task));
  }

  /** The time that a debugger's user took is no part of any wait. */
  void resumeAfterPause() {
    idleSince = 0;
  }
}
