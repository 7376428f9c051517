package dev.deadheat.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GeneratedConstantsTest {
  private static final String GENERATOR = "scripts/lib/generate-constants";

  @TempDir Path folder;
  private Path checkout;
  private Path generated;
  private Shell shell;

  @BeforeEach
  void generateInACopy() throws IOException {
    checkout = Files.createDirectory(folder.resolve("déjà vu"));
    generated =
        checkout.resolve("target/generated-sources/probe/dev/deadheat/model/probe/Probe.java");
    // As inside a user's build.
    shell = Shell.in(checkout).env("CC", "false").env("GCC_EXEC_PREFIX", "/nowhere/");
    shell
        .run("cp", "-r", Shell.HOME.resolve("probe"), Shell.HOME.resolve("scripts"), ".")
        .expect(0);
    shell.run(checkout.resolve(GENERATOR)).expect(0);
  }

  @Test
  void whatIsAddedToAHeaderReachesJava() throws IOException {
    addToHeader(
        """
        enum { BELOW = -3, ABOVE };
        #define WIDE (1ULL << 63)
        struct new_record {
            char name[3];
            _Alignas(16) struct { uint64_t first, second; } pair;
            uint32_t low : 5, high : 27;
        };
        """);
    shell.run(checkout.resolve(GENERATOR)).expect(0);

    assertThat(Files.readString(generated))
        .containsSubsequence(
            "int BELOW = -3;",
            "int ABOVE = -2;",
            "class NewRecord {",
            "SIZEOF = 48;",
            "NAME = 0;",
            "NAME_ELEMENTS = 2 + 1;",
            "PAIR = 16;",
            "PAIR_SECOND = PAIR + 8;",
            "HIGH_BIT = 261;",
            "HIGH_WIDTH = 27;",
            "long WIDE = 0x8000000000000000L;")
        .doesNotContain("class Timespec");
  }

  @Test
  void aChangeThatJavaCannotSeeLeavesTheFileAlone() throws IOException {
    FileTime longAgo = FileTime.fromMillis(1000);
    Files.setLastModifiedTime(generated, longAgo);
    addToHeader("void another_function(void);\n");
    shell.run(checkout.resolve(GENERATOR)).expect(0);
    assertThat(Files.getLastModifiedTime(generated)).isEqualTo(longAgo);
  }

  @Test
  void aBrokenHeaderFailsTheBuild() throws IOException {
    addToHeader("struct broken { missing field; };\n");
    assertThat(shell.run(checkout.resolve(GENERATOR)).expect(1).err()).contains("protocol.h");
  }

  private void addToHeader(String text) throws IOException {
    Files.writeString(checkout.resolve("probe/base/protocol.h"), text, StandardOpenOption.APPEND);
  }
}
