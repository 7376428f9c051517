package dev.deadheat.oracle;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Gives the exhaustive search the first runs, so that no other search hides what it misses. {@code
 * DEADHEAT_EXHAUSTIVE_ORACLE=1-1000,777} names the programs.
 */
class ExhaustiveOracleTest {
  private static final String PROGRAMS =
      System.getenv().getOrDefault("DEADHEAT_EXHAUSTIVE_ORACLE", "1-8");

  private static final Survey TOTALS = new Survey();

  @TempDir Path folder;

  static IntStream programs() {
    return Survey.numbers(PROGRAMS);
  }

  @ParameterizedTest(name = "program {0}")
  @MethodSource("programs")
  void exhaustedHuntMissesNothing(int number) {
    Build build = Build.numbered(number);
    Puzzle puzzle = Puzzle.draw(new SplittableRandom(number), build.isStripped(), false);
    Build.Files files = build.compile(puzzle.program(), folder);

    Hunt hunt =
        Hunt.run(
            Shell.in(folder).warm(), "hunt", "--strategy=exhaustive", "--runs=400", files.hunted());

    Results reported = ReportedResults.of(hunt, files.withLines(), puzzle.program());
    String story = "program %d, %s%n%s".formatted(number, build, puzzle.program());
    TOTALS.count("programs", 1);
    TOTALS.checkIfExhausted(hunt, puzzle.required().places(), reported.places(), story);
    System.out.println("exhaustive oracle, up to program " + number + ": " + TOTALS);
  }

  @AfterAll
  static void manyWereExhausted() {
    TOTALS.assertShare("exhausted hunts", "programs", 25);
  }
}
