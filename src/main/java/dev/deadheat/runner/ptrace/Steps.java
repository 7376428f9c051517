package dev.deadheat.runner.ptrace;

import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.NativePlan;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.NativeOutcome;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Turns breakpoints into the steps that the order, the heap watch and the race watch know. */
final class Steps {
  /** A heap fault or a race witness. */
  record Observed(NativeOutcome.Ending ending, String remark, List<Task> tasks) {}

  /** A step at a point, begun and not over. {@code end} is 0 if one instruction ends it. */
  private record Underway(long end, long stackPointer, LibraryCall call) {}

  private final NativePlan plan;
  private final AddressSpace space;
  private final Traps traps;
  private final Stacks stacks;
  private final OrderConstraints order;
  private final Set<Site> watched;
  private final Effect effect;
  private final @Nullable HeapWatch heap;
  private final RaceWatch race;
  private final Map<Site, List<Trap>> trapsBySite = new HashMap<>();
  private final Map<Long, List<Trap>> trapsByAddress = new HashMap<>();
  private final Map<Task, Underway> underway = new HashMap<>();
  private final Map<Task, List<PendingAccess>> accessesToCheck = new HashMap<>();
  private final Map<Task, Trap> conditionWaits = new HashMap<>();
  private boolean seeksWitness;
  private @Nullable Task follower;

  Steps(NativePlan plan, OrderConstraints order, Traps traps, Stacks stacks) {
    this.plan = plan;
    this.order = order;
    this.traps = traps;
    this.stacks = stacks;
    space = stacks.space();
    Symptom symptom = plan.symptom();
    effect = symptom == null ? Effect.HANG : symptom.effect();
    boolean isWatched =
        effect == Effect.NONE_SEEN || (effect.isHeapFault() && effect != Effect.DOUBLE_FREE);
    watched = symptom != null && isWatched ? symptom.sites() : Set.of();
    heap = effect.isHeapFault() ? new HeapWatch(stacks.files(), space) : null;
    race = new RaceWatch(watched);
    seeksWitness =
        plan.order().stream()
            .noneMatch(chain -> watched.stream().allMatch(site -> chain.sites().has(site)));
    modulesChanged();
  }

  RaceWatch race() {
    return race;
  }

  /** The order will not bring the two sides of a race together, so the race watch must. */
  void orderWasBroken() {
    seeksWitness = true;
  }

  void modulesChanged() {
    trapsBySite.clear();
    trapsByAddress.clear();
    Set<Site> sites = new TreeSet<>(watched);
    Chain.sitesOf(plan.order()).forEach(sites::add);
    for (Site site : sites) {
      List<Trap> found = traps.of(site, plan.siteMapping(), space);
      trapsBySite.put(site, found);
      found.forEach(
          trap -> trapsByAddress.computeIfAbsent(trap.address(), _ -> new ArrayList<>()).add(trap));
    }
    if (heap != null) {
      heap.modulesChanged();
    }
  }

  /** Where the thread must stop. The first get the debug registers. */
  List<Long> addressesFor(Task task) {
    List<Long> addresses = new ArrayList<>();
    Underway step = underway.get(task);
    if (step != null && step.end() != 0) {
      addresses.add(step.end());
    }
    for (Collection<Site> sites : List.of(order.sitesFor(task), watched)) {
      for (Site site : sites) {
        trapsBySite.getOrDefault(site, List.of()).forEach(trap -> addresses.add(trap.address()));
      }
    }
    if (heap != null) {
      addresses.addAll(heap.addressesFor(task));
    }
    return addresses;
  }

  boolean needsSingleStep(Task task) {
    Underway step = underway.get(task);
    return step != null && step.end() == 0;
  }

  Optional<Observed> hit(Task task) {
    Registers registers = task.registers;
    Underway step = underway.get(task);
    if (step != null
        && step.end() == registers.pc()
        && registers.stackPointer() >= step.stackPointer()) {
      finish(task);
    }
    Optional<Observed> seen = Optional.empty();
    List<Trap> here = new ArrayList<>(trapsByAddress.getOrDefault(registers.pc(), List.of()));
    here.removeIf(
        trap ->
            trap.returnAddress() != 0
                && trap.returnAddress() != space.word(registers.stackPointer()));
    if (!here.isEmpty()) {
      finish(task);
      conditionWaits.remove(task);
    }
    for (Trap trap : here) {
      Optional<Observed> met = arrive(task, trap);
      seen = seen.or(() -> met);
    }
    Optional<String> secondFree = heap == null ? Optional.empty() : heap.hit(task);
    return seen.or(() -> secondFree.map(remark -> heapFault(task, remark)));
  }

