package dev.deadheat.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.finding.Shard;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.search.pairs.PairSearch;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PairSearchTest {
  private static PairSearch searchOf(Runs runs, boolean isChecker, int... reads) {
    PairSearch search = new PairSearch(runs.known, null, isChecker, new SplittableRandom(1));
    search.learn(runs.firstWithReadsAt(reads));
    return search;
  }

  /** The offsets of the sites of each try that is left, in the order that it asks for. */
  private static List<List<Long>> tries(PairSearch search, Function<Plan, Observation> run) {
    List<List<Long>> orders = new ArrayList<>();
    while (search.hasTriesLeft()) {
      search
          .propose()
          .ifPresent(
              plan -> {
                orders.add(
                    plan.chains().getLast().points().stream()
                        .map(point -> point.site().offset())
                        .toList());
                search.learn(run.apply(plan));
              });
    }
    return orders;
  }

  @Test
  void hasNoPlanBeforeARunShowsAPair() {
    assertThat(searchOf(new Runs(), false).propose()).isEmpty();
  }

  @Test
  void flipsACheckPairBeforeADataPairAndLaterTriesBothAsSeen() {
    PairSearch search = searchOf(new Runs(), false, 1, 2);
    assertThat(search.candidatesLeft()).isEqualTo(2);

    assertThat(tries(search, Runs::quiet))
        .startsWith(List.of(2L, 102L), List.of(1L, 101L))
        .contains(List.of(102L, 2L), List.of(101L, 1L));
    assertThat(List.of(search.candidatesTried(), search.candidatesLeft())).containsExactly(2, 0);
  }

  @Test
  void anOrderThatCannotBeKeptIsNeitherFollowedUpNorCombined() {
    PairSearch search = searchOf(new Runs(), false, 1);
    assertThat(tries(search, Runs::withBrokenHold)).containsExactly(List.of(1L, 101L));
    assertThat(search.propose()).isEmpty();
  }

  @Test
  void ordersThatWereKeptAreCombinedInTheEnd() {
    PairSearch search = searchOf(new Runs(), false, 1, 2);
    Set<Chain> kept = new HashSet<>();
    tries(
        search,
        plan -> {
          kept.addAll(plan.chains());
          return Runs.quiet(plan);
        });

    assertThat(Runs.drive(search, 20, Runs::quiet))
        .extracting(Plan::chains)
        .allSatisfy(chains -> assertThat(chains).isNotEmpty().isSubsetOf(kept))
        .anyMatch(chains -> chains.size() > 1);
  }

  @Test
  void aResumeRepeatsOnlyATryThatFailed() {
    Runs earlier = new Runs();
    PairSearch search = searchOf(earlier, false, 1, 2);
    search.learn(Runs.quiet(search.propose().orElseThrow()));
    search.learn(Runs.newFailure(search.propose().orElseThrow()));
    List<List<Long>> rest =
        tries(
            searchOf(new Runs(Shard.WHOLE, earlier.known.triedOrders().entries()), false, 1, 2),
            Runs::quiet);

    List<List<Long>> all = tries(searchOf(new Runs(), false, 1, 2), Runs::quiet);
    assertThat(rest).isNotEmpty().isEqualTo(all.subList(1, all.size()));
  }

  @Test
  void shardsShareOutThePairs() {
    int[] reads = IntStream.rangeClosed(1, 12).toArray();
    List<List<Long>> together = new ArrayList<>();
    for (int index = 0; index < 2; index++) {
      List<List<Long>> own =
          tries(
              searchOf(new Runs(new Shard(index, 2), Map.of()), false, reads),
              Runs::withBrokenHold);
      assertThat(own).isNotEmpty();
      together.addAll(own);
    }
    assertThat(together)
        .containsExactlyInAnyOrderElementsOf(
            tries(searchOf(new Runs(), false, reads), Runs::withBrokenHold));
  }

  @Test
  void asACheckerItOnlyTriesBothOrders() {
    PairSearch checker = searchOf(new Runs(), true, 1);
    assertThat(tries(checker, Runs::quiet)).containsExactly(List.of(1L, 101L), List.of(101L, 1L));
    assertThat(checker.propose()).isEmpty();
  }
}
