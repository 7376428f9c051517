package dev.deadheat.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Replays what a release wrote, on the binaries that it wrote it for. */
class ReleasedSchedulesTest {
  private static final Path RELEASED = Shell.HOME.resolve("src/test/resources/released-schedules");

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "use_after_free, use-after-free",
    "spurious_wakeup, after a spurious wake-up",
    "statistics_counter, none-seen",
    "fork_with_lock_held, deadlock",
    "cycle_beside_heartbeat, hang",
    "steps_added_since, failed assertion",
  })
  void replaysEveryTime(String name, String summary) throws IOException {
    Shell.Result result = replay(name, saved(name)).expect(66);
    assertThat(result.out()).contains(summary, "reproduced 5 of 5");
  }

  @Test
  void theRunsOfTheMigrationShowNoOutput() throws IOException {
    String errors = replay("steps_added_since", saved("steps_added_since")).expect(66).err();
    assertThat(errors.lines().filter(line -> line.contains("Assertion"))).hasSize(5);
  }

  @Test
  void withoutTheMigrationTheSwitchesWouldNotFit() throws IOException {
    String asLatest =
        saved("steps_added_since")
            .replace("\"revision\" : 3", "\"revision\" : " + VirtualEnvironment.LATEST_REVISION);
    assertThat(replay("steps_added_since", asLatest).expect(0).out()).contains("reproduced 0 of 5");
  }

  @Test
  void aScheduleThatNamesNoRevisionIsMigratedToo() throws IOException {
    String schedule = saved("steps_added_since").replace("\"revision\"", "\"other\"");
    assertThat(replay("steps_added_since", schedule).expect(66).out())
        .contains("reproduced 5 of 5");
  }

  private String saved(String name) throws IOException {
    return Files.readString(RELEASED.resolve(name).resolve("schedule.json"));
  }

  private Shell.Result replay(String name, String schedule) {
    Shell shell =
        Shell.in(folder).env("LD_LIBRARY_PATH", Shell.HOME.resolve("target/probe").toString());
    shell.run("install", RELEASED.resolve(name).resolve(name), ".").expect(0);
    Path file = shell.write("schedule.json", schedule.replace("/project", folder.toString()));
    return shell.run(Shell.DEADHEAT, "replay", file, "--times", 5);
  }
}
