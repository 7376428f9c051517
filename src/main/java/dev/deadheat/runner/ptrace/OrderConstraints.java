package dev.deadheat.runner.ptrace;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The state of a schedule's chains in one run: RAProducer's bp_queue, with the rules of
 * probe/base/point_rules.h. A thread at a point waits until the earlier points of its chain are
 * done. A tracer can make no choices, so a point's choice is ignored.
 */
final class OrderConstraints {
  /** A held thread, and the point that holds it. */
  record Hold(Task task, Point point, Point awaited) {
    /** A breach names the point that did not come, and {@code LAST} waits for none. */
    boolean canBeBreached() {
      return !point.flags().contains(Point.Flag.LAST);
    }
  }

  /** As in the probe, further points at one step are left to a later arrival. */
  private static final int MAX_POINTS_AT_ONCE = 32;

  private static final class Slot {
    final Point point;
    final int chain;
    final @Nullable Slot previous;
    @Nullable Slot next;
    long arrivals;
    boolean isTaken;
    boolean isDone;

    Slot(Point point, int chain, @Nullable Slot previous) {
      this.point = point;
      this.chain = chain;
      this.previous = previous;
    }

    boolean has(Point.Flag flag) {
      return point.flags().contains(flag);
    }
  }

  /** The points that a thread's pending step has matched, and the memory that it will touch. */
  private record PendingStep(List<Slot> slots, List<PendingAccess> touches) {
    boolean canMeet(List<PendingAccess> others) {
      return touches.isEmpty()
          || others.isEmpty()
          || touches.stream().anyMatch(touch -> others.stream().anyMatch(touch::overlaps));
    }
  }

  private final List<Slot> slots = new ArrayList<>();

  /** In order of creation, which breaks ties as in the probe. */
  private final Map<Task, PendingStep> pending =
      new TreeMap<>(Comparator.comparingInt(task -> task.number));

  private final Set<Point> reached = new HashSet<>();

  private long arrivals;

  OrderConstraints(List<Chain> chains) {
    for (int chain = 0; chain < chains.size(); chain++) {
      Slot previous = null;
      for (Point point : chains.get(chain).points()) {
        Slot slot = new Slot(point, chain, previous);
        if (previous != null) {
          previous.next = slot;
        }
        slots.add(slot);
        previous = slot;
      }
    }
  }

  /** The sites at which this thread's arrivals still matter, the earliest chain's first. */
  List<Site> sitesFor(Task task) {
    List<Site> sites = new ArrayList<>();
    for (Slot slot : slots) {
      if (isOpenTo(task, slot)) {
        sites.add(slot.point.site());
      }
    }
    return sites;
  }

  /** A point for any thread leaves out a thread that a neighbour in its chain names. */
  private static boolean isOpenTo(Task task, Slot slot) {
    if (slot.isDone || task.name == null || (slot.isTaken && !slot.has(Point.Flag.EVERY))) {
      return false;
    }
    return slot.point.thread() != null
        ? task.name.equals(slot.point.thread())
        : !names(slot.previous, task) && !names(slot.next, task);
  }

  private static boolean names(@Nullable Slot slot, Task task) {
    return slot != null && Objects.equals(task.name, slot.point.thread());
  }

  /**
   * Notes that the thread has come to a site.
   *
   * @param steps how many arrivals the probe counts for this one
   * @return whether it is now pending at a point
   */
  boolean arrive(
      Task task,
      Site site,
      int steps,
      List<PendingAccess> touches,
      Predicate<List<Site>> isInContext) {
    for (Slot slot : slots) {
      boolean isFull = slotsOf(task).size() == MAX_POINTS_AT_ONCE;
      if (steps == 0 || isFull || !slot.point.site().equals(site) || !isOpenTo(task, slot)) {
        continue;
      }
      slot.arrivals += steps;
      arrivals += slot.arrivals <= slot.point.nth() + 1 ? 1 : 0;
      if (slot.arrivals >= slot.point.nth()
          && isInContext.test(slot.point.callers())
          && (slot.has(Point.Flag.EVERY) || !missesPartner(task, slot, touches))) {
        slot.isTaken = true;
        reached.add(slot.point);
        pending
            .computeIfAbsent(task, _ -> new PendingStep(new ArrayList<>(), touches))
            .slots()
            .add(slot);
      }
    }
    return isPending(task);
  }

