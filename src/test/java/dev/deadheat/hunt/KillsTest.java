package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.finding.Finding;
import dev.deadheat.store.SavedReport;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** SIGKILL comes to each process of a hunt. -Ddeadheat.kills=N tries N moments for each. */
@Timeout(300)
class KillsTest {
  /** Each run adds a byte to a file, which is the tests' clock. */
  private static final String PROGRAM =
      Snippets.RACE
          + """
          int main(int count, char **words) {
              write(open("runs", O_WRONLY | O_APPEND), "", 1);
              if (count > 1) system(words[1]);
              race();
          }
          """;

  private static final String STALL = "echo >>runs; sleep 1000; true";

  @TempDir Path folder;
  private Path program;
  private Process hunt;
  private final List<ProcessHandle> family = new ArrayList<>();
  private final List<Path> sharedFolders = new ArrayList<>();

  @BeforeEach
  void build() throws IOException {
    program = Snippets.build(Shell.in(folder), PROGRAM, "-w").toRealPath();
    Files.createFile(folder.resolve("runs"));
    Files.createDirectory(folder.resolve("tmp"));
  }

  @AfterEach
  void endWhatIsLeft() {
    hunt.destroyForcibly();
    family.forEach(ProcessHandle::destroyForcibly);
  }

  static IntStream seeds() {
    return IntStream.rangeClosed(1, Integer.getInteger("deadheat.kills", 1));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void deadheat(int seed) throws Exception {
    start(program);
    awaitSavedFailure();
    awaitRuns(runs() + new SplittableRandom(seed).nextInt(400));
    hunt.destroyForcibly();
    assertNothingIsLeft();
    assertThat(failures()).singleElement().asString().contains("null pointer");
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void theForkServer(int seed) throws Exception {
    start(program);
    awaitSavedFailure();
    awaitRuns(runs() + new SplittableRandom(seed).nextInt(400));
    server().destroyForcibly();
    assertThat(hunt.waitFor()).isEqualTo(2);
    assertThat(folder.resolve("err")).content().contains("watches each run was killed");
    assertThat(failures()).singleElement().asString().contains("null pointer");
    assertNothingIsLeft();
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void severalRuns(int seed) throws Exception {
    start(program);
    SplittableRandom random = new SplittableRandom(seed);
    for (int kills = 0; kills < 4; kills++) {
      awaitRuns(runs() + random.nextInt(4, 100));
      ProcessHandle server = server();
      await(() -> server.children().anyMatch(ProcessHandle::destroyForcibly));
    }
    awaitRuns(runs() + 200);
    hunt.destroy();
    assertThat(hunt.waitFor()).isEqualTo(66);
    assertThat(failures()).singleElement().asString().contains("null pointer");
    assertNothingIsLeft();
  }

  @Test
  void theForkServerOfARunWithChildren() throws Exception {
    start(program, STALL);
    awaitRuns(2);
    server().destroyForcibly();
    assertThat(hunt.waitFor()).isEqualTo(2);
    assertNothingIsLeft();
  }

  @Test
  void deadheatDuringAReset() throws Exception {
    start("--reset", STALL, program);
    awaitRuns(1);
    hunt.destroyForcibly();
    assertNothingIsLeft();
  }

  private void start(Object... words) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
                Stream.concat(
                        Stream.of(
                            Shell.DEADHEAT,
                            "hunt",
                            "--out",
                            "out",
                            "--time",
                            "5m",
                            "--strategy=pairs"),
                        Stream.of(words))
                    .map(Object::toString)
                    .toList())
            .directory(folder.toFile())
            .redirectInput(folder.resolve("runs").toFile())
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(folder.resolve("err").toFile());
    builder.environment().put("TMPDIR", folder.resolve("tmp").toString());
    hunt = builder.start();
  }

  private long runs() throws IOException {
    return Files.size(folder.resolve("runs"));
  }

  /** Also notes the processes and folders that the hunt then has. */
  private void awaitRuns(long count) throws Exception {
    await(() -> runs() >= count || !hunt.isAlive());
    assertThat(hunt.isAlive()).as(Files.readString(folder.resolve("err"))).isTrue();
    hunt.descendants().forEach(family::add);
    Files.readAllLines(Path.of("/proc/" + hunt.pid(), "maps")).stream()
        .filter(line -> line.endsWith("/channel"))
        .forEach(line -> sharedFolders.add(Path.of(line.substring(line.indexOf('/'))).getParent()));
  }

  private void awaitSavedFailure() throws Exception {
    Path report = SavedReport.fileIn(folder.resolve("out"));
    await(
        () ->
            !hunt.isAlive()
                || (Files.exists(report) && Files.readString(report).contains("\"crash\"")));
  }

  private ProcessHandle server() {
    return hunt.children()
        .filter(child -> child.info().command().equals(Optional.of(program.toString())))
        .findFirst()
        .orElseThrow();
  }

  private List<String> failures() {
    return SavedReport.read(folder.resolve("out")).result().findings().stream()
        .filter(finding -> finding.harm() != null)
        .map(Finding::summary)
        .toList();
  }

  /** A process that has ended, but that nobody has reaped, has no command. */
  private void assertNothingIsLeft() throws Exception {
    await(() -> family.stream().noneMatch(each -> each.info().command().isPresent()));
    assertThat(folder.resolve("tmp")).isEmptyDirectory();
    assertThat(sharedFolders).isNotEmpty().noneMatch(Files::exists);
  }

  private static void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      Thread.sleep(Duration.ofMillis(1));
    }
  }
}
