package dev.deadheat.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DoctorTest {
  @TempDir Path folder;

  @Test
  void saysHowToMendWhatFailsAndGoesOn() {
    Shell shell =
        Shell.in(folder)
            .env("DEADHEAT_CC", "no-such-cc")
            .env("DEADHEAT_CXX", "no-such-c++")
            .env("DEADHEAT_GDB", "no-such-gdb")
            .env("XDG_CACHE_HOME", folder.toString())
            .env("JAVA_HOME", System.getProperty("java.home"));
    assertThat(shell.run(Shell.DEADHEAT, "doctor").expect(1).out().replaceAll("\\s+", " "))
        .contains(
            "failed compiled",
            "name another in DEADHEAT_CC",
            "ok patched",
            "missing gdb",
            "apt-get install gdb");
  }
}
