package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import dev.deadheat.testing.Toolchain;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a failure is put down to, and how failures are merged. */
class DiagnosisTest {
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  @Test
  void theOrderIsShrunkToWhatIsNeeded() {
    Path program =
        Snippets.build(
            shell,
            Snippets.RACE
                + """
                _Atomic int noise;
                void noisy_use(void) { for (int i = 0; i < 50; i++) noise++; use(); }
                void noisy_clear(void) { for (int i = 0; i < 50; i++) noise++; clear(); }
                int main(void) { both(noisy_use, noisy_clear); }
                """);
    JsonNode order =
        Hunt.run(shell, "reproduce", program).expect(66).findings().getFirst().required("order");
    assertThat(
            order
                .required("steps")
                .valueStream()
                .map(step -> step.at("/stack/0/function").asText()))
        .containsExactly("use", "clear", "use");
    assertThat(order.required("failures").asInt()).isEqualTo(20);
    assertThat(order.at("/swapped/failures").asInt()).isZero();
  }

  @Test
  void aShortTimeoutIsATimingAssumptionWithItsSmallestStall() {
    Hunt hunt =
        Hunt.run(shell, "hunt", "--runs", 200, Sample.named("clean/short_timeout.cpp").build(shell))
            .expect(0);
    JsonNode assumption = hunt.report().at("/timingAssumptions/0");
    assertThat(Duration.ofNanos(assumption.required("stallNanoseconds").asLong()))
        .isBetween(Duration.ofMillis(199), Duration.ofMillis(201));
    assertThat(hunt.replay(assumption, 2).expect(66).out()).endsWith("reproduced 2 of 2\n");

    Hunt impatient =
        Hunt.run(shell, "hunt", "--runs", 200, "--patience", "100ms", "./program").expect(0);
    assertThat(impatient.report().required("timingAssumptions")).isEmpty();
  }

  @Test
  void twoFailuresOfOneRaceAreOneFindingAndAnotherRaceIsAnother() {
    Path program =
        Snippets.build(
            shell,
            """
            int target, *pointer = &target, ready = 1;
            void use(void) { if (pointer) { assert(pointer); ++*pointer; } }
            void clear(void) { pointer = NULL; }
            void check(void) { if (ready) assert(ready); }
            void unready(void) { ready = 0; }
            int main(void) { both(use, clear); both(check, unready); }
            """);
    Hunt hunt = Hunt.run(shell, "hunt", program);
    assertThat(hunt.effects()).containsExactly("crash", "abort");
    assertThat(hunt.findings().getFirst().at("/alsoSeenAs/0").asText())
        .startsWith("abort: failed assertion in use");
    assertThat(hunt.findings().getLast().at("/races/0/memory/global").asText()).isEqualTo("ready");
  }

  @Test
  void theSearchGoesOnPastAnOverflowThatComesInEveryRun() {
    Path program =
        Snippets.build(
            shell, Snippets.RACE + "int main(void) { ((char *)malloc(4))[4] = 1; race(); }");
    Hunt hunt = Hunt.run(shell, "reproduce", program);
    assertThat(hunt.effects()).containsExactly("crash", "heap-overflow");
    assertThat(hunt.findings().getLast().required("needsNoOrder").asBoolean()).isTrue();
    assertThat(hunt.replay(hunt.findings().getFirst(), 2).out()).endsWith("reproduced 2 of 2\n");
  }

  @Test
  void aLoopThatOneOrderMakesEndlessIsAHang() {
    Path program =
        Snippets.build(
            shell,
            """
            int left = 2;
            void finish(void) { left = left - 1; }
            int main(void) { both(finish, finish); while (left) {} }
            """);
    Hunt hunt = Hunt.run(shell, "reproduce", "--run-limit", "500ms", program);
    assertThat(hunt.effects()).containsExactly("hang");
    JsonNode finding = hunt.findings().getFirst();
    assertThat(finding.at("/races/0/memory/global").asText()).isEqualTo("left");
    assertThat(hunt.replay(finding, 1).expect(66).out()).endsWith("reproduced 1 of 1\n");
  }

  @Test
  void idsOutliveSeedsAndRebuilds() {
    String code = Snippets.RACE + "int main(void) { race(); }";
    JsonNode first =
        Hunt.run(shell, "reproduce", Snippets.build(shell, code)).findings().getFirst();
    Path rebuilt = Snippets.build(Toolchain.CLANG.in(folder), "\n\nint more;\n" + code);
    JsonNode second =
        Hunt.run(shell, "reproduce", "--seed", 9, "--strategy", "sample", rebuilt)
            .findings()
            .getFirst();
    assertThat(second.required("id")).isEqualTo(first.required("id"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"pairs", "sample", "pct"})
  void eachStrategyFindsItAndASeedRepeatsTheSearch(String strategy) {
    Path program = Sample.named("fails/two_pairs.c").build(shell);
    Function<Shell, JsonNode> search =
        each ->
            Hunt.run(each, "reproduce", "--strategy", strategy, "--seed", 5, program)
                .expect(66)
                .findings()
                .getFirst()
                .required("foundAtRun");
    // In two JVMs, because each has its own order for some sets.
    assertThat(search.apply(shell)).isEqualTo(search.apply(Shell.in(folder)));
  }
}
