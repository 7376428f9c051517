package dev.deadheat.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocksCommandTest {
  private static final String SOURCE =
      """
      void take(int *word) { while (__sync_lock_test_and_set(word, 1)) {} }
      void give(int *word) { __sync_lock_release(word); }
      int main(void) { static int word; take(&word); give(&word); }
      """;

  @TempDir static Path folder;
  private static Shell shell;

  @BeforeAll
  static void build() {
    shell = Shell.in(folder).warm();
    shell.run("gcc", "-c", shell.write("app.c", SOURCE)).expect(0);
    shell.run("gcc", "app.o", "-o", "app").expect(0);
  }

  @Test
  void jsonGivesTheEntriesInAStrippedFile() throws IOException {
    shell.run("strip", "app", "-o", "stripped").expect(0);
    String out = shell.run(Shell.DEADHEAT, "locks", "stripped", "--json").expect(0).out();
    JsonNode locks = new ObjectMapper().readTree(out).get("locks");
    assertThat(locks).hasSize(1);
    assertThat(locks.get(0).has("lockName")).isFalse();
    assertThat(shell.run("nm", "app").expect(0).out())
        .contains("%016x T take".formatted(Long.decode(locks.get(0).get("lock").asText())))
        .contains("%016x T give".formatted(Long.decode(locks.get(0).get("unlock").asText())));
  }

  @Test
  void theTableShowsNamesSafely() {
    shell.run("objcopy", "--redefine-sym", "give=give\033c", "app", "odd").expect(0);
    assertThat(shell.run(Shell.DEADHEAT, "locks", "odd").expect(0).out())
        .startsWith("1 lock function among ")
        .containsPattern("test-and-set +0x\\w+ take +0x\\w+ give\\\\u001bc\n");
  }

  @Test
  void aFileWithNothingToExamineSaysSo() {
    assertThat(shell.run(Shell.DEADHEAT, "locks", "app.o").expect(0).out())
        .contains("no code to load");
  }

  @Test
  void aBadFileGetsOneLine() throws IOException {
    byte[] bytes = Files.readAllBytes(folder.resolve("app"));
    Files.write(folder.resolve("short"), Arrays.copyOf(bytes, bytes.length / 2));
    bytes[4] = 1;
    Files.write(folder.resolve("narrow"), bytes);
    bytes[18] = (byte) 183;
    Files.write(folder.resolve("foreign"), bytes);
    expectRefusal("missing", "is not a file");
    expectRefusal("short", "truncated");
    expectRefusal("narrow", "32-bit");
    expectRefusal("foreign", "AArch64");
  }

  private static void expectRefusal(String file, String reason) {
    Shell.Result result = shell.run(Shell.DEADHEAT, "locks", "--json", file).expect(2);
    assertThat(result.out()).isEmpty();
    assertThat(result.err()).hasLineCount(1).contains(file, reason);
  }
}
