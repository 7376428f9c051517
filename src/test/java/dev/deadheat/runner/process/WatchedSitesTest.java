package dev.deadheat.runner.process;

import static dev.deadheat.testing.Targets.UNRECORDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.analysis.races.Policies;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Targets;
import dev.deadheat.testing.Toolchain;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A recorded run enters the scheduler at each watched site and atomic, and other runs only where
 * they must.
 */
class WatchedSitesTest {
  private static final RunOptions RECORDED = UNRECORDED.withRecording(Recording.distinct(16));

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "src/test/resources/programs/long/sums_and_spins.c,true",
    "src/test/resources/programs/long/sums_and_spins.c,false",
    "bench/programs/weak_ring.c,true",
    "bench/programs/weak_ring.c,false"
  })
  void aPlanMakesTheSameChoicesWithAndWithoutRecording(String name, boolean hasHooks) {
    Path program =
        new Sample(Shell.HOME.resolve(name))
            .buildWith(hasHooks ? Shell.CC : "gcc", Toolchain.GCC.in(folder), "-DITEMS=5000");
    try (ProcessTarget target = Targets.of(program)) {
      Set<Site> sites = new HashSet<>();
      target.run(
          Plan.of(Policy.nonPreemptive(1)),
          RECORDED,
          step -> {
            if (!step.kind().isAtomic()) {
              sites.add(step.site());
            }
          });
      long switchPoints =
          target
              .run(Plan.of(Policies.pct(0, 1, 1, sites)), UNRECORDED, TraceSink.NONE)
              .tally()
              .switchPoints();
      assertThat(switchPoints).isGreaterThan(20_000);

      for (long seed = 1; seed <= 10; seed++) {
        for (Policy policy :
            List.of(
                Policies.pct(seed, 4, switchPoints, sites),
                Policies.partialOrder(seed, switchPoints, sites))) {
          Outcome slow = target.run(Plan.of(policy), RECORDED, TraceSink.NONE);
          Outcome quick = target.run(Plan.of(policy), UNRECORDED, TraceSink.NONE);
          Outcome followed =
              target.run(Plan.of(policy).followingOrders(), UNRECORDED, TraceSink.NONE);

          assertThat(quick.switches()).isNotEmpty().isEqualTo(slow.switches());
          assertThat(followed.switches()).isEqualTo(slow.switches());
          assertThat(quick.tally().switchPoints()).isEqualTo(slow.tally().switchPoints());
          assertThat(quick.witnesses()).hasSameSizeAs(slow.witnesses());
        }
      }
    }
  }
}
