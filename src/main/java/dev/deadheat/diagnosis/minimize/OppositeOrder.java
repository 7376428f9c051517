package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.finding.Story;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Point;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The opposite of an order, and how often that failed.
 *
 * @param swapped the chain that was turned round; null if the order, or its choices of weak memory,
 *     were left out
 */
record OppositeOrder(List<Chain> order, @Nullable Chain swapped, Story.Rate rate) {
  private static final int MOST_PAIRS = 3;

  /** An opposite that fails no more often than this is not improved on. */
  private static final double RARE = 0.2;

  /** The opposite that fails least. The last of the likeliest pairs is turned round first. */
  static OppositeOrder of(
      List<Chain> order, Predicate<Chain> isLikely, Shrinker shrinker, BooleanSupplier hasBudget) {
    List<Chain> pairs =
        order.reversed().stream()
            .filter(chain -> chain.points().size() == 2)
            .sorted(Comparator.comparing(chain -> !isLikely.test(chain)))
            .limit(MOST_PAIRS)
            .toList();
    List<Chain> sequential =
        order.stream()
            .filter(chain -> Chain.choicesOf(List.of(chain)).noneMatch(Choice::isOfWeakMemory))
            .toList();
    OppositeOrder best =
        sequential.size() == order.size()
            ? null
            : new OppositeOrder(sequential, null, shrinker.measure(sequential).rate());
    for (boolean holdsAll : List.of(false, true)) {
      for (Chain pair : pairs) {
        if (best != null && (best.rate.share() <= RARE || !hasBudget.getAsBoolean())) {
          return best;
        }
        List<Chain> opposite = opposite(order, pair, holdsAll);
        OppositeOrder next = new OppositeOrder(opposite, pair, shrinker.measure(opposite).rate());
        best = best == null || next.isBetterThan(best) ? next : best;
      }
    }
    return best != null
        ? best
        : new OppositeOrder(List.of(), null, shrinker.measure(List.of()).rate());
  }

  private boolean isBetterThan(OppositeOrder other) {
    return rate.runs() >= other.rate.runs() && rate.failures() < other.rate.failures();
  }

  /**
   * In a loop, the next lap or another thread can do what the moved step did. With {@code
   * holdsAll}, every arrival at its site waits for as long as others can run.
   */
  private static List<Chain> opposite(List<Chain> order, Chain pair, boolean holdsAll) {
    List<Chain> opposite = new ArrayList<>(order);
    opposite.set(order.indexOf(pair), pair.swapped());
    if (!holdsAll) {
      return opposite;
    }
    Point all = Point.anyThreadAt(pair.first().site()).with(Point.Flag.EVERY).with(Point.Flag.LAST);
    return Stream.concat(opposite.stream(), Stream.of(Chain.of(all))).toList();
  }
}
