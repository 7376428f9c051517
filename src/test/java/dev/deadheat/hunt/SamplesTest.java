package dev.deadheat.hunt;

import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import dev.deadheat.testing.Verdicts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Programs that fail, that only race, and that are correct, under both compilers. */
class SamplesTest {
  @TempDir Path folder;

  /**
   * Each gets one compiler, which halves the time. Its name decides, so adding one moves no other.
   */
  static Stream<Arguments> samples() throws IOException {
    List<Sample> all = new ArrayList<>();
    for (String kind : List.of("fails", "races", "clean")) {
      all.addAll(Sample.in(Sample.PROGRAMS.resolve(kind)));
    }
    return all.stream()
        .map(
            sample ->
                Arguments.of(
                    sample,
                    sample.toString().hashCode() % 2 == 0 ? Toolchain.GCC : Toolchain.CLANG));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void givesTheResultThatItCarries(Sample sample, Toolchain toolchain) {
    Verdicts.check(sample, Shell.in(folder).warm(), sample.build(toolchain.in(folder)));
  }
}
