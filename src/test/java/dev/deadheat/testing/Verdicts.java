package dev.deadheat.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;

/** Checks a program against the result that it carries. */
public final class Verdicts {
  private static final int USUAL_RUNS = 200;
  private static final int REPLAYS = 10;

  private Verdicts() {}

  public static void check(Sample sample, Shell shell, Path program) {
    int runs = sample.header("runs").map(Integer::parseInt).orElse(USUAL_RUNS);
    switch (sample.expected().getFirst()) {
      case "nothing" -> {
        String status = sample.header("status").orElse("0");
        Hunt hunt =
            Hunt.run(shell, "hunt", "--runs", runs, "--expect-status", status, program).expect(0);
        boolean isExhausted = hunt.report().required("stop").asText().equals("exhausted");
        assertThat(hunt.stat("completeRuns"))
            .isGreaterThan((isExhausted ? hunt.stat("runs") : runs) / 2);
      }
      case "no-failure" -> {
        Hunt hunt = Hunt.run(shell, "hunt", "--runs", runs, program);
        assertThat(hunt.effects()).as(hunt.result().out()).isSubsetOf("none-seen");
        assertThat(hunt.stat("completeRuns")).isEqualTo(hunt.stat("runs"));
        assertThat(hunt.stat("threads")).isGreaterThan(1);
      }
      case "none-seen" -> checkFinding(sample, Hunt.run(shell, "hunt", "--runs", runs, program));
      default -> {
        JsonNode finding =
            checkFinding(sample, Hunt.run(shell, "reproduce", "--runs", runs, program));
        assertThat(finding.at("/order/steps").isEmpty())
            .isEqualTo(sample.header("order").isPresent());
        assertThat(finding.at("/order/failures").asInt()).isPositive();
        assertThat(finding.at("/order/caveats").toString()).doesNotContain("not-isolated");
        sample
            .header("steps")
            .ifPresent(
                most -> checkStory(sample, finding.required("order"), Integer.parseInt(most)));
      }
    }
  }

  private static void checkStory(Sample sample, JsonNode order, int mostSteps) {
    assertThat(order.required("steps").valueStream().map(step -> lineOf(step, sample)))
        .hasSizeLessThanOrEqualTo(mostSteps)
        .containsAll(sample.storyLines());
    int runs = order.required("runs").asInt();
    assertThat(10 * order.required("failures").asInt()).isGreaterThanOrEqualTo(9 * runs);
    assertThat(2 * order.at("/swapped/failures").asInt())
        .isLessThanOrEqualTo(order.at("/swapped/runs").asInt());
  }

  private static JsonNode checkFinding(Sample sample, Hunt hunt) {
    JsonNode finding = hunt.expect(66).findings().getFirst();
    assertThat(finding.required("effect").asText()).as(hunt.result().out()).isIn(sample.expected());
    List<List<Integer>> races =
        finding
            .required("races")
            .valueStream()
            .map(
                race ->
                    race.required("accesses")
                        .valueStream()
                        .map(access -> lineOf(access, sample))
                        .toList())
            .toList();
    if (!sample.racyLines().isEmpty()) {
      assertThat(races).anyMatch(sample.racyLines()::containsAll);
    }
    if (sample.header("races").isPresent()) {
      assertThat(races).isEmpty();
    }
    assertThat(
            finding
                .path("weakOrders")
                .valueStream()
                .map(order -> lineOf(order, sample) + " " + order.required("needed").asText()))
        .as(hunt.result().out())
        .containsExactlyInAnyOrderElementsOf(sample.weakOrders());
    assertThat(finding.path("showsOnX86").asBoolean()).isEqualTo(sample.header("x86").isPresent());
    assertThat(hunt.replay(finding, REPLAYS).expect(66).out())
        .endsWith("reproduced %d of %d\n".formatted(REPLAYS, REPLAYS));
    return finding;
  }

  private static int lineOf(JsonNode access, Sample sample) {
    return access
        .required("stack")
        .valueStream()
        .filter(frame -> frame.path("file").asText().endsWith("/" + sample))
        .map(frame -> frame.required("line").asInt())
        .findFirst()
        .orElse(0);
  }
}
