package dev.deadheat.runner.ptrace;

import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.NativePlan;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.OrderResult;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives up holds that cannot be met, and tells a deadlock from a wait. */
final class HoldTimeouts {
  private static final long MILLISECOND = 1_000_000;

  /** As long as a hunt's holds may last by default. */
  private static final long FOR_SLEEPERS = 5000 * MILLISECOND;

  /** For a descriptor or a signal, when no other process is there to cause one. */
  private static final long FOR_EVENTS = 500 * MILLISECOND;

  /** For the other side of a race, when no order says which arrival it is. */
  private static final long FOR_A_RIVAL = 20 * MILLISECOND;

  /** A timer's signal can end what looks like a deadlock, so an unexpected one is given time. */
  private static final long FOR_EXPECTED_DEADLOCK = 5 * MILLISECOND;

  private static final long FOR_OTHER_DEADLOCK = 2000 * MILLISECOND;
  private static final long LEAST_WORK = 1000 * MILLISECOND;

  private final Ptrace ptrace;
  private final Tracee tracee;
  private final NativePlan plan;
  private final OrderConstraints order;
  private final Steps steps;
  private final Stacks stacks;
  private long idleTime;
  private long stalled;
  private long workAtProgress;
  private OrderResult.@Nullable Breach breach;

  HoldTimeouts(
      Ptrace ptrace,
      Tracee tracee,
      NativePlan plan,
      OrderConstraints order,
      Steps steps,
      Stacks stacks) {
    this.ptrace = ptrace;
    this.tracee = tracee;
    this.plan = plan;
    this.order = order;
    this.steps = steps;
    this.stacks = stacks;
  }

  OrderResult.@Nullable Breach breach() {
    return breach;
  }

  /** How long threads have been held while all others slept. */
  long stalled() {
    return stalled;
  }

  /** A thread has come to a site of the order. */
  void noteProgress() {
    workAtProgress = ptrace.workOf(tracee.pid);
  }

  /** Others may loop until a held thread goes on. Called while no thread runs. */
  void chargeWork() {
    idleTime = 0;
    OrderConstraints.Hold hold = firstHold();
    long work = ptrace.workOf(tracee.pid);
    if (hold == null && !steps.race().holdsAny()) {
      workAtProgress = work;
    } else if (steps.race().holdsAny() && work - workAtProgress > FOR_A_RIVAL) {
      steps.race().releaseOne();
      workAtProgress = work;
    } else if (hold != null
        && work - workAtProgress
            > Math.max(LEAST_WORK, plan.runOptions().timeLimit().toNanos() / 3)) {
      giveUp(hold, true);
      workAtProgress = work;
    }
  }

  private OrderConstraints.@Nullable Hold firstHold() {
    return order.firstToYield(task -> task.state == Task.State.STOPPED);
  }

  /**
   * Every thread has been asleep or held for this much longer.
   *
   * @param hasOutsiders whether another process may wake one
   * @return whether it is a deadlock
   */
  boolean idle(long nanos, boolean hasOutsiders) {
    idleTime += nanos;
    Set<SystemCall.Waker> wakers = wakers(hasOutsiders);
    OrderConstraints.Hold hold = firstHold();
    if (steps.race().holdsAny()) {
      if (wakers.isEmpty() || idleTime > FOR_A_RIVAL) {
        steps.race().releaseOne();
      }
    } else if (hold != null) {
      stalled += nanos;
      boolean isHopeless =
          !hasOutsiders && !wakers.contains(SystemCall.Waker.CLOCK) && idleTime > FOR_EVENTS;
      if (wakers.isEmpty() || isHopeless || stalled > FOR_SLEEPERS + plan.sleepTime().toNanos()) {
        giveUp(hold, false);
      }
    } else if (wakers.isEmpty()) {
      Symptom symptom = plan.symptom();
      boolean isExpected = symptom != null && symptom.effect() == Effect.DEADLOCK;
      return idleTime > (isExpected ? FOR_EXPECTED_DEADLOCK : FOR_OTHER_DEADLOCK);
    }
    return false;
  }

  /** What could wake a sleeper, but another thread. */
  private Set<SystemCall.Waker> wakers(boolean hasOutsiders) {
    Set<SystemCall.Waker> wakers = EnumSet.noneOf(SystemCall.Waker.class);
    for (Task task : tracee.tasks()) {
      SystemCall call = task.call;
      if (call == null
          || task.name == null
          || task.state != Task.State.IN_KERNEL
          || task.isEnding()) {
        continue;
      }
      if (call.waker() != SystemCall.Waker.FUTEX) {
        wakers.add(call.waker());
      } else if (hasOutsiders && !call.isPrivateFutex() && tracee.space.isShared(call.first())) {
        wakers.add(SystemCall.Waker.EVENT);
      }
    }
    return wakers;
  }

  private void giveUp(OrderConstraints.Hold hold, boolean wholeChain) {
    if (breach == null && hold.canBeBreached()) {
      breach = breachOf(hold, wholeChain);
      steps.orderWasBroken();
    }
    order.giveUp(hold, wholeChain);
  }

  private OrderResult.Breach breachOf(OrderConstraints.Hold hold, boolean wasBusy) {
    ThreadName name = hold.awaited().thread();
    Task awaited =
        tracee.tasks().stream()
            .filter(task -> name != null && name.equals(task.name))
            .findFirst()
            .orElse(null);
    OrderResult.Cause cause;
    if (awaited == null) {
      cause = OrderResult.Cause.ABSENT;
    } else if (order.holds(awaited)) {
      cause = OrderResult.Cause.HELD;
    } else {
      SystemCall call = awaited.call;
      boolean isBlocked =
          call != null
              && (call.isFutexWait() || (!wasBusy && call.waker() != SystemCall.Waker.CLOCK));
      cause = isBlocked ? OrderResult.Cause.BLOCKED : OrderResult.Cause.BUSY;
    }
    return new OrderResult.Breach(
        hold.point(), hold.awaited(), cause, awaited == null ? null : stacks.of(awaited));
  }
}
