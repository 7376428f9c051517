package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Programs that start processes. */
class ChildrenTest {
  private static final String WAITS = "#include <sys/wait.h>\n";

  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  private Path build(String name, boolean isStripped) {
    Sample sample = Sample.named("children/" + name);
    return isStripped ? sample.buildWith("gcc", shell, "-s", "-w") : sample.build(shell, "-w");
  }

  private static JsonNode replayed(Hunt hunt, String effect) {
    assertThat(hunt.expect(66).effects()).containsExactly(effect);
    JsonNode finding = hunt.findings().getFirst();
    assertThat(hunt.replay(finding, 5).expect(66).out()).endsWith("reproduced 5 of 5\n");
    return finding;
  }

  @ParameterizedTest
  @CsvSource({
    "fork, true, true",
    "vfork, false, false",
    "spawn, true, true",
    "system, false, false",
    "popen, false, false",
    "daemon, false, false"
  })
  void aCrashInAChildIsFoundThoughItsParentIgnoresIt(
      String way, boolean isStripped, boolean alsoNatively) {
    Hunt hunt = Hunt.run(shell, "reproduce", build("ways.c", isStripped), way);
    JsonNode finding = replayed(hunt, "crash");
    assertThat(finding.required("races")).isNotEmpty();
    if (alsoNatively) {
      assertThat(shell.run(Shell.DEADHEAT, "replay", "--native", hunt.schedule(finding)).out())
          .endsWith("reproduced 1 of 1\n");
    }
  }

  @Test
  void correctedChildrenAreClean() {
    Path program = build("ways.c", false);
    Object[] ways = {"fork", "vfork", "spawn", "system", "popen", "exec"};
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 30, "env", "FIXED=1", program, ways).expect(0);
    assertThat(hunt.stat("completeRuns")).isEqualTo(30);
    assertThat(hunt.stat("accessPairs")).isGreaterThanOrEqualTo(ways.length);
  }

  @ParameterizedTest
  @CsvSource({"false", "true"})
  void whatParentsUsuallyDoIsNoFinding(boolean isStripped) {
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 20, build("relatives.c", isStripped)).expect(0);
    assertThat(hunt.text()).doesNotContain("time limit", "timing assumption");
  }

  @Test
  void aSanitizersBuildRunsFreely() {
    shell
        .run("gcc", "-fsanitize=address", shell.write("tool.c", "int main(void) {}"), "-o", "tool")
        .expect(0);
    Path program =
        Snippets.build(
            shell, "int main(void) { assert(system(\"./tool\") == 0); both(nothing, nothing); }");
    Hunt.run(shell, "hunt", "--runs", 1, program).expect(0);
  }

  @Test
  void anInheritedLockIsADeadlock() {
    Hunt hunt = Hunt.run(shell, "reproduce", Sample.named("fails/fork_with_lock_held.c").source());
    replayed(hunt, "deadlock");
    assertThat(hunt.text())
        .containsSubsequence("child process", "takes a lock", "forks", "thread 1 held at the fork");
  }

  @Test
  void aForkInTheMiddleOfAnUpdateIsExplained() {
    Path program =
        Snippets.build(
            shell,
            WAITS
                + """
                int from = 1, to;
                void move(void) { from--; to++; }
                void save(void) { if (!fork()) _exit((assert(from + to == 1), 0)); wait(NULL); }
                int main(void) { both(move, save); }
                """);
    Hunt hunt = Hunt.run(shell, "reproduce", program);
    replayed(hunt, "abort");
    assertThat(hunt.text()).containsSubsequence("move", "forks", "20 of 20");
  }

  @Test
  void anExpectedDeathDoesNotHideALaterOneAndGdbStopsThere() {
    Path program =
        Snippets.build(
            shell,
            WAITS
                + Snippets.RACE
                + """
                int end_of(void (*f)(void)) { int s; if (!fork()) _exit((f(), 0)); wait(&s); return s; }
                int main(void) { return !end_of(abort) || end_of(race); }
                """);
    Hunt hunt = Hunt.run(shell, "reproduce", program);
    Path schedule = hunt.schedule(replayed(hunt, "crash"));
    shell.run(Shell.DEADHEAT, "replay", "--core", "core", schedule).expect(66);
    assertThat(shell.run("gdb", "-batch", "-ex", "bt", program, "core").out()).contains(" in use ");
  }
}
