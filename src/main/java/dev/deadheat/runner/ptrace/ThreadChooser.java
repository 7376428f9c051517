package dev.deadheat.runner.ptrace;

import dev.deadheat.os.Proc;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the one thread that may run the program's code. A thread keeps the turn until it sleeps,
 * is held or has used its slice; then the next in order of creation gets it. That is the probe's
 * non-preemptive policy, under which every saved order was checked. Slices are measured in
 * processor time, so a busy machine changes little.
 */
final class ThreadChooser {
  private static final long SLICE = 20_000_000;

  /** For a thread that was preempted twice at one place, and so probably spins. */
  private static final long SPINNER_SLICE = 500_000;

  private static final long SAME_PLACE_BYTES = 128;

  /** A thread that is ready waits this long at most for others to finish their system calls. */
  private static final long LONGEST_SETTLING = 50_000_000;

  /** Asking whether a thread sleeps costs a read of /proc. */
  private static final int MOST_SLEEPERS_ASKED = 16;

  private final Ptrace ptrace;
  private final Tracee tracee;
  private final Predicate<Task> isHeld;
  private final Consumer<Task> onSleep;
  private final Map<Task, Long> preemptedAt = new HashMap<>();
  private @Nullable Task current;
  private @Nullable Task favourite;
  private int lastNumber = -1;
  private long sliceEnd;
  private long unsettledSince;
  private boolean wasInterrupted;
  private boolean isIdle;

  ThreadChooser(Ptrace ptrace, Tracee tracee, Predicate<Task> isHeld, Consumer<Task> onSleep) {
    this.ptrace = ptrace;
    this.tracee = tracee;
    this.isHeld = isHeld;
    this.onSleep = onSleep;
  }

  /** This thread goes next, as soon as it can. */
  void favour(Task task) {
    favourite = task;
  }

  /** The running thread gives up the turn at its next stop. */
  void endSlice() {
    sliceEnd = 0;
  }

  /** Whether the last choice found every thread asleep or held. */
  boolean isIdle() {
    return isIdle;
  }

  /** Whether the thread that has the turn may be about to sleep. */
  boolean awaitsKernel() {
    return current == null ? !isIdle : current.state == Task.State.IN_KERNEL;
  }

  /**
   * The thread to resume now; null if there is only waiting to do.
   *
   * @param isQuiet whether the last wait has brought no event
   */
  @Nullable Task next(boolean isQuiet) {
    isIdle = false;
    Task task = current;
    if (task != null && keepsTurn(task, isQuiet)) {
      return task.state == Task.State.STOPPED ? task : null;
    }
    if (task != null) {
      lastNumber = task.number;
      unsettledSince = System.nanoTime();
    }
    current = choose();
    if (current != null) {
      boolean spins = preemptedAt.getOrDefault(current, 0L) < 0;
      sliceEnd = ptrace.workOf(tracee.pid) + (spins ? SPINNER_SLICE : SLICE);
    }
    return current;
  }

  private boolean keepsTurn(Task task, boolean isQuiet) {
    return switch (task.state) {
      case RUNNING -> {
        if (isQuiet && !wasInterrupted && isSliceSpent()) {
          wasInterrupted = true;
          ptrace.interrupt(task.tid);
        }
        yield true;
      }
      case IN_KERNEL -> {
        boolean sleeps = isQuiet && isAsleep(task);
        if (sleeps) {
          preemptedAt.remove(task);
          onSleep.accept(task);
        }
        yield !sleeps;
      }
      case STOPPED -> {
        boolean isOver = isSliceSpent();
        if (wasInterrupted) {
          notePreemption(task);
        }
        wasInterrupted = false;
        yield !isOver && !isHeld.test(task) && (favourite == null || !canRun(favourite));
      }
      case NEW, GONE -> false;
    };
  }

  private boolean isSliceSpent() {
    return ptrace.workOf(tracee.pid) >= sliceEnd;
  }

  /** The place is kept negated once it has repeated. */
  private void notePreemption(Task task) {
    long pc = task.registers.pc();
    long before = Math.abs(preemptedAt.getOrDefault(task, 0L));
    preemptedAt.put(task, Math.abs(pc - before) < SAME_PLACE_BYTES ? -pc : pc);
  }

  private boolean canRun(Task task) {
    return task.state == Task.State.STOPPED && !isHeld.test(task);
  }

  private @Nullable Task choose() {
    Task favoured = favourite;
    if (favoured != null && canRun(favoured)) {
      favourite = null;
      return favoured;
    }
    List<Task> runnable = tracee.tasks().stream().filter(this::canRun).toList();
    List<Task> blocked =
        tracee.tasks().stream().filter(task -> task.state != Task.State.STOPPED).toList();
    boolean maySkip =
        !runnable.isEmpty()
            && (blocked.size() > MOST_SLEEPERS_ASKED
                || System.nanoTime() - unsettledSince > LONGEST_SETTLING);
    if (!maySkip && !blocked.stream().allMatch(this::isAsleep)) {
      return null;
    }
    isIdle = runnable.isEmpty();
    return isIdle
        ? null
        : runnable.stream()
            .filter(task -> task.number > lastNumber)
            .findFirst()
            .orElse(runnable.getFirst());
  }

  /** A main thread that has ended stays a zombie until the others have too. */
  private boolean isAsleep(Task task) {
    char state = task.state == Task.State.IN_KERNEL ? Proc.state(tracee.pid, task.tid) : 'R';
    return state == 'S' || (state == 'Z' && task.tid == tracee.pid);
  }
}
