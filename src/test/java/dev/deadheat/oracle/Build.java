package dev.deadheat.oracle;

import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import java.nio.file.Path;

/** How an oracle's program is compiled. */
record Build(Toolchain toolchain, String optimisation, boolean isStripped) {
  record Files(Path hunted, Path withLines) {}

  /** Any eight numbers in a row have all builds. */
  static Build numbered(int number) {
    return new Build(
        number / 2 % 2 == 0 ? Toolchain.GCC : Toolchain.CLANG,
        number / 4 % 2 == 0 ? "-O0" : "-O1",
        number % 2 == 0);
  }

  Files compile(Program program, Path folder) {
    Shell shell = toolchain.in(folder);
    Path source = shell.write("program.c", program.source());
    Path withLines = folder.resolve("program");
    Path hunted = isStripped ? folder.resolve("program-stripped") : withLines;
    Object compiler = isStripped ? toolchain.cc() : Shell.CC;
    shell.run(compiler, optimisation, "-gdwarf-4", "-pthread", source, "-o", withLines).expect(0);
    if (isStripped) {
      shell.run("strip", withLines, "-o", hunted).expect(0);
    }
    return new Files(hunted, withLines);
  }
}
