package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** SIGINT and SIGTERM during a hunt. -Ddeadheat.kills=N tries N moments. */
@Timeout(120)
class TerminationTest {
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  @ParameterizedTest
  @CsvSource({"INT, 130", "TERM, 143"})
  void aHuntThatHasFoundNothingEndsWithTheSignalsStatus(String signal, int status)
      throws Exception {
    Process hunt = start("both(nothing, nothing);");
    awaitRuns(5);
    shell.run("kill", "-" + signal, hunt.pid()).expect(0);
    assertThat(hunt.waitFor()).isEqualTo(status);
    assertThat(folder.resolve("text")).content().contains("No verdict");
    assertThat(folder.resolve("out/junit.xml")).content().contains("<failure");
  }

  static IntStream seeds() {
    return IntStream.rangeClosed(1, Integer.getInteger("deadheat.kills", 2));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aFailureThatIsBeingShrunkIsKept(int seed) throws Exception {
    Process hunt = start("race();");
    Path report = folder.resolve("out/report.json");
    while (!Files.exists(report) || !Files.readString(report).contains("\"crash\"")) {
      Thread.sleep(1);
    }
    awaitRuns(Files.size(folder.resolve("runs")) + new SplittableRandom(seed).nextInt(60));
    hunt.destroy();
    assertThat(hunt.waitFor()).isEqualTo(66);
    Hunt saved = new Hunt(shell, shell.run(Shell.DEADHEAT, "report", "out"), report.getParent());
    saved.replay(saved.expect(66).findings().getFirst(), 1).expect(66);
  }

  /** Each run adds a byte to a file, which is the tests' clock. */
  private Process start(String body) throws IOException {
    Files.createFile(folder.resolve("runs"));
    String tick = "write(open(\"runs\", O_WRONLY | O_APPEND), \"\", 1);";
    Path program =
        Snippets.build(shell, Snippets.RACE + "int main(void) { " + tick + body + " }", "-w");
    // A process in a shell's background inherits SIGINT as ignored.
    return new ProcessBuilder(
            "env",
            "--default-signal=INT",
            Shell.DEADHEAT.toString(),
            "hunt",
            "--out",
            "out",
            "--time",
            "2m",
            program.toString())
        .directory(folder.toFile())
        .redirectInput(folder.resolve("runs").toFile())
        .redirectErrorStream(true)
        .redirectOutput(folder.resolve("text").toFile())
        .start();
  }

  private void awaitRuns(long runs) throws IOException, InterruptedException {
    while (Files.size(folder.resolve("runs")) < runs) {
      Thread.sleep(1);
    }
  }
}
