package dev.deadheat.hunt;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Races that only another input opens. */
class InputsHuntTest {
  @TempDir Path folder;

  private Shell shell() {
    Shell shell = Shell.in(folder).warm();
    shell.write("my seeds/première", "hello world");
    return shell;
  }

  private Hunt reproduce(Object... words) {
    return Hunt.run(shell(), "reproduce", "--inputs", "my seeds", words);
  }

  private static String inputOf(Hunt hunt) throws IOException {
    return Files.readString(
        hunt.schedule(hunt.findings().getFirst()).resolveSibling("input"), ISO_8859_1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFindingKeepsItsShrunkInputAndReplaysWithoutTheSeeds(boolean isStripped) throws IOException {
    Sample sample = Sample.named("inputs/behind_input.c");
    Path program = isStripped ? sample.buildWith("clang", shell(), "-s") : sample.build(shell());

    Hunt hunt = reproduce("--runs", 1000, "--", program, "@@").expect(66);

    assertThat(hunt.effects()).containsExactly("crash");
    assertThat(inputOf(hunt)).isEqualTo("MT\7");
    assertThat(hunt.report().at("/modules/0/patched").asBoolean()).isEqualTo(isStripped);
    Files.delete(folder.resolve("my seeds/première"));
    assertThat(hunt.replay(hunt.findings().getFirst(), 3).expect(66).out())
        .contains("reproduced 3 of 3");
  }

  @Test
  void longMagicValuesAreFoundInStandardInput() throws IOException {
    Path source =
        Snippets.source(
            shell(),
            Snippets.RACE
                + """
                int main(void) {
                    char line[200];
                    unsigned long key;
                    if (fread(&key, 8, 1, stdin) == 1 && key == 0x2179656b20656874 &&
                        fgets(line, sizeof line, stdin) && strstr(line, "a phrase nobody would guess"))
                        race();
                }
                """);

    Hunt hunt = reproduce("--runs", 1000, source).expect(66);

    assertThat(inputOf(hunt)).isEqualTo("the key!a phrase nobody would guess");
    assertThat(hunt.replay(hunt.findings().getFirst(), 1).expect(66).out())
        .contains("reproduced 1 of 1");
  }

  @Test
  void aDictionaryOpensWhatIsComparedByItsHash() throws IOException {
    Path source =
        Snippets.source(
            shell(),
            Snippets.RACE
                + """
                unsigned long hash(const char *text) {
                    unsigned long sum = 0;
                    for (int i = 0; i < 6; i++) sum = (sum + text[i]) * 0x9E3779B97F4A7C15;
                    return sum;
                }
                int main(void) {
                    char text[6] = "";
                    read(0, text, 6);
                    if (hash(text) == hash("sesame")) race();
                }
                """);
    shell().write("words", "# doors\r\nmagic=\"ses\\x61me\"\r\n");

    assertThat(inputOf(reproduce("--runs", 5000, "--dict", "words", source).expect(66)))
        .isEqualTo("sesame");
  }

  @Test
  void aHarnessIsHuntedFromItsSource() throws IOException {
    Hunt hunt = reproduce("--runs", 1000, Sample.named("inputs/harness.c").source()).expect(66);

    assertThat(hunt.effects()).containsExactly("crash");
    assertThat(inputOf(hunt)).isEqualTo("RACE");
  }

  @Test
  void aHarnessCannotReadPastItsData() throws IOException {
    Path source =
        shell()
            .write(
                "greedy.c",
                "int LLVMFuzzerTestOneInput(const char *data, long size) { return size && data[0]"
                    + " == '!' && data[1]; }");

    Hunt hunt = reproduce("--runs", 600, source).expect(66);

    assertThat(hunt.effects()).containsExactly("heap-overflow");
    assertThat(inputOf(hunt)).isEqualTo("!");
  }

  @Test
  void aProgramWithLibFuzzerInItIsToldToTakeAFile() {
    Path program =
        Sample.named("inputs/harness.c").buildWith("clang", shell(), "-fsanitize=fuzzer");

    assertThat(reproduce(program).expect(2).result().err()).contains("has libFuzzer linked in");
  }

  @Test
  void anInputThatIsRejectedIsNoFinding() {
    Path source =
        Snippets.source(
            shell(), "int main(void) { both(nothing, nothing); return getchar() != 'h'; }");

    assertThat(reproduce("--runs", 300, source).expect(0).stat("inputs")).isPositive();
  }

  @Test
  void aFailureThatOnlyTheRewritingCausesIsNoFinding() {
    Path source =
        Snippets.source(
            shell(),
            """
            int main(void) {
                both(nothing, nothing);
                if (getchar() == 'x') assert(*(volatile unsigned char *)call != 0xE9);
            }
            """);

    reproduce("--runs", 300, source).expect(0);
  }

  @Test
  void badInputIsRefusedBeforeAnythingIsWritten() throws IOException {
    Shell shell = shell();
    Path source = Sample.named("inputs/harness.c").source();
    Files.createDirectory(folder.resolve("empty"));
    shell.write("words", "\"good\"\nbad\n");

    assertThat(Hunt.run(shell, "hunt", "--inputs", "empty", source).expect(2).result().err())
        .contains("holds no input");
    assertThat(Hunt.run(shell, "hunt", "--inputs", "gone", source).expect(2).result().err())
        .contains("cannot find");
    assertThat(reproduce("--dict", "words", source).expect(2).result().err()).contains("line 2");
    assertThat(folder.resolve("out")).doesNotExist();
  }
}
