package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What each run gets: its input, its files, and the script that starts it. */
class SurroundingsTest {
  private static final String LEAVES_A_FILE =
      """
      int main(int count, char **words) {
          char path[4096];
          snprintf(path, sizeof path, "%s/lock", count > 1 ? words[1] : getenv("TMPDIR"));
          assert(open(path, O_CREAT | O_EXCL, 0600) >= 0);
          both(nothing, nothing);
      }
      """;

  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder);
  }

  @Test
  void everyRunAndReplayReadsTheSameInput() {
    Path program =
        Snippets.build(
            shell,
            Snippets.RACE
                + """
                int main(void) {
                    char line[16] = "";
                    assert(fread(line, 1, 15, stdin) == 5 && !strcmp(line, "go\\xff\\r\\n"));
                    race();
                }
                """);
    Hunt hunt =
        Hunt.run(
            shell.stdin(new byte[] {'g', 'o', -1, '\r', '\n'}), "hunt", "--runs", 100, program);
    assertThat(hunt.effects()).containsExactly("crash");
    Path schedule = hunt.schedule(hunt.findings().getFirst());
    assertThat(shell.run(Shell.DEADHEAT, "replay", schedule, "--times", 3).expect(66).out())
        .endsWith("reproduced 3 of 3\n");
  }

  @Test
  void aPipeThatStaysSilentDoesNotBlockTheHunt() {
    Path program = Snippets.build(shell, "int main(void) { both(nothing, nothing); }");
    shell.run("mkfifo", "pipe").expect(0);
    Shell.Result result =
        shell
            .run("sh", "-c", "\"$0\" hunt --runs 5 \"$1\" <>pipe", Shell.DEADHEAT, program)
            .expect(0);
    assertThat(result.err()).contains("standard input is silent");
  }

  @Test
  void eachRunGetsAFreshTemporaryFolder() {
    Hunt hunt =
        Hunt.run(shell, "hunt", "--runs", 20, Snippets.build(shell, LEAVES_A_FILE)).expect(0);
    assertThat(hunt.stat("completeRuns")).isEqualTo(20);
  }

  @Test
  void aFailureFromAnEarlierRunsFileIsReportedAsThat() {
    Path program = Snippets.build(shell, LEAVES_A_FILE);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 20, program, ".").expect(2);
    assertThat(hunt.findings()).isEmpty();
    assertThat(hunt.text()).contains("an earlier run left behind", "--reset");
    assertThat(
            Hunt.run(shell, "hunt", "--runs", 20, "--reset", "rm -f lock", program, ".")
                .expect(0)
                .stat("completeRuns"))
        .isEqualTo(20);
  }

  @Test
  void aWrapperScriptRunsBeforeEachRun() {
    Snippets.build(
        shell, Snippets.RACE + "int main(void) { assert(!chdir(getenv(\"PLACE\"))); race(); }");
    Path script =
        shell.write(
            "wrapper", "#!/bin/sh\nexport PLACE=$TMPDIR/place\nmkdir \"$PLACE\"\nexec ./program\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();
    Hunt hunt = Hunt.run(shell, "reproduce", "./wrapper");
    assertThat(hunt.effects()).containsExactly("crash");
    assertThat(hunt.replay(hunt.findings().getFirst(), 3).expect(66).out())
        .endsWith("reproduced 3 of 3\n");
  }

  @Test
  void aSignalToTheScriptsOwnIdReachesTheProgram() {
    Snippets.build(
        shell,
        """
        void end(int number) { _exit(number != SIGTERM); }
        int main(void) { signal(SIGTERM, end); both(nothing, nothing); open("go", O_WRONLY); pause(); }
        """);
    shell.run("mkfifo", "go").expect(0);
    Path script = shell.write("wrapper", "#!/bin/sh\n(: <go; kill $$) &\nexec ./program\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();
    assertThat(Hunt.run(shell, "hunt", "--runs", 5, script).expect(0).stat("completeRuns"))
        .isEqualTo(5);
  }

  @Test
  void aReplayOutlivesSetUpWorkThatDiffers() {
    Path program =
        Snippets.build(
            shell,
            Snippets.RACE
                + """
                int letters;
                int main(void) { for (char *at = getenv("WORD"); *at; at++) letters++; race(); }
                """);
    Hunt hunt = Hunt.run(shell.env("WORD", "some"), "reproduce", program).expect(66);
    for (String word : List.of("a", "much longer")) {
      shell
          .env("WORD", word)
          .run(Shell.DEADHEAT, "replay", hunt.schedule(hunt.findings().getFirst()))
          .expect(66);
    }
  }

  @Test
  void aRaceInALibraryThatIsLoadedLaterIsFound() {
    shell
        .run(
            Shell.CC,
            "-g",
            "-shared",
            "-fPIC",
            Snippets.source(shell, Snippets.RACE),
            "-o",
            "plugin.so")
        .expect(0);
    Path program =
        Snippets.build(
            shell,
            """
            #include <dlfcn.h>
            int main(void) { ((void (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "race"))(); }
            """);
    Hunt hunt = Hunt.run(shell, "reproduce", program).expect(66);
    JsonNode finding = hunt.findings().getFirst();
    assertThat(finding.at("/races/0/accesses/0/module").asText()).endsWith("/plugin.so");
    assertThat(hunt.replay(finding, 3).out()).endsWith("reproduced 3 of 3\n");
  }

  @Test
  void oddPathsAndLineEndsChangeNothingAndStayText() throws IOException {
    String code =
        Files.readString(
            Snippets.source(
                shell, Snippets.RACE + "int main(void) { fputs(\"\\033[2J\", stderr); race(); }"));
    Path source = shell.write("déjà vu/it's $(odd).c", "\uFEFF" + code.replace("\n", "\r\n"));
    String out =
        shell
            .env("LC_ALL", "C")
            .run(Shell.DEADHEAT, "reproduce", "--out", "o'ut é; x", source)
            .expect(66)
            .out();
    assertThat(out)
        .contains("null pointer read in use (it's $(odd).c:", "\\u001b[2J")
        .doesNotContain("\033");
    String command =
        out.lines().filter(line -> line.contains(" replay ")).findFirst().orElseThrow();
    assertThat(shell.run("sh", "-c", command).expect(66).out()).endsWith("reproduced 1 of 1\n");
  }
}
