package dev.deadheat.store;

import static dev.deadheat.testing.Fuzzing.readsOrRefuses;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import dev.deadheat.model.finding.FailOn;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.report.Criteria;
import dev.deadheat.report.Suppressions;
import dev.deadheat.runner.kernel.ConsoleLog;
import dev.deadheat.sanitizer.TsanLog;
import dev.deadheat.sanitizer.TsanLogTest;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.provider.MethodSource;

/** The text that users and other programs write. */
class TextFilesFuzzTest {
  private static final Path RESOURCES = Shell.HOME.resolve("src/test/resources");
  private static final List<Finding> FINDINGS =
      SavedReport.read(RESOURCES.resolve("formats/report-1")).result().everyFinding();

  @TempDir static Path folder;

  static Stream<byte[]> dictionaries() {
    return Stream.of("# tokens\nkey@1=\"a\\x00\\\\\\\"\"\r\n\"plain\"\n".getBytes(UTF_8));
  }

  @MethodSource("dictionaries")
  @FuzzTest
  void dictionary(byte[] bytes) throws IOException {
    readsOrRefuses(
        folder.resolve("tokens.dict"),
        bytes,
        file ->
            assertThat(DictionaryFile.read(file))
                .allMatch(token -> token.length <= DictionaryFile.LONGEST_TOKEN));
  }

  static Stream<byte[]> suppressionFiles() {
    return Stream.of("race:^ma*n$ # old\nrace_top:*.c\ndeadlock:a\n".getBytes(UTF_8));
  }

  @MethodSource("suppressionFiles")
  @FuzzTest
  void suppressions(byte[] bytes) throws IOException {
    readsOrRefuses(
        folder.resolve("tsan.supp"),
        bytes,
        file ->
            new Criteria(Suppressions.read(List.of(file)), null, FailOn.FINDINGS)
                .assess(FINDINGS, List.of()));
  }

  static Stream<byte[]> tsanLogs() {
    return Stream.of(TsanLogTest.RACE, TsanLogTest.RACE.replace("\n", "\n[12:00:01] "))
        .map(log -> log.getBytes(UTF_8));
  }

  @MethodSource("tsanLogs")
  @FuzzTest
  void tsanLog(byte[] bytes) throws IOException {
    readsOrRefuses(
        folder.resolve("tsan.log"),
        bytes,
        file -> TsanLog.read(file, _ -> List.of()).forEach(warning -> warning.places()));
  }

  static List<byte[]> consoles() throws IOException {
    List<byte[]> all = new ArrayList<>();
    try (Stream<Path> files = Files.list(RESOURCES.resolve("kernel/console"))) {
      for (Path file : files.sorted().toList()) {
        all.add(Files.readAllBytes(file));
      }
    }
    return all;
  }

  @MethodSource("consoles")
  @FuzzTest
  void kernelConsole(byte[] bytes) {
    assertThat(ConsoleLog.parse(new String(bytes, UTF_8))).noneMatch(it -> it.text().isEmpty());
  }
}
