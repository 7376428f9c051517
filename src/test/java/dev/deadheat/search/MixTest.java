package dev.deadheat.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class MixTest {
  /** Its plans have its number as their seed. */
  private static final class Member implements Strategy {
    final int number;
    boolean hasPlans = true;
    int runsHeardOf;

    Member(int number) {
      this.number = number;
    }

    @Override
    public Optional<Plan> propose() {
      return hasPlans ? Optional.of(Plan.of(Policy.nonPreemptive(number))) : Optional.empty();
    }

    @Override
    public void learn(Observation observation) {
      runsHeardOf++;
    }
  }

  private final Member first = new Member(1);
  private final Member second = new Member(2);

  private static long countOf(Member member, List<Plan> plans) {
    return plans.stream().filter(plan -> plan.policy().seed() == member.number).count();
  }

  @Test
  void aHeadStartGivesMoreOfTheFirstRunsAndThenFades() {
    Mix mix = new Mix().add(first, 3).add(second, 0);
    assertThat(countOf(first, Runs.drive(mix, 10, Runs::quiet))).isEqualTo(8);
    Runs.drive(mix, 200, Runs::quiet);
    assertThat(countOf(first, Runs.drive(mix, 100, Runs::quiet))).isBetween(49L, 51L);
  }

  @Test
  void newsEarnsRunsButStarvesNoOther() {
    Mix mix = new Mix().add(first, 0).add(second, 0);
    List<Plan> plans =
        Runs.drive(
            mix,
            600,
            plan ->
                plan.policy().seed() == second.number ? Runs.newFailure(plan) : Runs.quiet(plan));
    assertThat(countOf(first, plans)).isBetween(100L, 105L);
  }

  @Test
  void everyStrategyHearsOfEveryRun() {
    Mix mix = new Mix().add(first, 0).add(second, 0);
    Runs.drive(mix, 4, Runs::quiet);
    mix.learn(Runs.quiet(Plan.of(Policy.nonPreemptive(0))));
    assertThat(List.of(first.runsHeardOf, second.runsHeardOf)).containsExactly(5, 5);
  }

  @Test
  void oneWithNoPlansIsPassedOverAndSavesUpNoRuns() {
    Mix mix = new Mix().add(first, 0).add(second, 0);
    first.hasPlans = false;
    assertThat(countOf(second, Runs.drive(mix, 100, Runs::quiet))).isEqualTo(100);
    first.hasPlans = true;
    assertThat(countOf(first, Runs.drive(mix, 10, Runs::quiet))).isBetween(5L, 6L);

    first.hasPlans = false;
    second.hasPlans = false;
    assertThat(mix.propose()).isEmpty();
  }
}
