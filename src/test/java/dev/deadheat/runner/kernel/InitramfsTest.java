package dev.deadheat.runner.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.model.BadInputException;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Unpacks the archive with GNU cpio, and follows its links as the guest would. */
class InitramfsTest {
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void makeFolder() throws IOException {
    shell = Shell.in(Files.createDirectory(folder.toRealPath().resolve("my wörk")));
  }

  @Test
  void aProgramComesWithItsLibrariesAndItsInput() throws IOException {
    Path program = programWithLibrary();
    Path input = shell.write("in put.txt", "seven");
    Path root = unpack(program.toString(), "in put.txt", "/dev/null");
    assertThat(inGuest(root, program)).hasSameBinaryContentAs(program).isExecutable();
    assertThat(inGuest(root, input)).hasContent("seven");
    assertThat(inGuest(root, program.resolveSibling("libown.so"))).isRegularFile();
    assertThat(inGuest(root, Path.of("/lib64/ld-linux-x86-64.so.2"))).isRegularFile();
    assertThat(inGuest(root, Path.of("/lib/x86_64-linux-gnu/libc.so.6"))).isRegularFile();
    assertThat(root.resolve("dev")).isEmptyDirectory();
  }

  @Test
  void aScriptComesWithWhatItNames() throws IOException {
    Path helper = shell.write("helper.sh", "sort\n");
    Path script =
        shell.write(
            "run",
            """
            #!/usr/bin/env bash
            # not gdb
            dd if=/dev/zero of=x count=1 | tee "$(mktemp)" &
            sh "$(dirname "$0")/helper.sh"
            """);
    Path root = unpack(script.toString());
    assertThat(inGuest(root, helper)).isRegularFile();
    for (String name : List.of("env", "bash", "dd", "tee", "mktemp", "dirname", "sh", "sort")) {
      assertThat(inGuest(root, HostCommands.find(name).orElseThrow())).isRegularFile();
    }
    assertThat(root.resolve("usr/bin/gdb")).doesNotExist();
  }

  @Test
  void whatCannotStartIsRefused() throws IOException {
    assertRefused(shell.write("dos", "#!/bin/sh\r\ntrue\r\n"), "Windows line ends");
    assertRefused(shell.write("odd", "#!/no/such/shell\n"), "cannot find /no/such/shell");
    Path program = programWithLibrary();
    Files.delete(program.resolveSibling("libown.so"));
    assertRefused(program, "needs libown.so");
    try (RandomAccessFile big =
        new RandomAccessFile(shell.directory().resolve("big").toFile(), "rw")) {
      big.setLength(1L << 40);
    }
    assertRefused(shell.write("greedy", "cat big\n"), "exceed 256 MiB");
  }

  private void assertRefused(Path program, String cause) {
    assertThatThrownBy(() -> unpack(program.toString()))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(cause);
  }

  private Path programWithLibrary() {
    shell.write("own.c", "int own(void) { return 0; }");
    shell.write("main.c", "int own(void); int main(void) { return own(); }");
    shell.run("gcc", "-shared", "own.c", "-o", "libown.so").expect(0);
    shell.run("gcc", "main.c", "-L.", "-lown", "-Wl,-rpath,$ORIGIN", "-o", "main").expect(0);
    return shell.directory().resolve("main");
  }

  private Path unpack(String... command) throws IOException {
    Path archive = folder.resolve("archive");
    new Initramfs().addCommand(List.of(command), shell.directory()).write(archive);
    Path root = Files.createDirectory(folder.resolve("root"));
    Shell.in(root).run("cpio", "--extract", "--file", archive).expect(0);
    return root;
  }

  private static Path inGuest(Path root, Path path) throws IOException {
    Path reached = root;
    for (Path name : path) {
      reached = reached.resolve(name);
      if (Files.isSymbolicLink(reached)) {
        Path folder = Path.of("/").resolve(root.relativize(reached.getParent()));
        reached = inGuest(root, folder.resolve(Files.readSymbolicLink(reached)));
      }
    }
    return reached.normalize();
  }
}
