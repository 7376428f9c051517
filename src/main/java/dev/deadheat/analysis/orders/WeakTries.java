package dev.deadheat.analysis.orders;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.OrderLog;
import dev.deadheat.model.run.RaceWitness;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Plans that repeat a run up to a read that could have gone otherwise, and then make it go so. A
 * run in which every atomic read what it had in an earlier one adds none.
 */
public final class WeakTries {
  private static final int MOST_WAITING = 4096;
  private static final int MOST_CHOICES = 8;
  private static final int MOST_RUNS_REMEMBERED = 1 << 20;

  /** A try is promising below this rank. Each like one before it adds 1 to its rank. */
  private static final int PROMISING = 4;

  private static final int RANKS_OF_A_FURTHER_CHOICE = 2;

  /** What makes tries alike. {@code kind} is null for the witness of an unordered pair. */
  private record Likeness(Site read, Site writer, Choice.@Nullable Kind kind, int earlierChoices) {}

  private record Try(Plan origin, Chain chain, int rank, long sequence) {}

  private final Predicate<Memory> isOfRuntime;
  private final SplittableRandom random;
  private final LongSet seenRuns = new LongOpenHashSet();
  private final Map<Likeness, Integer> counts = new HashMap<>();
  private final TreeSet<Try> waiting =
      new TreeSet<>(Comparator.comparingInt(Try::rank).thenComparingLong(Try::sequence));
  private long sequence;
  private int promisingLeft;
  private int promisingTried;

  /**
   * The state of a language's runtime gets no choice. It promises its users an order, so a stale
   * value there would show a fault that is not theirs.
   */
  public WeakTries(Predicate<Memory> isOfRuntime, SplittableRandom random) {
    this.isOfRuntime = isOfRuntime;
    this.random = random;
  }

  /** Of a run that followed memory orders. */
  public void learn(Plan plan, OrderLog log) {
    int choices = (int) Chain.choicesOf(plan.chains()).filter(Choice::isOfWeakMemory).count();
    if (seenRuns.size() == MOST_RUNS_REMEMBERED) {
      seenRuns.clear();
    }
    for (RaceWitness pair : log.unordered()) {
      Chain witness = Chain.witness(Point.at(pair.waiting()), Point.at(pair.arriving()));
      add(new Likeness(pair.arriving().site(), pair.waiting().site(), null, 0), plan, witness);
    }
    // Other plain accesses may lie between the same atomics.
    long signature = log.readsFrom();
    for (OrderLog.Offer offer : log.offers()) {
      signature += (long) offer.step().site().hashCode() * offer.writer().hashCode();
    }
    if (choices == MOST_CHOICES || !seenRuns.add(signature + choices)) {
      return;
    }
    List<OrderLog.Offer> offers = new ArrayList<>(log.offers());
    offers.removeIf(offer -> isOfRuntime.test(offer.memory()));
    Collections.shuffle(offers, random);
    for (OrderLog.Offer offer : offers) {
      add(
          new Likeness(offer.step().site(), offer.writer(), offer.choice().kind(), choices),
          plan,
          Chain.choosing(offer.step(), offer.choice()));
    }
  }

  private void add(Likeness likeness, Plan origin, Chain chain) {
    int alike = counts.merge(likeness, 1, Integer::sum) - 1;
    int rank = alike + RANKS_OF_A_FURTHER_CHOICE * likeness.earlierChoices();
    waiting.add(new Try(origin, chain, rank, sequence++));
    promisingLeft += rank < PROMISING ? 1 : 0;
    if (waiting.size() > MOST_WAITING) {
      promisingLeft -= waiting.removeLast().rank() < PROMISING ? 1 : 0;
    }
  }

  /** The best that waits. */
  public Optional<Plan> next() {
    Optional<Try> next = Optional.ofNullable(waiting.pollFirst());
    if (next.filter(best -> best.rank() < PROMISING).isPresent()) {
      promisingLeft--;
      promisingTried++;
    }
    return next.map(best -> best.origin().then(List.of(best.chain())));
  }

  public int promisingLeft() {
    return promisingLeft;
  }

  public int promisingTried() {
    return promisingTried;
  }
}