  /** Once one side of a rendezvous is pending, the other must come to the same memory. */
  private boolean missesPartner(Task task, Slot slot, List<PendingAccess> touches) {
    Slot partner = slot.has(Point.Flag.MEET) ? slot.next : null;
    if (partner == null && slot.previous != null && slot.previous.has(Point.Flag.MEET)) {
      partner = slot.previous;
    }
    return partner != null
        && otherAt(partner, task, List.of()) != null
        && otherAt(partner, task, touches) == null;
  }

  private @Nullable Task otherAt(Slot slot, Task other, List<PendingAccess> touches) {
    for (Map.Entry<Task, PendingStep> step : pending.entrySet()) {
      if (step.getKey().tid != other.tid
          && step.getValue().slots().contains(slot)
          && step.getValue().canMeet(touches)) {
        return step.getKey();
      }
    }
    return null;
  }

  private List<Slot> slotsOf(Task task) {
    PendingStep step = pending.get(task);
    return step == null ? List.of() : step.slots();
  }

  boolean isPending(Task task) {
    return !slotsOf(task).isEmpty();
  }

  boolean isPendingAt(Task task, Point point) {
    return slotsOf(task).stream().anyMatch(slot -> slot.point.equals(point));
  }

  boolean holds(Task task) {
    return holdingSlot(task) != null;
  }

  private @Nullable Slot holdingSlot(Task task) {
    PendingStep step = pending.get(task);
    if (step != null) {
      for (Slot slot : step.slots().reversed()) {
        if (awaitedBy(slot, task, step) != null) {
          return slot;
        }
      }
    }
    return null;
  }

  /** A point that waits for all other threads awaits itself. */
  private @Nullable Slot awaitedBy(Slot slot, Task task, PendingStep step) {
    if (slot.isDone || slot.has(Point.Flag.LAST)) {
      return slot.isDone ? null : slot;
    }
    for (Slot earlier = slot.previous; earlier != null; earlier = earlier.previous) {
      if (!earlier.isDone && !step.slots().contains(earlier)) {
        return earlier;
      }
    }
    Slot partner = slot.has(Point.Flag.MEET) ? slot.next : null;
    return partner != null && !partner.isDone && otherAt(partner, task, step.touches()) == null
        ? partner
        : null;
  }

  /** Whether the thread leads a rendezvous, and so should go first once it is not held. */
  boolean isUrgent(Task task) {
    return slotsOf(task).stream().anyMatch(slot -> slot.has(Point.Flag.MEET) && !slot.isDone);
  }

  /** The thread has taken its step. Returns the thread that must follow at once, if any. */
  @Nullable Task pass(Task task) {
    PendingStep step = pending.remove(task);
    if (step == null) {
      return null;
    }
    Task follower = null;
    for (Slot slot : step.slots()) {
      // A thread that matches both sides of a rendezvous has passed only the first.
      Slot previous = slot.previous;
      if (previous != null && previous.has(Point.Flag.MEET) && step.slots().contains(previous)) {
        continue;
      }
      if (!slot.isDone && slot.next != null && slot.next.has(Point.Flag.AT_ONCE)) {
        follower = otherAt(slot.next, task, step.touches());
      }
      slot.isDone = true;
    }
    return follower;
  }

  /** Later chains refine earlier ones, so they yield first; within a chain, the earliest point. */
  @Nullable Hold firstToYield(Predicate<Task> isWaiting) {
    Task holder = null;
    Slot found = null;
    for (Task task : pending.keySet()) {
      Slot slot = isWaiting.test(task) ? holdingSlot(task) : null;
      if (slot != null
          && (found == null
              || slot.chain > found.chain
              || (slot.chain == found.chain && slots.indexOf(slot) < slots.indexOf(found)))) {
        holder = task;
        found = slot;
      }
    }
    if (holder == null || found == null) {
      return null;
    }
    Slot awaited = requireNonNull(awaitedBy(found, holder, requireNonNull(pending.get(holder))));
    return new Hold(holder, found.point, awaited.point);
  }

  /** Lets the thread go, because nothing else can run; or, for all threads, ends its chain. */
  void giveUp(Hold hold, boolean wholeChain) {
    Slot slot = requireNonNull(holdingSlot(hold.task()));
    if (wholeChain) {
      slots.forEach(other -> other.isDone |= other.chain == slot.chain);
    } else if (slot.has(Point.Flag.EVERY)) {
      slotsOf(hold.task()).removeIf(other -> other.chain == slot.chain);
    } else {
      slot.isDone = true;
    }
  }

  /** Grows with each arrival that brings a point nearer. */
  long arrivals() {
    return arrivals;
  }

  Set<Point> reached() {
    return Set.copyOf(reached);
  }
}
