package dev.deadheat.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.launch.Launch;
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
import dev.deadheat.testing.Shell;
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

class ScheduleFileTest {
  /** Written by the first release. It must open for ever. */
  private static final Path FORMAT_1 =
      Shell.HOME.resolve("src/test/resources/formats/schedule-1.json");

  @Test
  void format1OpensWhole() throws IOException {
    Schedule schedule = ScheduleFile.read(FORMAT_1);
    assertThat(schedule.replay().symptom().effect()).isEqualTo(Effect.CRASH);
    assertThat(schedule.replay().order()).hasSize(2);
    assertThat(schedule.replay().script()).isNotEmpty();
    assertThat(reread(ScheduleFile.encode(schedule, FORMAT_1.getParent()))).isEqualTo(schedule);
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
            .withPace(Pace.UNHURRIED);
    Replay replay =
        new Replay(
            new Symptom(effect, Set.of(site), number),
            List.of(Chain.of(point, Point.anyThreadAt(site))),
            List.of(new Switch(5, number >>> 1, 1, 2)),
            runOptions.guarding(effect == Effect.USE_AFTER_RETURN ? Set.of(site) : Set.of()));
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
                false),
            new VirtualEnvironment(number, 1, -number, 2),
            Map.of(name, "print"),
            replay);
    assertThat(reread(ScheduleFile.encode(schedule, Path.of("/")))).isEqualTo(schedule);
  }

  @Property(seed = "1", tries = 500)
  void damageGivesAMessageAndNoOtherException(@ForAll long seed) throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    byte[] bytes = Files.readAllBytes(FORMAT_1);
    bytes[random.nextInt(bytes.length)] = (byte) "\"{}[]-9x,: \0".charAt(random.nextInt(12));
    try {
      assertThat(reread(bytes).launch().command()).isNotEmpty();
    } catch (BadInputException e) {
      assertThat(e).hasMessageMatching("(?s).*(damaged|later Deadheat).*");
    }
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
