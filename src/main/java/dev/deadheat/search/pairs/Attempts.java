package dev.deadheat.search.pairs;

import dev.deadheat.analysis.locks.LockCycle;
import dev.deadheat.analysis.races.Candidate;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.SingleStepCandidate;
import dev.deadheat.analysis.races.ValueKind;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Turns a candidate into tries, and ranks them as RAProducer does: check, deep, then data pairs.
 */
final class Attempts {
  /** What each further try at one candidate adds to its rank. */
  private static final int LATER = 3;

  /** Puts every try at a favoured candidate before the first at any other. */
  private static final int FAVOURED = -100;

  /** As for a pair of two remote steps. */
  private static final int REMOTE = 16 * LATER;

  private final Catalog catalog;

  Attempts(Catalog catalog) {
    this.catalog = catalog;
  }

  Attempt first(Candidate candidate) {
    int rank = rank(candidate);
    Plan origin = candidate.origin();
    Point first = Point.at(candidate.first());
    Point second = Point.at(candidate.second());
    Chain flipped = Chain.witness(second, first);
    List<Chain> orders = new ArrayList<>();
    if (isCrowded(candidate)) {
      // Holding one thread is no use if another then does the same.
      Point all = Point.anyThreadAt(first.site()).with(Point.Flag.EVERY);
      orders.add(Chain.of(second.with(Point.Flag.MEET), all));
    }
    orders.add(flipped);
    orders.add(keptOrderComesFirst(candidate) ? 0 : orders.size(), Chain.witness(first, second));
    // The thread that overtakes may have to get much further before the other goes on.
    Chain overtaken = Chain.of(second.with(Point.Flag.MEET), first);
    orders.add(candidate.kind() == Candidate.Kind.RACE ? orders.size() : 1, overtaken);

    List<Attempt> later = new ArrayList<>();
    for (int i = 1; i < orders.size(); i++) {
      later.add(new Attempt(rank + LATER * i - 1, origin, gated(candidate, orders.get(i))));
    }
    List<Attempt> loose = new ArrayList<>();
    if (first.nth() > 1 || second.nth() > 1 || candidate.gate() != null) {
      // A hold can change how often the other thread comes by, so that its nth arrival never does.
      loose.add(new Attempt(rank + LATER, origin, List.of(seenInContexts(candidate).swapped())));
    }
    if (isCrowded(candidate)) {
      // Holding every arrival meets only the first. Where nothing ordered the two, the very
      // arrivals that were seen are all but sure to meet.
      boolean isLikely =
          candidate.kind() == Candidate.Kind.RACE && !candidate.is(Candidate.Trait.ORDERED);
      int delay = isLikely ? 1 : 2 * LATER;
      loose.add(new Attempt(rank + delay, origin, gated(candidate, flipped)));
    }
    return new Attempt(rank, origin, gated(candidate, orders.getFirst()), later, loose);
  }

  /** CONZZER's validation: the two accesses in the contexts in which they were seen, both ways. */
  Attempt inContexts(Candidate candidate) {
    int rank = rank(candidate);
    Plan origin = candidate.origin();
    Chain seen = seenInContexts(candidate);
    Chain order = keptOrderComesFirst(candidate) ? seen : seen.swapped();
    // The first arrival in a context may be at other memory, or come too early.
    Chain exact = Chain.witness(Point.at(candidate.second()), Point.at(candidate.first()));
    return new Attempt(
        rank,
        origin,
        gated(candidate, order),
        List.of(new Attempt(rank, origin, gated(candidate, order.swapped()))),
        List.of(new Attempt(rank + LATER, origin, gated(candidate, exact))));
  }

  /** Every thread of the cycle stops before its inner lock until nothing else can run. */
  static Attempt close(LockCycle cycle) {
    List<Chain> holds =
        cycle.acquisitions().stream()
            .map(step -> Chain.of(Point.at(step).with(Point.Flag.LAST)))
            .toList();
    return new Attempt(-LATER, cycle.origin(), holds);
  }

  Attempt use(SingleStepCandidate singleStep, Plan origin) {
    int rank =
        switch (singleStep.kind()) {
          case UNHEARD_SIGNAL, TIMER_TICK, AFTER_UNLOADING -> 0;
          case SIGNAL_LANDING -> 1;
          case LAST_BORROWING, INTERRUPTING_FORK -> 3;
          case SPURIOUS_WAKING -> 4;
          case OTHER_WAITER -> 5;
          case BORROWING -> 4 * LATER;
        };
    return new Attempt(
        rank + (catalog.isRemote(singleStep.step()) ? REMOTE : 0), origin, singleStep.chains());
  }

  static Attempt delayExit(Plan origin) {
    Chain hold = Chain.of(Point.anyThreadAt(Site.EXIT).with(Point.Flag.LAST));
    return new Attempt(0, origin, List.of(hold));
  }

  private static Chain seenInContexts(Candidate candidate) {
    return Chain.witness(
        Point.inContextOf(candidate.first()), Point.inContextOf(candidate.second()));
  }

  private static List<Chain> gated(Candidate candidate, Chain order) {
    Chain gate = candidate.gate();
    return gate == null ? List.of(order) : List.of(gate, order);
  }

  private boolean isCrowded(Candidate candidate) {
    Set<ThreadName> threads = catalog.arrivalsAt(candidate.first().site()).keySet();
    return threads.size() - (threads.contains(candidate.second().thread().name()) ? 1 : 0) > 1;
  }

  /**
   * The observed order is the more promising where the two back to back differ from it: a check
   * that is at once made stale, or a value that was gone again before it was read.
   */
  private static boolean keptOrderComesFirst(Candidate candidate) {
    Step first = candidate.first();
    Step second = candidate.second();
    if (first.kind().isRead()) {
      return candidate.is(Candidate.Trait.CHECK);
    }
    return second.kind().isRead()
        && ValueKind.of(first) != ValueKind.NONE
        && first.size() == second.size()
        && first.value() != second.value();
  }

  private int rank(Candidate candidate) {
    int rank =
        switch (candidate.kind()) {
          case RACE -> candidate.is(Candidate.Trait.CHECK) ? 0 : 2;
          case SECTIONS, ATOMICS, FILES -> 3;
          case SIGNALS -> 5;
        };
    boolean isHarmful = isHarmful(candidate.first()) || isHarmful(candidate.second());
    boolean reads = candidate.first().kind().isRead() || candidate.second().kind().isRead();
    int remoteness = catalog.remotenessOf(candidate);
    return rank
        + remoteness * remoteness * LATER
        + (catalog.isFavoured(candidate) ? FAVOURED : 0)
        + (candidate.is(Candidate.Trait.DEEP) ? -1 : 0)
        + (candidate.is(Candidate.Trait.ORDERED) ? 2 * LATER : 0)
        + (isHarmful ? -2 : candidate.variant() * LATER)
        + (candidate.kind() == Candidate.Kind.RACE && !reads && !isHarmful ? 1 : 0);
  }

  /** The end of an object, or a null pointer. */
  private static boolean isHarmful(Step step) {
    return step.kind() == StepKind.FREE
        || step.kind() == StepKind.DESTROY
        || step.kind() == StepKind.CLOSE
        || (step.size() == Long.BYTES && ValueKind.of(step) == ValueKind.ZERO);
  }
}
