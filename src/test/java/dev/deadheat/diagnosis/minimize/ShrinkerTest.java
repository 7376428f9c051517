package dev.deadheat.diagnosis.minimize;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.finding.Story;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class ShrinkerTest {
  /** In this model a run fails if it keeps every needed order, by a chain or by a seed's luck. */
  @Property(seed = "1", tries = 200)
  void keepsExactlyTheOrdersThatAreNeeded(
      @ForAll long seed, @ForAll @IntRange(min = 1, max = 300) int count) {
    SplittableRandom random = new SplittableRandom(seed);
    List<Edge> edges =
        IntStream.range(0, count)
            .mapToObj(
                i ->
                    new Edge(
                        Chain.of(
                            Point.anyThreadAt(new Site("/app", i)), Point.anyThreadAt(Site.EXIT)),
                        Edge.Kind.CONFLICT,
                        i))
            .toList();
    Set<Chain> needed =
        random
            .ints(random.nextInt(4), 0, count)
            .mapToObj(i -> edges.get(i).chain())
            .collect(Collectors.toSet());
    Predicate<Plan> fails =
        plan ->
            needed.stream()
                .allMatch(
                    chain ->
                        plan.chains().contains(chain)
                            || new SplittableRandom(
                                    plan.policy().seed() + chain.first().site().offset())
                                .nextBoolean());
    Shrinker shrinker =
        new Shrinker(
            fails,
            Policy.nonPreemptive(0),
            () -> Policy.nonPreemptive(random.nextLong()),
            () -> true,
            () -> true);

    Shrinker.Result result =
        shrinker.shrink(new EdgeSet(_ -> edges, _ -> Optional.empty()), List::copyOf).orElseThrow();
    assertThat(result.order()).containsExactlyInAnyOrderElementsOf(needed);
    assertThat(result.rate()).isEqualTo(new Story.Rate(20, 20));
  }
}
