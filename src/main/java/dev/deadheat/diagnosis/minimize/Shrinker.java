package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.finding.Story;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds orders that are each needed, and that together give a failure whatever the free choices.
 *
 * <p>An order is tested against a few policies, the challengers. What survives is run under fresh
 * seeds, and a seed that does not fail becomes a challenger for another round.
 */
final class Shrinker {
  static final int FRESH_SEEDS = 20;

  /** The fewest with which an order can be clearly above its opposite. */
  private static final int FEWEST_SEEDS = 5;

  private static final int FIRST_CHALLENGERS = 4;
  private static final int MOST_ROUNDS = 5;
  private static final int MOST_EDGES = 768;

  /** {@code witness} is a plan with this order that showed the failure, if one did. */
  record Result(List<Chain> order, Story.Rate rate, @Nullable Plan witness, boolean isCutShort) {
    Result cutShortIf(boolean ranOut) {
      return new Result(order, rate, witness, isCutShort || ranOut);
    }
  }

  private final Predicate<Plan> fails;
  private final Supplier<Policy> freshPolicy;
  private final BooleanSupplier hasBudget;
  private final BooleanSupplier hasTime;
  private final List<Policy> challengers = new ArrayList<>();

  /** Without budget it only measures, and without time it makes no run at all. */
  Shrinker(
      Predicate<Plan> fails,
      Policy calm,
      Supplier<Policy> freshPolicy,
      BooleanSupplier hasBudget,
      BooleanSupplier hasTime) {
    this.hasTime = hasTime;
    this.fails = fails;
    this.freshPolicy = freshPolicy;
    this.hasBudget = hasBudget;
    challengers.add(calm);
    Stream.generate(freshPolicy).limit(FIRST_CHALLENGERS).forEach(challengers::add);
  }

  void challengeWith(Policy policy) {
    challengers.addFirst(policy);
  }

  /** Empty if not even all the edges make the failure certain. */
  Optional<Result> shrink(List<Edge> edges) {
    Result best = null;
    for (int round = 0; round < MOST_ROUNDS && hasBudget.getAsBoolean(); round++) {
      List<Chain> enough = sufficientEnd(edges);
      if (enough == null) {
        break;
      }
      List<Chain> order = minimise(enough, this::beatsChallengers);
      boolean ranOut = !hasBudget.getAsBoolean();
      Result result = measure(order).cutShortIf(ranOut);
      if (best == null || result.rate().failures() >= best.rate().failures()) {
        best = result;
      }
      if (result.rate().isAlways()) {
        break;
      }
    }
    return Optional.ofNullable(best);
  }

  /** Empty unless this one chain makes the failure certain. */
  Optional<Result> tryAlone(Chain chain) {
    return Optional.of(List.of(chain))
        .filter(this::beatsChallengers)
        .map(this::measure)
        .filter(result -> result.rate().isAlways());
  }

  /** The cause is seldom long before the failure, so ever longer ends of the run are tried. */
  private @Nullable List<Chain> sufficientEnd(List<Edge> edges) {
    for (int length = 0; hasBudget.getAsBoolean(); length = Math.max(12, 4 * length)) {
      int start = Math.max(0, edges.size() - length);
      // However early a choice was made, no later order can stand in for it.
      Stream<Edge> choices =
          edges.subList(0, start).stream().filter(edge -> edge.kind() == Edge.Kind.CHOICE);
      List<Chain> order =
          Stream.concat(choices, edges.subList(start, edges.size()).stream())
              .sorted(Comparator.comparing(Edge::kind))
              .map(Edge::chain)
              .toList();
      if (beatsChallengers(order)) {
        return order;
      }
      if (length >= Math.min(edges.size(), MOST_EDGES)) {
        break;
      }
    }
    return null;
  }

  /** Drops ever smaller stretches, from the front, for as long as what is left is enough. */
  <T> List<T> minimise(List<T> items, Predicate<List<T>> isEnough) {
    List<T> kept = items;
    for (int stretch = Integer.highestOneBit(items.size()); stretch > 0; stretch /= 2) {
      for (int start = 0; start < kept.size() && hasBudget.getAsBoolean(); ) {
        List<T> rest = new ArrayList<>(kept);
        rest.subList(start, Math.min(start + stretch, kept.size())).clear();
        if (isEnough.test(rest)) {
          kept = rest;
        } else {
          start += stretch;
        }
      }
    }
    return kept;
  }

  private boolean beatsChallengers(List<Chain> order) {
    for (int i = 0; i < challengers.size(); i++) {
      if (!hasBudget.getAsBoolean()) {
        return false;
      }
      if (!fails.test(Plan.of(challengers.get(i)).withChains(order))) {
        challengers.addFirst(challengers.remove(i));
        return false;
      }
    }
    return true;
  }

  /** Once the budget is spent it makes do with a few seeds, so that there is always a figure. */
  Result measure(List<Chain> order) {
    int failures = 0;
    int runs = 0;
    Plan witness = null;
    for (; runs < FRESH_SEEDS && (runs < FEWEST_SEEDS || hasBudget.getAsBoolean()); runs++) {
      Plan plan = Plan.of(freshPolicy.get()).withChains(order);
      if (hasTime.getAsBoolean() && fails.test(plan)) {
        failures++;
        witness = plan;
      } else if (!hasTime.getAsBoolean()) {
        break;
      } else if (runs - failures < 2) {
        challengers.addFirst(plan.policy());
      }
    }
    return new Result(order, new Story.Rate(failures, runs), witness, runs < FEWEST_SEEDS);
  }
}