  private Optional<Observed> arrive(Task task, Trap trap) {
    LibraryCall call = LibraryCall.of(trap.operation());
    int steps = call.steps(task.registers);
    List<PendingAccess> touches =
        steps == 0 ? List.of() : PendingAccess.at(trap, task.registers, space);
    boolean isAtPoint = reachPoint(task, trap, steps, touches);
    if (call == LibraryCall.CONDITION_WAIT) {
      conditionWaits.put(task, trap);
    }
    if (!watched.contains(trap.site())) {
      return Optional.empty();
    }
    if (heap != null) {
      accessesToCheck.put(task, touches);
      return Optional.empty();
    }
    return race.arrive(task, trap.site(), touches, seeksWitness && !isAtPoint)
        .map(other -> new Observed(NativeOutcome.Ending.MET, "", List.of(other, task)));
  }

  private boolean reachPoint(Task task, Trap trap, int steps, List<PendingAccess> touches) {
    boolean isAtPoint =
        order.arrive(task, trap.site(), steps, touches, callers -> isCalledFrom(task, callers));
    if (isAtPoint) {
      boolean endsInCaller = trap.end() == 0 && trap.operation().isTailCall();
      long stackPointer = task.registers.stackPointer();
      long end = endsInCaller ? space.word(stackPointer) : trap.end();
      boolean isWoken = conditionWaits.containsKey(task);
      underway.put(
          task,
          new Underway(
              end,
              stackPointer,
              isWoken ? LibraryCall.ACQUISITION : LibraryCall.of(trap.operation())));
    }
    return isAtPoint;
  }

  /** The probe sees no frames of the C library, and an optimiser may have inlined a caller. */
  private boolean isCalledFrom(Task task, List<Site> callers) {
    if (callers.isEmpty()) {
      return true;
    }
    List<Site> stack = stacks.of(task).sites();
    int depth = 0;
    for (Site caller : callers) {
      List<Site> here = plan.siteMapping().of(caller);
      if (here.isEmpty() || LoadedModule.isInterposed(caller.module())) {
        continue;
      }
      do {
        depth++;
      } while (depth < stack.size() && !here.contains(stack.get(depth)));
    }
    return depth < stack.size();
  }

  /** The thread is about to go on. Only now can it be told what its access lands in. */
  Optional<Observed> leave(Task task) {
    race.leave(task);
    List<PendingAccess> touches = accessesToCheck.remove(task);
    HeapWatch blocks = heap;
    if (touches == null || blocks == null) {
      return Optional.empty();
    }
    return touches.stream()
        .flatMap(touch -> blocks.fault(touch, effect).stream())
        .findFirst()
        .map(remark -> heapFault(task, remark));
  }

  private static Observed heapFault(Task task, String remark) {
    return new Observed(NativeOutcome.Ending.HEAP_FAULT, remark, List.of(task));
  }

  void stepped(Task task) {
    if (needsSingleStep(task)) {
      finish(task);
    }
  }

  void sleeps(Task task) {
    Underway step = underway.get(task);
    if (step != null && step.call() != LibraryCall.ACQUISITION) {
      finish(task);
    }
  }

  /** A thread that is woken on a condition takes its second step there: it locks the mutex. */
  void woken(Task task) {
    Trap trap = conditionWaits.get(task);
    if (trap != null) {
      finish(task);
      reachPoint(task, trap, 1, List.of());
      conditionWaits.remove(task);
    }
  }

  void exits(Task task) {
    finish(task);
    order.arrive(task, Site.EXIT, 1, List.of(), _ -> true);
  }

  void finish(Task task) {
    underway.remove(task);
    Task next = order.pass(task);
    follower = next == null ? follower : next;
  }

  /** The thread that must follow the last step at once, if any. */
  Optional<Task> takeFollower() {
    Optional<Task> next = Optional.ofNullable(follower);
    follower = null;
    return next;
  }
}
