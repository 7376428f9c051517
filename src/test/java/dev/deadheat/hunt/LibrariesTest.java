package dev.deadheat.hunt;

import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Verdicts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Correct programs on real libraries must neither hang nor fail. */
class LibrariesTest {
  @TempDir Path folder;

  static List<Sample> programs() throws IOException {
    return Sample.in(Sample.PROGRAMS.resolve("libraries"));
  }

  @ParameterizedTest
  @MethodSource("programs")
  void showNoFailure(Sample sample) {
    Shell shell = Shell.in(folder).warm();
    Verdicts.check(sample, shell, sample.build(shell, "-std=c++17"));
  }
}
