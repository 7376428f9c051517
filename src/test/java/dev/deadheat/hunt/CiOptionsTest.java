package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.ReportFiles;
import dev.deadheat.testing.Schemas;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** --baseline, --fail-on and --suppressions. */
class CiOptionsTest {
  private static final String SECOND_CRASH =
      """
      int other, *link_to = &other;
      void follow(void) { if (link_to) ++*link_to; }
      void cut(void) { link_to = NULL; }
      """;
  private static final String BOTH =
      Snippets.RACE + SECOND_CRASH + "int main(void) { race(); both(follow, cut); }";

  @TempDir static Path hunts;
  private static Hunt baseline;

  @TempDir Path directory;

  /** It has a crash, and a race with no harm seen. */
  @BeforeAll
  static void hunt() {
    Shell shell = Shell.in(hunts);
    String code =
        Snippets.RACE
            + "int seen; void see(void) { seen = 1; } int main(void) { race(); both(see, see); }";
    baseline = Hunt.run(shell, "hunt", "--runs", 100, Snippets.source(shell, code)).expect(66);
  }

  private Shell.Result report(Object... words) {
    return Shell.in(directory).warm().run(Shell.DEADHEAT, "report", words);
  }

  @Test
  void onlyWhatTheBaselineLacksCountsThoughLinesAndSeedsDiffer() throws IOException {
    Shell shell = Shell.in(directory).warm();
    Path source = Snippets.source(shell, "\n\n\n" + BOTH);

    Hunt hunt =
        Hunt.run(shell, "reproduce", "--seed", 7, "--baseline", baseline.out(), source).expect(66);

    assertThat(hunt.text())
        .startsWith("crash: null pointer read in follow")
        .contains("Found 1 failure in", "1 finding known from the baseline");
    assertThat(hunt.report().findValuesAsText("inBaseline"))
        .containsExactlyInAnyOrder("true", "false");
    assertThat(ReportFiles.sarifRun(hunt.out()).findValuesAsText("baselineState"))
        .containsExactlyInAnyOrder("new", "unchanged");
    assertThat(ReportFiles.junit(hunt.out(), "failure")).hasSize(1);
    assertThat(ReportFiles.junit(hunt.out(), "skipped")).hasSize(1);
    assertThat(report(hunt.out()).expect(66).out()).isEqualTo(hunt.result().out());
    Schemas.check(hunt.out());

    Hunt again = Hunt.run(shell, "hunt", "--runs", 100, "--baseline", hunt.out(), source).expect(0);
    assertThat(again.text()).contains("Found nothing new", "2 findings known from the baseline");
  }

  @Test
  void anotherCauseIsNewThoughItHasTheSameId() {
    Shell shell = Shell.in(directory).warm();
    String code =
        "#define OK %s == 2%nint %1$s; void add(void) { ++%1$s; } int main(void) { both(add, add);"
            + " assert(OK); }";
    Hunt old = Hunt.run(shell, "reproduce", Snippets.source(shell, code.formatted("apples")));
    String id = old.findings().getFirst().get("id").asText();

    Path source = Snippets.source(shell, code.formatted("pears"));

    assertThat(Hunt.run(shell, "reproduce", "--baseline", old.out(), source).expect(66).text())
        .contains("[" + id + "]", "0 findings known");
  }

  @Test
  void reproduceGoesPastASuppressedFailureAndCountsIt() throws IOException {
    Shell shell = Shell.in(directory).warm();
    shell.write("tsan.supp", "race:^clear$\r\n");

    Hunt hunt =
        Hunt.run(
                shell.env("TSAN_OPTIONS", "halt_on_error=1 suppressions=tsan.supp"),
                "reproduce",
                Snippets.source(shell, BOTH))
            .expect(66);

    assertThat(hunt.findings()).singleElement().asString().contains("in follow");
    assertThat(hunt.stat("suppressed")).isEqualTo(1);
    assertThat(hunt.text()).contains("1 finding suppressed: 1 by race:^clear$.");
    assertThat(ReportFiles.sarifRun(hunt.out()).get("results")).hasSize(1);
    assertThat(report(hunt.out()).out()).isEqualTo(hunt.result().out());
    Schemas.check(hunt.out());

    Path everything = shell.write("all.supp", "race:program.c");
    assertThat(report(hunt.out(), "--suppressions", everything).expect(0).out())
        .contains("2 findings suppressed");
  }

  @Test
  void failOnPicksTheEffectsThatCount() {
    assertThat(baseline.effects()).containsExactly("crash", "none-seen");
    assertThat(report(baseline.out(), "--fail-on", "deadlock, Hang").expect(0).out())
        .contains("crash: null pointer", "--fail-on leaves it out");

    report(baseline.out(), "--fail-on", "failures", "--out", "some").expect(66);
    assertThat(directory.resolve("some/junit.xml")).content().containsOnlyOnce("<failure ");
  }

  @Test
  void aTimingAssumptionCountsOnlyIfItIsChosen() {
    Path source = Shell.HOME.resolve("src/test/resources/programs/clean/short_timeout.cpp");

    Hunt hunt =
        Hunt.run(Shell.in(directory).warm(), "reproduce", "--fail-on", "findings,timing", source)
            .expect(66);

    assertThat(hunt.findings()).isEmpty();
    assertThat(hunt.report().get("stop").asText()).isEqualTo("failure-found");
    report(hunt.out(), "--fail-on", "findings").expect(0);
  }

  @ParameterizedTest
  @CsvSource({
    "--fail-on, segv, does not know \"segv\"",
    "--baseline, absent, --baseline: absent does not exist",
    "--suppressions, absent, cannot read the suppression file absent"
  })
  void aMistakeIsRefusedBeforeTheSearch(String option, String value, String message) {
    Hunt hunt = Hunt.run(Shell.in(directory), "hunt", option, value, "/bin/true").expect(2);

    assertThat(hunt.result().err()).contains(message);
    assertThat(hunt.out()).doesNotExist();
  }
}
