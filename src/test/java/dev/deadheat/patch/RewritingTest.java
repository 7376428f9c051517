package dev.deadheat.patch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rewritten code must do exactly what the old code did, under every schedule. */
class RewritingTest {
  private static final int RUNS = 12;

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "g++, -O0, -pie",
    "g++, -O2, -no-pie",
    "g++, -Os, -pie",
    "clang++, -O0, -no-pie",
    "clang++, -O2, -pie"
  })
  void everyKindOfControlFlowSurvives(String compiler, String optimisation, String placement)
      throws IOException {
    String code = placement.equals("-pie") ? "-fPIE" : "-fno-pie";
    assertSameOutput(
        Sample.named("machine_code/control_flow.cpp")
            .buildWith(compiler, Shell.in(folder), optimisation, placement, code, "-s"));
  }

  @Test
  void aRustProgramSurvives() throws IOException {
    Shell.in(folder)
        .run("rustc", "-O", Sample.named("machine_code/channels.rs").source(), "-o", "program")
        .expect(0);
    assertSameOutput("./program");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "pigz -c -n -p 4 -b 32",
        "xz -c -1 -T 3 --block-size=40k",
        "lbzip2 -c -1 -n 3",
        "pbzip2 -c -1 -b1 -p3",
        "zstd -c -q -T3"
      })
  void debiansCompressorsSurvive(String command) throws IOException {
    String text =
        new SplittableRandom(1)
            .ints(30_000, 0, 999)
            .mapToObj(Integer::toString)
            .collect(Collectors.joining(" "));
    assertSameOutput(command.split(" ", -1), Shell.in(folder).write("input", text));
  }

  private void assertSameOutput(Object... command) throws IOException {
    Shell shell = Shell.in(folder).warm();
    Path outputs = Files.createDirectory(folder.resolve("outputs"));
    Path saving = shell.write("saving", "#!/bin/sh\nexec \"$@\" >\"$(mktemp outputs/XXXXXX)\"\n");
    assertThat(saving.toFile().setExecutable(true)).isTrue();
    shell.run(saving, command).expect(0);

    Hunt hunt = Hunt.run(shell, "hunt", "--runs", RUNS, "--", saving, command);
    assertThat(hunt.effects()).as(hunt.result().out()).isSubsetOf("none-seen");
    assertThat(hunt.stat("threads")).isGreaterThan(1);
    assertThat(hunt.report().at("/modules/0/seenShare").asDouble()).isGreaterThan(0.9);
    List<String> all = new ArrayList<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(outputs)) {
      for (Path file : files) {
        all.add(HexFormat.of().formatHex(Files.readAllBytes(file)));
      }
    }
    assertThat(all).hasSize((int) hunt.stat("runs") + 1);
    assertThat(Set.copyOf(all)).singleElement().isNotEqualTo("");
  }
}
