package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CallTablesTest {
  /** These came with glibc 2.38. Only a program built for it names them. */
  private static final String NEWER = "__isoc23_";

  @TempDir Path folder;

  /** A name that the C library lacks would link against the probe, and then have nowhere to go. */
  @Test
  void everyCallInTheTablesIsTheCLibrarys() throws IOException {
    List<String> calls =
        Stream.concat(
                calls("unsafe_calls.def", "UNSAFE\\((?:[^,]*, ){3}"),
                calls("calls.def", "CALL\\(\\(.*\\), "))
            .toList();
    String exports =
        Toolchain.GCC
            .in(folder)
            .run("nm", "-D", "--defined-only", "/lib/x86_64-linux-gnu/libc.so.6")
            .expect(0)
            .out();

    assertThat(calls)
        .contains("setlocale", "mkdir")
        .filteredOn(call -> !call.startsWith(NEWER))
        .allSatisfy(call -> assertThat(exports).contains(" " + call + "@@"));
  }

  private static Stream<String> calls(String table, String rowStart) throws IOException {
    return Files.readAllLines(Shell.HOME.resolve("probe/hooks/libc").resolve(table)).stream()
        .filter(row -> row.matches(rowStart + ".*"))
        .flatMap(row -> Stream.of(row.replaceFirst(rowStart + "(.*)\\)", "$1").split(", ", -1)));
  }
}
