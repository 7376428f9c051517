package dev.deadheat.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.ReportFiles;
import dev.deadheat.testing.Schemas;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the reports, the exit status and the other commands make of an unsure finding. */
class UnsureFindingsTest {
  /** Its race is unsure in a plain build, and sure where debug information shows the line. */
  private static final String FLAG =
      """
      int flag, hits;
      void raise_flag(void) {
          flag = 1;
      }
      void hit(void) { hits++; }
      int main(int count, char **words) {
          both(raise_flag, raise_flag);
          if (count > 1) both(hit, hit);
      }
      """;

  @TempDir static Path hunts;
  private static Path program;
  private static Hunt unsure;

  @TempDir Path folder;
  private Shell shell;

  @BeforeAll
  static void hunt() {
    Shell shell = Shell.in(hunts).warm();
    program = gcc(shell, FLAG);
    unsure = Hunt.run(shell, "hunt", "--runs", 20, program).expect(0);
  }

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  private static Path gcc(Shell shell, String code, Object... flags) {
    shell.run("gcc", "-pthread", Snippets.source(shell, code), flags, "-o", "program").expect(0);
    return shell.directory().resolve("program");
  }

  private Shell.Result deadheat(Object... words) {
    return shell.run(Shell.DEADHEAT, words);
  }

  @Test
  void everyFormShowsItAndNoneCountsIt() throws IOException {
    assertThat(unsure.effects()).containsExactly("none-seen");
    assertThat(unsure.findings().getFirst().required("unsure").asBoolean()).isTrue();
    assertThat(unsure.report().findValuesAsText("mayBeAtomics")).containsOnly("true");
    assertThat(unsure.text())
        .startsWith("unsure: data race in raise_flag")
        .contains("only with --fail-on unsure or all", "Found only 1 unsure race in");
    assertThat(unsure.out().resolve("report.html")).content().contains("Unsure races");
    assertThat(ReportFiles.sarifRun(unsure.out()).findValuesAsText("level")).containsOnly("note");
    assertThat(ReportFiles.junit(unsure.out(), "failure")).isEmpty();
    assertThat(ReportFiles.junit(unsure.out(), "skipped")).hasSize(1);
    Schemas.check(unsure.out());
    assertThat(unsure.replay(unsure.findings().getFirst(), 1).out()).contains("reproduced 1 of 1");
  }

  @ParameterizedTest
  @CsvSource({"findings, 0", "none-seen, 0", "unsure, 66", "all, 66"})
  void itCountsOnlyIfAskedFor(String word, int status) {
    assertThat(deadheat("report", unsure.out(), "--fail-on", word).expect(status).out())
        .startsWith("unsure: data race");
  }

  @Test
  void itIsListedLast() {
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 30, program, "more").expect(66);
    assertThat(hunt.findings().stream().map(each -> each.has("unsure")))
        .containsExactly(false, true);
    assertThat(hunt.text())
        .startsWith("none-seen: data race in hit")
        .contains("Found 1 race with no harm seen and 1 unsure race in");
  }

  @Test
  void neitherABaselineNorAMergeLetsItHideTheSameRaceOnceThatIsSure() {
    Hunt sure =
        Hunt.run(shell, "hunt", "--runs", 20, "--baseline", unsure.out(), gcc(shell, FLAG, "-g"))
            .expect(66);
    assertThat(sure.findings().getFirst().get("id"))
        .isEqualTo(unsure.findings().getFirst().get("id"));
    assertThat(deadheat("report", unsure.out(), sure.out()).expect(66).out())
        .doesNotContain("unsure race");
    deadheat("report", unsure.out(), "--fail-on", "all", "--baseline", sure.out()).expect(0);
  }

  @Test
  void inASuiteALaterTestCanMakeItSure() {
    gcc(
        shell,
        """
        int hits;
        void hit(void) { hits++; }
        void look(void) { assert(hits < 9); }
        int main(int count, char **words) { both(hit, count > 1 ? hit : look); }
        """);
    shell.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.22)
        project(sample NONE)
        enable_testing()
        add_test(NAME looks COMMAND ${CMAKE_SOURCE_DIR}/program)
        add_test(NAME loses COMMAND ${CMAKE_SOURCE_DIR}/program twice)
        """);
    shell.run("cmake", "-S", ".", "-B", "build").expect(0);

    Hunt first = Hunt.run(shell, "ctest", "--runs", 20, "-R", "looks", "build").expect(0);
    assertThat(first.report().findValuesAsText("unsure")).containsExactly("true");
    Hunt both = Hunt.run(shell, "ctest", "--runs", 40, "build").expect(66);
    assertThat(both.findings()).hasSize(1);
    assertThat(both.findings().getFirst().required("test").asText()).isEqualTo("loses");
    both.replay(both.findings().getFirst(), 1).expect(66);
  }

  @Test
  void aResumedCampaignKeepsItUnsure() {
    Hunt.run(shell, "hunt", "--runs", 20, program).expect(0);
    Hunt resumed = Hunt.run(shell, "hunt", "--resume", "--runs", 2, program).expect(0);
    assertThat(resumed.report().findValuesAsText("unsure")).containsExactly("true");
  }

  @Test
  void aReportFromBeforeThereWereDoubtsKeepsItsStatus() throws IOException {
    deadheat("report", unsure.out(), "--out", "old").expect(0);
    Path report = folder.resolve("old/report.json");
    Files.writeString(
        report, Files.readString(report).replaceAll("\"(unsure|doubt)\" : [^,]+,", ""));
    assertThat(deadheat("report", "old").expect(66).out()).contains("may be atomic");
  }

  @Test
  void verifyTakesItUpOnlyIfItCounted() {
    assertThat(deadheat("verify", unsure.out(), "--out", "checked").expect(2).err())
        .contains("no sure finding", "--fail-on unsure");
    deadheat("report", unsure.out(), "--fail-on", "unsure", "--out", "counted").expect(66);
    assertThat(deadheat("verify", "counted", "--runs", 10).expect(66).out()).contains("NOT FIXED");
  }

  @Test
  void verifyAcceptsAnAtomicAsTheFixOfPrebuiltCode() {
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 20, gcc(shell, FLAG, "-g")).expect(66);
    gcc(shell, FLAG.replace("flag = 1;", "__atomic_store_n(&flag, 1, __ATOMIC_RELAXED);"), "-g");
    assertThat(deadheat("verify", hunt.out(), "--runs", 20).expect(0).out())
        .contains("verified 1 of 1");
  }
}
