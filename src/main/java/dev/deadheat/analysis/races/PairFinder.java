package dev.deadheat.analysis.races;

import dev.deadheat.analysis.locks.HeldLock;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import it.unimi.dsi.fastutil.HashCommon;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The funnel: decides what two overlapping steps of different threads amount to. */
final class PairFinder {
  private final Catalog catalog;
  private final Plan plan;
  private final List<Candidate> candidates = new ArrayList<>();

  PairFinder(Catalog catalog, Plan plan) {
    this.catalog = catalog;
    this.plan = plan;
  }

  List<Candidate> candidates() {
    return candidates;
  }

  /** {@code thread} is the state of the later access's thread. */
  void consider(Access earlier, Access later, ThreadState thread) {
    Step a = earlier.step();
    Step b = later.step();
    if (!changes(a, b) && !changes(b, a) && !a.conflictsOnFile(b)) {
      return;
    }
    Catalog.Entry entry = catalog.entry(a, b);
    if (entry == null) {
      return;
    }
    HeldLock common = HeldLock.shared(earlier.held(), later.held());
    if ((a.kind().isAccess() && b.kind().isAccess()) || a.couldRace(b)) {
      catalog.countAccessPair(entry, common == null);
    }
    if (thread.alwaysFollows(earlier)) {
      return;
    }
    if (b.kind() == StepKind.FREE) {
      catalog.busySites().keepHook(a.site());
    }
    Candidate.Kind kind = kindOf(a, b, common != null);
    if (kind == Candidate.Kind.RACE) {
      catalog.countRootPair(entry, a, b);
    }
    HeldLock second = common == null ? null : HeldLock.find(later.held(), common.address());
    Step firstStep = common == null ? a : common.acquisition();
    Step secondStep = second == null ? b : second.acquisition();
    if (!firstStep.canBeHeld() || !secondStep.canBeHeld()) {
      return;
    }
    long key = flavour(a, firstStep, kind) + flavour(b, secondStep, kind);
    int variant = entry.addVariant(kind, key);
    boolean isOrdered = thread.followsInThisRun(earlier);
    if (kind == Candidate.Kind.RACE && !isOrdered && entry.noteUnordered()) {
      // It is all but sure to be a race, however often it has been seen in order.
      variant = 0;
    } else if (variant < 0 || catalog.areBothCrowded(firstStep.site(), secondStep.site())) {
      return;
    }
    catalog.addRivals(firstStep.site(), secondStep.site());
    if (kind == Candidate.Kind.ATOMICS) {
      // Without source an atomic load is a plain move, which is a switch point only if it is
      // watched.
      catalog.addSharedSites(a, b);
    }
    Set<Candidate.Trait> traits = EnumSet.noneOf(Candidate.Trait.class);
    if (kind == Candidate.Kind.RACE && entry.isCheck()) {
      traits.add(Candidate.Trait.CHECK);
    }
    if (!catalog.isFirstRun()) {
      traits.add(Candidate.Trait.DEEP);
    }
    if ((kind == Candidate.Kind.RACE || kind == Candidate.Kind.FILES) && isOrdered) {
      traits.add(Candidate.Trait.ORDERED);
    }
    HeldLock heldWhilePending = common == null ? earlier.held() : common.outer();
    Chain gate = gate(heldWhilePending, thread);
    candidates.add(new Candidate(kind, firstStep, secondStep, traits, gate, plan, variant));
  }

  /** Whether {@code step} can change what {@code other} does. */
  private static boolean changes(Step step, Step other) {
    return switch (step.kind()) {
      case WRITE, INIT, DESTROY -> true;
      // To unmap shared memory changes nothing for another process.
      case FREE ->
          !Step.isRunWide(step.address())
              || step.thread().name().sharesMemoryWith(other.thread().name());
      case ATOMIC_WRITE -> other.kind().isAccess();
      case SYNC -> other.kind() == StepKind.SYNC;
      default -> false;
    };
  }

  private static Candidate.Kind kindOf(Step a, Step b, boolean haveCommonLock) {
    if (haveCommonLock) {
      return Candidate.Kind.SECTIONS;
    }
    if (a.couldRace(b)) {
      return Candidate.Kind.RACE;
    }
    if (a.conflictsOnFile(b)) {
      return Candidate.Kind.FILES;
    }
    return a.kind() == b.kind() && a.kind() == StepKind.SYNC
        ? Candidate.Kind.SIGNALS
        : Candidate.Kind.ATOMICS;
  }

  /** A hash of what makes one side of a candidate worth its own try. */
  @SuppressWarnings("EnumOrdinal")
  private static long flavour(Step access, Step heldAt, Candidate.Kind kind) {
    long fields =
        ((long) access.context().id() << 32)
            + ((long) heldAt.context().id() << 6)
            + (ValueKind.of(access).ordinal() << 3)
            + kind.ordinal();
    return HashCommon.murmurHash3(fields);
  }

  /** A thread that is stopped with a lock held would keep the other from ever arriving. */
  private static @Nullable Chain gate(@Nullable HeldLock held, ThreadState other) {
    Chain gate = null;
    for (HeldLock lock = held; lock != null; lock = lock.outer()) {
      HeldLock passage = other.lastHoldOf(lock.address());
      if (passage != null
          && passage.time() > lock.time()
          && passage.excludes(lock)
          && passage.acquisition().canBeHeld()
          && lock.acquisition().canBeHeld()) {
        gate = Chain.of(Point.at(passage.acquisition()), Point.at(lock.acquisition()));
      }
    }
    return gate;
  }
}
