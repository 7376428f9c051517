package dev.deadheat.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Hunts random programs, and compares each report with all that the program can do. {@code
 * DEADHEAT_ORACLE=1-500,777} names the programs.
 */
class OracleTest {
  /**
   * 120 has a lock cycle beside a heartbeat. In 1171, two threads are about to use one null
   * pointer, which is no race.
   */
  private static final String PROGRAMS =
      System.getenv().getOrDefault("DEADHEAT_ORACLE", "1,3-7,26,120,1171");

  private static final int LEAST_PERCENT_FOUND = 95;
  private static final int LEAST_PERCENT_SURE = 95;
  private static final int ORDERS_OF_A_LONG_RUN = 100;
  private static final int SEEDS = 20;

  /** Each run that hangs takes the whole of its limit. */
  private static final Duration LONGEST_HUNT = Duration.ofMinutes(20);

  private static final Survey TOTALS = new Survey();

  @TempDir Path folder;

  static IntStream programs() {
    return Survey.numbers(PROGRAMS);
  }

  /** Two in three may poll, nap and wait with a timeout. */
  @ParameterizedTest(name = "program {0}")
  @MethodSource("programs")
  void reportsWhatCanHappenAndNothingElse(int number) {
    Build build = Build.numbered(number);
    Puzzle puzzle = Puzzle.draw(new SplittableRandom(number), build.isStripped(), number % 3 != 1);
    Program program = puzzle.program();
    Build.Files files = build.compile(program, folder);

    Hunt hunt = Hunt.run(Shell.in(folder).timeout(LONGEST_HUNT).warm(), "hunt", files.hunted());

    Results required = puzzle.required();
    boolean canHang = required.failures().contains(Results.Failure.HANG);
    int status = hunt.result().status();
    if (status == 2 && canHang) {
      // A hang counts only beside a run that ends.
      assertThat(hunt.stat("completeRuns")).as(hunt.result().err()).isZero();
      TOTALS.count("programs not tested", 1);
    } else {
      assertThat(status).as(hunt.result().err()).isIn(0, 66);
    }
    Results reported = ReportedResults.of(hunt, files.withLines(), program);
    String story = "program %d, %s%n%s".formatted(number, build, program);
    assertThat(Survey.without(reported.all(), puzzle.possible().all())).as(story).isEmpty();
    TOTALS.checkIfExhausted(hunt, required.places(), reported.places(), story);
    TOTALS.count("programs", 1);
    TOTALS.count("clean programs", puzzle.possible().all().isEmpty() ? 1 : 0);
    TOTALS.count("programs that can hang", canHang ? 1 : 0);
    TOTALS.count("programs with a heartbeat", program.hasHeartbeat() ? 1 : 0);
    TOTALS.count("faulty programs passed", status == 0 && !required.all().isEmpty() ? 1 : 0);
    TOTALS.count("runs", (int) hunt.stat("runs"));
    hunt.findings().forEach(finding -> countOrder(finding, story));
    TOTALS.countFound("races", required.raceLines(), reported.raceLines(), story);
    TOTALS.countFound("failures", required.failurePlaces(), reported.failurePlaces(), story);
    System.out.println("oracle, up to program " + number + ": " + TOTALS);
  }

  /** A hunt is no proof: it may miss what needs several rare orders at once. */
  @AfterAll
  static void nearlyAllWasFound() {
    System.out.println("oracle: " + TOTALS);
    for (String kind : List.of("races", "failures")) {
      TOTALS.assertShare(kind + " found", kind, LEAST_PERCENT_FOUND);
    }
    if (TOTALS.total("orders") >= ORDERS_OF_A_LONG_RUN) {
      TOTALS.assertShare("orders that always fail", "orders", LEAST_PERCENT_SURE);
    }
  }

  /** By the rate that the hunt measured. An order counts if it is shown, as the cause or not. */
  private static void countOrder(JsonNode finding, String story) {
    JsonNode order = finding.path("order");
    if (order.isMissingNode() || finding.path("needsNoOrder").asBoolean()) {
      return;
    }
    TOTALS.count("findings that need an order", 1);
    if (order.required("caveats").toString().contains("not-isolated")) {
      TOTALS.count("causes not isolated", 1);
      System.out.println("not isolated: " + finding.required("summary") + " in " + story);
    }
    if (order.required("steps").isEmpty()) {
      return;
    }
    boolean isSure =
        order.required("failures").asInt() == SEEDS && order.required("runs").asInt() == SEEDS;
    TOTALS.count("orders", 1);
    TOTALS.count("orders that always fail", isSure ? 1 : 0);
    TOTALS.count("steps of orders", order.required("steps").size());
    TOTALS.count(
        "orders in context", order.required("caveats").toString().contains("in-context") ? 1 : 0);
    if (!isSure) {
      System.out.println(
          "unsure order: "
              + finding.required("summary")
              + " "
              + order.required("failures")
              + " of "
              + order.required("runs")
              + " in "
              + story);
    }
  }
}
