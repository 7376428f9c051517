package dev.deadheat.diagnosis.minimize;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.analysis.locks.FoundLocks;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.binary.Modules;
import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.Symptoms;
import dev.deadheat.model.Deadline;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.Story.Caveat;
import dev.deadheat.model.finding.Story.Rate;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.runner.Target;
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
      RunExecutor executor = new RunExecutor(target, Targets.UNRECORDED, 0, () -> {});
      Plan base = Plan.of(Policy.nonPreemptive(0));
      Supervisor supervisor = new Supervisor(() -> false, Deadline.after(null));
      Catalog catalog = new Catalog(_ -> false, FoundLocks.in(new Modules(), supervisor));
      DiagnosisContext context =
          new DiagnosisContext(
              executor, new Symptoms(executor::modules), catalog, base, new SplittableRandom(1));
      Supplier<Policy> fresh = context.freshPolicies(executor.run(base), Set.of());
      FailingRun failing = firstFailure(context, fresh);

      for (int allowed : List.of(0, 1, 4, 15, 30, 45)) {
        long last = executor.runs() + allowed;
        executor.limitTime(() -> Duration.ofHours(executor.runs() < last ? 1 : -1));
        Diagnosis cut = new Explainer(context, failing, base.policy(), fresh).explain();
        assertThat(executor.runs()).isEqualTo(last);
        assertThat(cut.outline().caveats())
            .contains(Caveat.CUT_SHORT)
            .doesNotContain(Caveat.UNREPEATABLE);
        assertThat(cut.needsNoOrder()).isFalse();
        Plan saved = cut.run().replay(cut.order()).plan();
        assertThat(context.repeat(saved, failing.runOptions(), failing.symptom())).isPresent();
      }

      executor.limitTime(() -> Duration.ofHours(1));
      Diagnosis whole = new Explainer(context, failing, base.policy(), fresh).explain();
      assertThat(whole.outline().caveats()).isEmpty();
      assertThat(whole.rate()).isEqualTo(new Rate(20, 20));
    }
  }

  private static FailingRun firstFailure(DiagnosisContext context, Supplier<Policy> fresh) {
    return Stream.generate(() -> Plan.of(fresh.get()))
        .limit(1000)
        .flatMap(
            plan -> {
              Outcome outcome = context.executor().run(plan);
              return context.symptoms().of(outcome).stream()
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
