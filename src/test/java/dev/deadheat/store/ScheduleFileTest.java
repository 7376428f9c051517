package dev.deadheat.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Pace;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScheduleFileTest {
  /** Written by 0.1.0. It must open for ever. */
  private static final Path RELEASED = SavedReportTest.RELEASED.resolve("affc9e/schedule.json");

  @Test
  void aReleasedScheduleOpensWhole() throws IOException {
    Schedule schedule = ScheduleFile.read(RELEASED);
    ObjectNode released = (ObjectNode) Json.read(RELEASED);
    released.put("savedIn", "/").putArray("storyPoints");

    assertThat(schedule.replay().symptom().effect()).isEqualTo(Effect.USE_AFTER_FREE);
    assertThat(new ObjectMapper().readTree(encode(schedule))).isEqualTo(released);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "switches" : [ | "switches" : [ "1 2 3 24", | "switches[0]" is wrong: its cause is unknown
          "processors" | "cores" | "world.processors" is missing
          "nth" : 1 | "nth" : "1" | "order[0].points[0].nth" is not a whole number
          "nth" : 1 | "nth" : 1.5 | "order[0].points[0].nth" is not a whole number
          "nth" : 1 | "nth" : 9876543210 | "order[0].points[0].nth" is out of range
          "entropy" : "0x1" | "entropy" : "1" | "world.entropy" is wrong: it is no hexadecimal
          "entropy" : "0x1" | "entropy" : 1 | "world.entropy" is not text
          "reset" : null | "reset" : true | "reset" is not text
          "fuzzed" : false | "fuzzed" : 0 | "fuzzed" is not true or false
          "patch" : [ ] | "patch" : "libz" | "patch" is not a list
          "patch" : [ ] | "patch" : [ null ] | "patch[0]" is missing
          "tolerated" : [ ] | "tolerated" : [ 1 ] | "tolerated[0]" is not an object
          "switches" : [ | "switches" : [ "1 2", | "switches[0]" is wrong: it is not four numbers
          "use-after-free" | "leak" | "symptom.effect" is wrong: "leak" is none of [crash, abort,
          "thread" : "main" | "thread" : "other" | "other" is no thread's name
          """)
  void damageIsNamed(String old, String damaged, String message) throws IOException {
    byte[] content = Files.readString(RELEASED).replace(old, damaged).getBytes(UTF_8);

    assertThatThrownBy(() -> reread(content))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(message);
  }

  @Property(seed = "1", tries = 100)
  void whatIsWrittenIsRead(
      @ForAll String text,
      @ForAll long number,
      @ForAll Effect effect,
      @ForAll Set<Point.Flag> flags)
      throws IOException {
    // No path or argument can hold a NUL.
    String name = text.replace("\0", "");
    Site site = new Site("/" + name, number);
    Point point = new Point(site, List.of(Site.EXIT), ThreadName.MAIN.child(2), 7, flags);
    RunOptions runOptions =
        new RunOptions(
                Duration.ofSeconds(3), Duration.ZERO, 0, Set.of(site), Recording.NOTHING, null)
            .withPace(Pace.NEVER_SKIPPING);
    Replay replay =
        new Replay(
            new Symptom(effect, Set.of(site), number),
            List.of(Chain.of(point, Point.anyThreadAt(site))),
            List.of(new Switch(5, number >>> 1, 1, 2)),
            runOptions.guarding(
                effect == Effect.USE_AFTER_RETURN || effect == Effect.MUTEX_MISUSE
                    ? Set.of(site)
                    : Set.of()));
    Schedule schedule =
        new Schedule(
            name,
            new Launch(
                List.of("/app", name),
                Path.of("/"),
                null,
                name,
                number % 3 == 0 ? name : null,
                List.of(name),
                number % 2 == 0,
                false,
                TestSetting.NONE,
                null),
            new VirtualEnvironment(number, 1, -number, 2, VirtualEnvironment.LATEST_REVISION),
            Map.of(name, "print"),
            replay);
    assertThat(reread(encode(schedule))).isEqualTo(schedule);
  }

  @Property(seed = "1", tries = 500)
  void damageGivesAMessageAndNoOtherException(@ForAll long seed) throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    byte[] bytes = Files.readAllBytes(RELEASED);
    bytes[random.nextInt(bytes.length)] = (byte) "\"{}[]-9x,: \0".charAt(random.nextInt(12));
    try {
      assertThat(reread(bytes).launch().command()).isNotEmpty();
    } catch (BadInputException e) {
      assertThat(e).hasMessageMatching("(?s).*(damaged|later Deadheat|Hunt again).*");
      assertThat(e).hasMessageNotContainingAny("jackson", "java.", "Json");
    }
  }

  private static byte[] encode(Schedule schedule) throws IOException {
    return Json.bytes(ScheduleJson.of(schedule, Path.of("/")));
  }

  private static Schedule reread(byte[] content) throws IOException {
    Path file = Files.write(Files.createTempFile("schedule", ".json"), content);
    try {
      return ScheduleFile.read(file);
    } finally {
      Files.delete(file);
    }
  }
}
