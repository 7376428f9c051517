package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.model.plan.ScheduleAnchors;
import dev.deadheat.store.ScheduleFile;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import dev.deadheat.testing.Toolchain;
import dev.deadheat.testing.Verdicts;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which steps a story shows, and when it names a cause. */
class StoriesTest {
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  private static List<String> actions(JsonNode finding) {
    return finding
        .at("/order/steps")
        .valueStream()
        .map(step -> step.required("action").asText())
        .toList();
  }

  /**
   * gcc's OpenMP runtime sleeps in the kernel, which may still reorder its threads as they wake.
   */
  @ParameterizedTest
  @CsvSource({
    "continuation_misses_waiter.c, GCC",
    "omp_nowait.c, CLANG",
    "spinning_semaphore_sleeps.c, CLANG"
  })
  void aStoryIsShortAndShowsTheMarkedLines(String name, Toolchain toolchain) {
    Sample sample = Sample.named("stories/" + name);
    Verdicts.check(sample, shell, sample.build(toolchain.in(folder)));
  }

  @Test
  void aLostWakeUpInAPoolIsTheTestTheChangeTheSignalAndTheWait() {
    Path program = Sample.named("stories/pool_stop_is_missed.cpp").build(shell);
    Hunt hunt = Hunt.run(shell, "reproduce", "--runs", 50, program).expect(66);
    JsonNode finding = hunt.findings().getFirst();
    assertThat(actions(finding))
        .containsExactly(
            "atomically reads 1", "atomically writes 0", "signals", "waits, and is never woken");
    assertThat(hunt.text())
        .contains("caused by the order of the threads")
        .contains("order failed in 20 of 20 runs");

    // The debugger can stop at each step, whether or not the saved order names it.
    ScheduleAnchors scheduleAnchors =
        ScheduleFile.read(hunt.schedule(finding)).replay().scheduleAnchors();
    assertThat(scheduleAnchors.steps().values()).contains(1, 2, 3, 4);
  }

  @Test
  void aUseAfterFreeShowsTheFreeThoughOnlyLocksAreOrdered() {
    Path program =
        Snippets.build(
            shell,
            """
            pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
            int *block;
            void use(void) { pthread_mutex_lock(&lock); ++*block; pthread_mutex_unlock(&lock); }
            void drop(void) { pthread_mutex_lock(&lock); free(block); pthread_mutex_unlock(&lock); }
            int main(void) { block = calloc(1, sizeof *block); both(use, drop); }
            """);
    JsonNode finding = Hunt.run(shell, "reproduce", program).expect(66).findings().getFirst();
    assertThat(actions(finding))
        .contains("frees a block")
        .endsWith("read of freed memory")
        .hasSizeLessThanOrEqualTo(4);
  }

  @Test
  void noOrderIsBlamedForAFailureThatComesByChance() {
    Path program = Sample.named("verdicts/fails_by_chance.c").build(shell, "-w");
    Hunt hunt = Hunt.run(shell, "reproduce", "--runs", 1000, program).expect(66);
    assertThat(actions(hunt.findings().getFirst())).isEmpty();
    assertThat(hunt.text()).doesNotContain("caused by");
  }
}
