package dev.deadheat.diagnosis.triage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.analysis.locks.FoundLocks;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.Policies;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.RunRecord;
import dev.deadheat.diagnosis.orders.ProgramFacts;
import dev.deadheat.model.Deadline;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.runner.Target;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import dev.deadheat.testing.Targets;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Gives triage random runs of small programs, with no search and no campaign around it. */
class TriageTest {
  private static final Plan BASE = Plan.of(Policy.nonPreemptive(0));
  private static final String ADD =
      """
      _Atomic int count;
      void add(void) {
        int old = count;
        count = old + 1;
      }
      """;

  @TempDir Path folder;

  private final class Runs implements AutoCloseable {
    final Modules modules = new Modules();
    final UsualOutcome usual = new UsualOutcome();
    final Target target;
    final RunExecutor executor;
    final Triage triage;
    int failing;

    Runs(String code, Runnable onFailure) {
      target = Targets.of(Snippets.build(Shell.in(folder), code));
      executor = new RunExecutor(target, Targets.UNRECORDED, 0, () -> {});
      Supervisor supervisor = new Supervisor(() -> false, Deadline.after(null));
      Catalog catalog = new Catalog(_ -> false, FoundLocks.in(modules, supervisor));
      triage =
          new Triage(
              executor,
              catalog,
              new ProgramFacts(_ -> List.of(), _ -> false),
              BASE,
              1,
              0,
              supervisor,
              onFailure);
    }

    /** The base plan, and then as many random ones. */
    void examine(int seeds) {
      for (int seed = 0; seed <= seeds; seed++) {
        Plan plan = seed == 0 ? BASE : Plan.of(Policies.partialOrder(seed, 100, Set.of()));
        Outcome outcome = executor.run(plan);
        failing += outcome.status() == 0 ? 0 : 1;
        triage.examine(new RunRecord(plan, outcome, executor.runs(), false, false), usual);
      }
    }

    List<Story> stories() {
      try (Symbolizer symbolizer = new Symbolizer(modules)) {
        return triage.findings(modules, symbolizer).all().stream()
            .map(Finding::harm)
            .map(harm -> Objects.requireNonNull(harm).story())
            .toList();
      }
    }

    @Override
    public void close() {
      target.close();
    }
  }

  @Test
  void oneCauseIsExplainedOnceWhicheverThreadsAndLapsItComesIn() {
    String code =
        ADD
            + """
            void twice(void) { for (int i = 0; i < 2; i++) add(); }
            int main(void) { both(twice, twice); return count != 4; }
            """;
    try (Runs runs = new Runs(code, () -> {})) {
      runs.examine(60);

      assertThat(runs.failing).isGreaterThan(5);
      assertThat(runs.triage.failureCount()).isEqualTo(1);
    }
  }

  @Test
  void twoCausesOfOneStatusAreTwoFindings() {
    String code =
        ADD
            + """
            _Atomic int stock = 2;
            void sell(void) {
              int left = stock;
              stock = left - 1;
            }
            int main(void) { both(add, add); both(sell, sell); return count != 2 || stock != 0; }
            """;
    try (Runs runs = new Runs(code, () -> {})) {
      runs.examine(60);

      assertThat(runs.stories())
          .allMatch(Story::isIsolated)
          .extracting(story -> story.steps().getFirst().place().function())
          .containsExactlyInAnyOrder("add", "sell");
    }
  }

  @Test
  void ifALaterRunEndsAsExpectedItIsTheFirstThatFailed() {
    String code = ADD + "int main(void) { both(add, add); return count == 2 ? 3 : 0; }";
    try (Runs runs = new Runs(code, () -> {})) {
      runs.examine(0);
      assertThat(runs.triage.symptoms()).isEmpty();

      runs.examine(60);
      assertThat(runs.triage.symptoms()).containsOnly(new Symptom(Effect.EXIT_STATUS, Set.of(), 3));
    }
  }

  @Test
  void aFailureIsKeptThoughItsShrinkingIsInterrupted() {
    String code = ADD + "int main(void) { both(add, add); assert(count == 2); }";
    Runnable interrupt =
        () -> {
          throw new RunExecutor.Interrupted();
        };
    try (Runs runs = new Runs(code, interrupt)) {
      assertThatThrownBy(() -> runs.examine(60)).isInstanceOf(RunExecutor.Interrupted.class);

      assertThat(runs.triage.symptoms()).extracting(Symptom::effect).containsExactly(Effect.ABORT);
    }
  }

  @Test
  void whatAnEarlierRunLeftBehindIsNoFailure() {
    String code =
        """
        int main(void) {
          both(nothing, nothing);
          assert(open("marker", O_CREAT | O_EXCL, 0600) >= 0);
        }
        """;
    try (Runs runs = new Runs(code, () -> {})) {
      runs.examine(1);

      assertThat(runs.triage.leftover()).isPresent();
      assertThat(runs.triage.symptoms()).isEmpty();
    }
  }

  @Test
  void anOrderGivesItsFailureForSureThoughLocksAreOnlyTried() {
    String code =
        """
        pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        void work(void) { pthread_mutex_lock(&lock); pthread_mutex_unlock(&lock); }
        void look(void) { assert(pthread_mutex_trylock(&lock) == 0); pthread_mutex_unlock(&lock); }
        int main(void) { both(work, look); }
        """;
    try (Runs runs = new Runs(code, () -> {})) {
      runs.examine(60);

      Story story = runs.stories().getFirst();
      assertThat(story.rate()).isEqualTo(new Story.Rate(20, 20));
      assertThat(story.steps()).anyMatch(step -> step.action().startsWith("fails to take a lock"));
    }
  }

  @Test
  void anOrderThatOnlyRaisesTheOddsIsNotCalledTheCause() {
    String code =
        ADD
            + """
            int main(void) {
              both(add, add);
              if (count == 2) return 0;
              // Three such runs in four fail.
              int tally = open("tally", O_CREAT | O_WRONLY | O_APPEND, 0600);
              write(tally, "x", 1);
              assert(lseek(tally, 0, SEEK_END) % 4 == 0);
            }
            """;
    try (Runs runs = new Runs(code, () -> {})) {
      runs.examine(60);

      assertThat(runs.stories()).singleElement().matches(story -> !story.isIsolated());
    }
  }
}
