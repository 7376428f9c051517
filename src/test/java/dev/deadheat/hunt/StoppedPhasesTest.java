package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.model.Deadline;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.PassRule;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.os.Proc;
import dev.deadheat.suite.Fixtures;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Commands that are stopped while they wait for a process that would never end. */
@Timeout(120)
class StoppedPhasesTest {
  /** The script's child shows whether descendants are ended too. */
  private static final String ENDLESS =
      "#!/bin/sh\nsleep 1000 &\necho $! >child.new\nmv child.new child\nwait\n";

  @TempDir Path folder;
  private Shell shell;
  private Path endless;

  @BeforeEach
  void writeScript() {
    shell = Shell.in(folder);
    endless = shell.write("endless", ENDLESS);
    shell.run("chmod", "+x", endless).expect(0);
  }

  @Test
  void aSignalEndsABuild() throws Exception {
    Snippets.source(shell, "int main(void) {}");
    Shell.Result result = terminate(shell.env("DEADHEAT_CC", endless.toString()), "hunt program.c");
    assertThat(result.err()).contains("the build of program.c was interrupted");
  }

  @Test
  void aSignalEndsAReset() throws Exception {
    Shell.Result result = terminate(shell, "hunt --reset ./endless /bin/true");
    assertThat(result.out()).contains("No verdict");
    assertThat(result.err()).doesNotContain("--reset");
  }

  @Test
  void aSignalEndsAFixtureAndItsCleanUpStillRuns() throws Exception {
    shell.write(
        "CTestTestfile.cmake",
        """
        add_test(up ./endless)
        add_test(down touch cleaned)
        add_test(test /bin/true)
        set_tests_properties(up PROPERTIES FIXTURES_SETUP server)
        set_tests_properties(down PROPERTIES FIXTURES_CLEANUP server)
        set_tests_properties(test PROPERTIES FIXTURES_REQUIRED server)
        """);
    assertThat(terminate(shell, "ctest .").err()).contains("the fixture up was interrupted");
    assertThat(folder.resolve("cleaned")).exists();
  }

  @Test
  void theDeadlineEndsAFixtureAndACleanUpThatOutlastsItsGrace() throws Exception {
    Supervisor late = new Supervisor(() -> false, Deadline.after(Duration.ofMinutes(-1)));
    TestSetting.Fixture fixture =
        new TestSetting.Fixture(
            "slow", List.of(endless.toString()), folder, List.of(), PassRule.PLAIN);
    try (Fixtures fixtures = new Fixtures(late)) {
      TestSetting test =
          new TestSetting("test", List.of(), PassRule.PLAIN, List.of(fixture), List.of(fixture));
      assertThatThrownBy(() -> fixtures.provide(test))
          .hasMessage("the fixture slow did not end in time. Raise --time.");
      assertThat(folder.resolve("child")).doesNotExist();
    }
    awaitEndOfChild();
  }

  @Test
  void aSignalEndsTheReadingOfStandardInput() {
    // More than a pipe holds, so the writer goes on only once Deadheat is reading.
    String script =
        "mkfifo pipe; \"$0\" hunt /bin/true <pipe & exec 3>pipe; head -c 1000000 /dev/zero >&3;"
            + " kill $!; wait $!";
    assertThat(shell.run("sh", "-c", script, Shell.DEADHEAT).expect(143).err())
        .contains("the reading of standard input was interrupted");
  }

  /** Sends SIGTERM to Deadheat alone, once it waits for the endless script. */
  private Shell.Result terminate(Shell in, String arguments) throws Exception {
    String script =
        "\"$0\" " + arguments + " & until [ -s child ]; do sleep 0.05; done; kill $!; wait $!";
    Shell.Result result = in.run("sh", "-c", script, Shell.DEADHEAT).expect(143);
    awaitEndOfChild();
    return result;
  }

  private void awaitEndOfChild() throws Exception {
    int child = Integer.parseInt(Files.readString(folder.resolve("child")).strip());
    while (!Proc.program(child).isEmpty()) {
      Thread.sleep(1);
    }
  }
}
