package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hunts with the probe's debug build, in which a broken invariant ends the hunt with an error. */
class ProbeInvariantsTest {
  @TempDir static Path debugBuild;
  @TempDir Path folder;

  @BeforeAll
  static void buildProbe() {
    Shell shell = Shell.in(debugBuild);
    shell
        .run("make", "-s", "-C", Shell.HOME.resolve("probe"), "DEBUG=1", "OUT=" + debugBuild)
        .expect(0);
    shell.run("grep", "-q", "not !next->retired", "libdeadheat.so").expect(0);
  }

  /** Each takes the turn from a thread in another way. */
  @ParameterizedTest
  @CsvSource({
    "clean/assembly_spin_lock.c, 0",
    "clean/cancellation.c, 0",
    "clean/forks_and_signals.c, 0",
    "clean/kernel_timers.c, 0",
    "clean/main_ends_first.c, 0",
    "clean/signal_delivery.c, 0",
    "clean/sockets.c, 0",
    "clean/spin_with_store.cpp, 0",
    "fails/fork_with_lock_held.c, 66",
    "fails/lost_wakeup.c, 66",
    "fails/three_switches.c, 66",
    "twins/spurious_wakeup.c, 66",
  })
  void hold(String sample, int status) {
    Shell shell = Shell.in(folder).warm().env("LD_LIBRARY_PATH", debugBuild.toString());
    Path program = Sample.named(sample).build(shell, "-Wl,--enable-new-dtags");
    assertThat(shell.run("ldd", program).out()).contains(debugBuild.toString());

    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 40, "--", program).expect(status);
    assertThat(hunt.stat("runs")).isGreaterThan(1);
  }
}
