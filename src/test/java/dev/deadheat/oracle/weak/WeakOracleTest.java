package dev.deadheat.oracle.weak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.oracle.Survey;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Hunts random programs of atomics, and compares each report with all that C++20 lets the program
 * do. {@code DEADHEAT_WEAK_ORACLE=1-300,777} names the programs.
 */
class WeakOracleTest {
  private static final String PROGRAMS =
      System.getenv().getOrDefault("DEADHEAT_WEAK_ORACLE", "1-6");

  private static final int LEAST_PERCENT_FOUND = 95;
  private static final int LEAST_PERCENT_SUFFICIENT = 90;
  private static final int FIXES_OF_A_LONG_RUN = 100;

  private static final Survey TOTALS = new Survey();

  @TempDir Path folder;

  static IntStream programs() {
    return Survey.numbers(PROGRAMS);
  }

  /** Every third program is clean, and any four in a row have all builds. */
  @ParameterizedTest(name = "program {0}")
  @MethodSource("programs")
  void reportsWhatCanHappenAndNothingElse(int number) {
    Toolchain toolchain = number % 2 == 0 ? Toolchain.GCC : Toolchain.CLANG;
    String optimisation = number / 2 % 2 == 0 ? "-O0" : "-O1";
    Puzzle puzzle = Puzzle.draw(new SplittableRandom(number), number % 3 == 0);
    Source source = new Source(puzzle.model().program());
    Shell shell = toolchain.in(folder);
    Path file = shell.write("program.c", source.text());
    Path program = folder.resolve("program");
    shell.run(Shell.CC, optimisation, "-gdwarf-4", "-pthread", file, "-o", program).expect(0);

    Hunt hunt = Hunt.run(Shell.in(folder).warm(), "hunt", program);

    String story =
        "program %d, %s %s%n%s".formatted(number, toolchain, optimisation, source.numbered());
    assertThat(hunt.result().status()).as("%s%s", story, hunt.result().err()).isIn(0, 66);
    assertThat(hunt.report().required("timingAssumptions")).as(story).isEmpty();
    boolean canAbort = !puzzle.possible().failures().isEmpty();
    List<ReportedFinding> findings =
        hunt.findings().stream()
            .map(ReportedFinding::new)
            .filter(finding -> !(canAbort && finding.isAbortOfPlainRun()))
            .toList();
    Results reported = new Results();
    findings.forEach(finding -> finding.addTo(reported));
    assertThat(Survey.without(reported.all(), puzzle.possible().all()))
        .as("%s%s", story, hunt.result().out())
        .isEmpty();
    TOTALS.checkIfExhausted(hunt, puzzle.required().all(), reported.all(), story);
    TOTALS.count("programs", 1);
    TOTALS.count("clean programs", puzzle.isClean() ? 1 : 0);
    TOTALS.count("runs", (int) hunt.stat("runs"));
    TOTALS.countFound("races", puzzle.required().races(), reported.races(), story);
    TOTALS.countFound("failures", puzzle.required().failures(), reported.failures(), story);
    countAmong("possible races", puzzle.possible().races(), reported);
    countAmong("possible failures", puzzle.possible().failures(), reported);
    countAmong("sequential races", puzzle.sequential().races(), reported);
    findings.forEach(finding -> countFix(finding, puzzle, story));
    System.out.println("weak oracle, up to program " + number + ": " + TOTALS);
  }

  /** A hunt is no proof: it may miss what needs several rare choices at once. */
  @AfterAll
  static void nearlyAllWasFound() {
    System.out.println("weak oracle: " + TOTALS);
    for (String kind : List.of("races", "failures")) {
      TOTALS.assertShare(kind + " found", kind, LEAST_PERCENT_FOUND);
    }
    if (TOTALS.total("fixes") >= FIXES_OF_A_LONG_RUN) {
      TOTALS.assertShare("fixes that suffice", "fixes", LEAST_PERCENT_SUFFICIENT);
    }
  }

  private static void countAmong(String kind, Set<String> all, Results reported) {
    TOTALS.count(kind, all.size());
    TOTALS.count(kind + " found", all.size() - Survey.without(all, reported.all()).size());
  }

  private static void countFix(ReportedFinding finding, Puzzle puzzle, String story) {
    String subject = finding.subject();
    List<Fix.Change> changes = finding.changes();
    if (changes.isEmpty()) {
      if (!puzzle.sequential().all().contains(subject)) {
        TOTALS.count("weak findings with no fix", 1);
        System.out.println("no fix for " + subject + " in " + story);
      }
      return;
    }
    Fix.Verdict verdict = new Fix(puzzle.model(), subject, changes).verdict();
    boolean isMinimal = verdict == Fix.Verdict.MINIMAL;
    TOTALS.count("fixes", 1);
    TOTALS.count("fixes that suffice", isMinimal || verdict == Fix.Verdict.EXCESSIVE ? 1 : 0);
    TOTALS.count("fixes that are minimal", isMinimal ? 1 : 0);
    if (!isMinimal) {
      System.out.println(verdict + " fix " + changes + " for " + subject + " in " + story);
    }
  }
}
