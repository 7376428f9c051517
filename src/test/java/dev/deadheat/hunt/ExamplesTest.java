package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Verdicts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The examples, run from source as the README shows. */
class ExamplesTest {
  private static final Path EXAMPLES = Shell.HOME.resolve("examples");

  @TempDir Path folder;

  static List<Sample> examples() throws IOException {
    return Sample.in(EXAMPLES);
  }

  @ParameterizedTest
  @MethodSource("examples")
  void givesTheResultThatItCarries(Sample example) {
    Verdicts.check(example, Shell.in(folder), example.source());
  }

  @Test
  void theReadmeShowsTheRealReport() throws IOException {
    Shell shell = Shell.in(folder);
    Files.createSymbolicLink(folder.resolve("bin"), Shell.HOME.resolve("bin"));
    String out =
        shell.run("bin/deadheat", "hunt", EXAMPLES.resolve("null_after_check.c")).expect(66).out();
    String story = out.substring(0, out.indexOf("schedule.json"));
    assertThat(Files.readString(Shell.HOME.resolve("README.md"))).contains(story);
    assertThat(out.lines()).allMatch(line -> line.length() <= 100);
    String command =
        out.lines().filter(line -> line.contains(" replay ")).findFirst().orElseThrow();
    assertThat(shell.run("sh", "-c", command).expect(66).out()).endsWith("reproduced 1 of 1\n");
  }
}
