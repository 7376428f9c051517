package dev.deadheat.diagnosis.minimize;

import static java.util.Objects.requireNonNull;

import dev.deadheat.diagnosis.RunBudget;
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
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds orders that are each needed, and that together give a failure whatever the policy does.
 *
 * <p>An order is tested against a few policies, the challengers. What survives is run under fresh
 * seeds, and a seed that does not fail becomes a challenger for another round.
 */
final class Shrinker {
  static final int FRESH_SEEDS = 20;

  /** The fewest with which an order can be clearly above its opposite. */
  private static final int FEWEST_SEEDS = 5;

  private static final int FIRST_CHALLENGERS = 4;
  private static final int MOST_ROUNDS = 8;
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

  /** The last challenger that did not fail, with the order that it was given. */
  private @Nullable Plan escape;

  private boolean missesByChance;

  /** Without budget it only measures, and without time it makes no run at all. */
  Shrinker(
      Predicate<Plan> fails,
      Policy nonPreemptive,
      Supplier<Policy> freshPolicy,
      BooleanSupplier hasBudget,
      BooleanSupplier hasTime) {
    this.hasTime = hasTime;
    this.fails = fails;
    this.freshPolicy = freshPolicy;
    this.hasBudget = hasBudget;
    challengers.add(nonPreemptive);
    Stream.generate(freshPolicy).limit(FIRST_CHALLENGERS).forEach(challengers::add);
  }

  /** For runs that now and then miss by chance, which would keep needless edges in an order. */
  void allowForChance() {
    missesByChance = true;
  }

  void challengeWith(Policy policy) {
    challengers.addFirst(policy);
  }

  /**
   * Empty if not even all the edges make the failure certain. {@code arrange} puts the likeliest
   * last.
   */
  Optional<Result> shrink(EdgeSet edges, UnaryOperator<List<Edge>> arrange) {
    Result best = null;
    for (int round = 0; round < MOST_ROUNDS && hasBudget.getAsBoolean(); round++) {
      List<Chain> enough = sufficientEnd(edges, arrange);
      while (enough == null
          && hasBudget.getAsBoolean()
          && edges.learnFrom(requireNonNull(escape))) {
        enough = sufficientEnd(edges, arrange);
      }
      if (enough == null) {
        break;
      }
      List<Chain> order = edges.inTime(minimise(enough, rest -> isEnough(rest, edges)));
      boolean ranOut = !hasBudget.getAsBoolean();
      Result result = confirm(order).cutShortIf(ranOut);
      if (best == null || result.rate().failures() >= best.rate().failures()) {
        best = result;
      }
      if (isSettled(result)) {
        break;
      }
    }
    return Optional.ofNullable(best);
  }

  boolean isSettled(Result result) {
    Story.Rate rate = result.rate();
    return rate.isAlways() || (missesByChance && rate.failures() >= FRESH_SEEDS - 1);
  }

  /** Empty unless this one chain gives the failure under every challenger. */
  Optional<Result> tryAlone(Chain chain) {
    return Optional.of(List.of(chain)).filter(this::beatsChallengers).map(this::confirm);
  }

  /** The cause is seldom long before the failure, so ever longer ends of the run are tried. */
  private @Nullable List<Chain> sufficientEnd(EdgeSet set, UnaryOperator<List<Edge>> arrange) {
    List<Edge> edges = arrange.apply(set.all());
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
      if (isEnough(order, set)) {
        return order;
      }
      if (length >= Math.min(edges.size(), MOST_EDGES)) {
        break;
      }
    }
    return null;
  }

  <T> List<T> minimise(List<T> items, Predicate<List<T>> isEnough) {
    return RunBudget.minimise(items, isEnough, hasBudget);
  }

  /** Where holds are given up, the later chain yields first. So an order is run as it is stated. */
  private boolean isEnough(List<Chain> order, EdgeSet edges) {
    return beatsChallengers(edges.inTime(order));
  }

  private boolean beatsChallengers(List<Chain> order) {
    for (int i = 0; i < challengers.size(); i++) {
      if (!hasBudget.getAsBoolean()) {
        return false;
      }
      Plan plan = Plan.of(challengers.get(i)).withChains(order);
      if (!fails.test(plan) && !(missesByChance && fails.test(plan))) {
        escape = plan;
        challengers.addFirst(challengers.remove(i));
        return false;
      }
    }
    return true;
  }

  /** One time in three, an order that fails in 95% of runs does so under all the fresh seeds. */
  private Result confirm(List<Chain> order) {
    Result first = measure(order);
    if (!first.rate().isAlways() || missesByChance || !hasBudget.getAsBoolean()) {
      return first;
    }
    Result second = measure(order);
    return second.rate().failures() == second.rate().runs() ? first : second;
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
