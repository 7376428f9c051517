package dev.deadheat.search;

import static dev.deadheat.search.Runs.site;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.analysis.races.Discoveries;
import dev.deadheat.analysis.races.SingleStepCandidate;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class SamplingTest {
  private final Runs runs = new Runs();

  private Sampling mixed(long seed) {
    return Sampling.mixed(runs.known.catalog(), new SplittableRandom(seed));
  }

  private static List<Policy> policies(Sampling sampling, int count) {
    return Runs.drive(sampling, count, Runs::quiet).stream().map(Plan::policy).toList();
  }

  @Test
  void policiesTakeTurnsAndSwitchAtTheSitesOfAllPairs() {
    Sampling sampling = mixed(1);
    sampling.learn(runs.firstWithReadsAt(1, 2));
    List<Policy> policies = policies(sampling, 60);

    assertThat(policies)
        .extracting(Policy::kind)
        .startsWith(Policy.Kind.POS, Policy.Kind.SURW, Policy.Kind.PCT, Policy.Kind.POS);
    assertThat(policies)
        .extracting(Policy::watched)
        .containsOnly(Set.of(site(1), site(2), site(101), site(102)));
    assertThat(policies).extracting(Policy::seed).doesNotHaveDuplicates();
    assertThat(policies)
        .filteredOn(policy -> policy.kind() == Policy.Kind.PCT)
        .extracting(Policy::depth)
        .containsOnly(1, 2, 3, 4);
  }

  @Test
  void aWalkIsOnOneVariableAndWaitsUntilOneIsKnown() {
    Sampling sampling = mixed(1);
    assertThat(policies(sampling, 3))
        .extracting(Policy::kind)
        .containsOnly(Policy.Kind.POS, Policy.Kind.PCT);

    sampling.learn(runs.firstWithReadsAt(1, 2));
    Map<ThreadName, Long> onceEach =
        Map.of(ThreadName.MAIN.child(1), 1L, ThreadName.MAIN.child(2), 1L);
    assertThat(policies(sampling, 60))
        .filteredOn(policy -> policy.kind() == Policy.Kind.SURW)
        .extracting(Policy::walk)
        .containsOnly(
            new Policy.Walk(Set.of(site(1), site(101)), onceEach),
            new Policy.Walk(Set.of(site(2), site(102)), onceEach));
  }

  @Test
  void aSeedRepeatsThePlans() {
    assertThat(policies(mixed(1), 9))
        .isEqualTo(policies(mixed(1), 9))
        .isNotEqualTo(policies(mixed(2), 9));
  }

  @Test
  void pctAloneHasDepthThreeAndSpansTheLongestRunThatEnded() {
    Sampling pct = Sampling.pctAlone(runs.known.catalog(), new SplittableRandom(1));
    Plan plan = Plan.of(Policy.nonPreemptive(0));
    pct.learn(Runs.observation(plan, Outcome.Ending.EXITED, 500, 0, Discoveries.NONE, false));
    pct.learn(Runs.observation(plan, Outcome.Ending.TIMED_OUT, 9000, 0, Discoveries.NONE, false));

    assertThat(policies(pct, 5))
        .extracting(policy -> List.of(policy.kind(), policy.depth(), policy.window()))
        .containsOnly(List.of(Policy.Kind.PCT, 3, new Policy.Window(0, 500)));
  }

  @Test
  void aboutOneRunInFourMakesAChoiceThatARunHasShown() {
    Step wait = runs.step(1, StepKind.SYNC, 5, 64);
    List<Chain> spurious = List.of(Chain.of(Point.at(wait).choosing(Choice.SPURIOUS_WAKE_UP)));
    SingleStepCandidate found =
        new SingleStepCandidate(SingleStepCandidate.Kind.SPURIOUS_WAKING, wait, spurious);
    Discoveries discoveries = new Discoveries(List.of(), List.of(), List.of(found), false);
    Sampling sampling = mixed(1);
    sampling.learn(
        Runs.observation(
            Plan.of(Policy.nonPreemptive(0)), Outcome.Ending.EXITED, 0, 0, discoveries, false));

    assertThat(Runs.drive(sampling, 400, Runs::quiet))
        .extracting(Plan::chains)
        .filteredOn(chains -> !chains.isEmpty())
        .hasSizeBetween(75, 125)
        .containsOnly(spurious);
  }
}
