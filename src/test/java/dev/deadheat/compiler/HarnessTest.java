package dev.deadheat.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A libFuzzer harness builds as it is. */
class HarnessTest {
  private static final String HARNESS =
      """
      #include <stdint.h>
      #include <stdio.h>
      #ifdef __cplusplus
      extern "C" {
      #endif
      int LLVMFuzzerInitialize(int *count, char ***words) { return printf("%d:", *count); }
      int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
          return printf("%zu%.*s,", size, size < 9 ? (int)size : 0, (const char *)data);
      }
      #ifdef __cplusplus
      }
      #endif
      """;

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(Toolchain.class)
  void itRunsFilesOrStandardInput(Toolchain toolchain) {
    Shell shell = toolchain.in(folder);
    shell.write("harness.c", HARNESS);
    shell.write("one", "abc");
    shell.write("empty", "");
    shell.run(Shell.CXX, "-Werror", "-x", "c++", "harness.c", "-o", "program").expect(0);

    assertThat(shell.run("./program", "-runs=1", "one", "empty").expect(0).out())
        .isEqualTo("4:3abc,0,");
    assertThat(shell.stdin("x".repeat(100_000)).run("./program").expect(0).out())
        .isEqualTo("1:100000,");
    assertThat(shell.run("./program", "gone").expect(2).err()).contains("cannot read gone");
  }

  @ParameterizedTest
  @EnumSource(Toolchain.class)
  void libFuzzersOptionsAreAccepted(Toolchain toolchain) {
    Shell shell = toolchain.in(folder);
    shell.write("harness.c", HARNESS);
    shell.run(Shell.CC, "-Werror", "-fsanitize=fuzzer-no-link,thread", "-c", "harness.c").expect(0);
    shell.run("ar", "rc", "libharness.a", "harness.o").expect(0);
    shell.run(Shell.CC, "-Werror", "-fsanitize=fuzzer", "libharness.a", "-o", "program").expect(0);

    assertThat(shell.stdin("hi").run("./program").expect(0).out()).isEqualTo("1:2hi,");
    assertThat(shell.run(Shell.CC, "-fsanitize=fuzzer,address", "harness.c").expect(2).err())
        .contains("-fsanitize=address cannot be combined");
  }

  @ParameterizedTest
  @EnumSource(Toolchain.class)
  void aMainOfItsOwnWinsAndNeitherIsAnError(Toolchain toolchain) {
    Shell shell = toolchain.in(folder);
    shell.write("both.c", HARNESS + "int main(void) { return 7; }");
    shell.write("neither.c", "int lonely;");

    shell.run(Shell.CC, "both.c", "-o", "program").expect(0);
    shell.run("./program").expect(7);
    assertThat(shell.run(Shell.CC, "neither.c").expect(1).err()).contains("needs-main-or-harness");
  }
}
