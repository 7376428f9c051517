package dev.deadheat.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.analysis.Catalog;
import dev.deadheat.analysis.FoundLocks;
import dev.deadheat.binary.Modules;
import dev.deadheat.model.Deadline;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Policy;
import dev.deadheat.model.Story.Caveat;
import dev.deadheat.model.Story.Rate;
import dev.deadheat.model.Supervisor;
import dev.deadheat.target.Target;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import dev.deadheat.testing.Targets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExplainerTest {
  @TempDir Path folder;

  /** The deadline here is a number of runs, so that it falls in each phase in turn. */
  @Test
  void atTheDeadlineItStopsWithAScheduleAndSaysSo() {
    Path program =
        Snippets.build(
            Shell.in(folder),
            """
            _Atomic int count;
            void add(void) { count = count + 1; }
            int main(void) { both(add, add); assert(count == 2); }
            """);
    try (Target target = Targets.of(program)) {
      Bench bench = new Bench(target, Targets.UNRECORDED, 0, () -> {});
      Plan base = Plan.of(Policy.calm(0));
      Supervisor supervisor = new Supervisor(() -> false, Deadline.after(null));
      Catalog catalog = new Catalog(_ -> false, FoundLocks.in(new Modules(), supervisor));
      Laboratory lab =
          new Laboratory(
              bench, new Symptoms(bench::modules), catalog, base, new SplittableRandom(1));
      Supplier<Policy> fresh = lab.freshPolicies(bench.run(base), Set.of());
      FailingRun failing = firstFailure(lab, fresh);

      for (int allowed : List.of(0, 1, 4, 15, 30, 45)) {
        long last = bench.runs() + allowed;
        bench.limitTime(() -> Duration.ofHours(bench.runs() < last ? 1 : -1));
        Diagnosis cut = new Explainer(lab, failing, base.policy(), fresh).explain();
        assertThat(bench.runs()).isEqualTo(last);
        assertThat(cut.outline().caveats())
            .contains(Caveat.CUT_SHORT)
            .doesNotContain(Caveat.UNREPEATABLE);
        assertThat(cut.needsNoOrder()).isFalse();
        Plan saved = cut.run().replay(cut.order()).plan();
        assertThat(lab.repeat(saved, failing.conditions(), failing.symptom())).isPresent();
      }

      bench.limitTime(() -> Duration.ofHours(1));
      Diagnosis whole = new Explainer(lab, failing, base.policy(), fresh).explain();
      assertThat(whole.outline().caveats()).isEmpty();
      assertThat(whole.rate()).isEqualTo(new Rate(20, 20));
    }
  }

  private static FailingRun firstFailure(Laboratory lab, Supplier<Policy> fresh) {
    return Stream.generate(() -> Plan.of(fresh.get()))
        .limit(1000)
        .flatMap(
            plan -> {
              Outcome outcome = lab.bench().run(plan);
              return lab.symptoms().of(outcome).stream()
                  .map(symptom -> new FailingRun(plan, Targets.UNRECORDED, outcome, symptom));
            })
        .findFirst()
        .orElseThrow();
  }

  @Test
  void anOrderMustFailClearlyMoreOftenThanItsOpposite() {
    assertThat(new Rate(20, 20).isClearlyAbove(new Rate(12, 20))).isTrue();
    assertThat(new Rate(20, 20).isClearlyAbove(new Rate(13, 20))).isFalse();
    assertThat(new Rate(5, 5).isClearlyAbove(new Rate(0, 5))).isTrue();
    assertThat(new Rate(4, 20).isClearlyAbove(new Rate(0, 20))).isFalse();
    assertThat(new Rate(20, 20).isClearlyAbove(new Rate(0, 0))).isFalse();
  }
}
