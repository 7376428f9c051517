package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Faults beyond plain memory races. Built with -DCORRECTED, each program is its own twin. */
class TwinsTest {
  private static final int RUNS = 100;

  @TempDir Path folder;

  /** Each kind of fault is seen in a source build and in a stripped binary. */
  @ParameterizedTest
  @CsvSource({
    "spurious_wakeup.c, true",
    "wait_without_predicate.cpp, false",
    "wrong_waiter.c, false",
    "destroyed_mutex.c, false",
    "late_semaphore.c, true",
    "condition_with_waiter.cpp, false",
    "dead_frame.c, true",
    "ended_thread.c, false",
    "notify_after_unlock.cpp, false",
    "environment.c, false",
    "tokens.c, true",
    "shared_buffer.c, false"
  })
  void theFaultIsFoundAndItsTwinIsClean(String name, boolean isStripped) {
    Sample sample = Sample.named("twins/" + name);
    Shell shell = Shell.in(folder).warm();
    Object compiler = isStripped ? "gcc" : sample.isCxx() ? Shell.CXX : Shell.CC;
    String strip = isStripped ? "-s" : "-g";

    Hunt hunt =
        Hunt.run(shell, "reproduce", "--runs", RUNS, sample.buildWith(compiler, shell, strip));
    JsonNode finding = hunt.expect(66).findings().getFirst();
    assertThat(hunt.effects()).containsExactlyElementsOf(sample.expected());
    sample
        .header("says")
        .ifPresent(words -> assertThat(finding.required("summary") + hunt.text()).contains(words));
    sample.header("races").ifPresent(_ -> assertThat(finding.required("races")).isEmpty());
    if (!isStripped && !sample.racyLines().isEmpty()) {
      assertThat(finding.at("/races/0/accesses").valueStream())
          .map(access -> access.at("/stack/0/line").asInt())
          .containsExactlyInAnyOrderElementsOf(sample.racyLines());
    }
    assertThat(hunt.replay(finding, 10).expect(66).out()).endsWith("reproduced 10 of 10\n");

    Path twin = sample.buildWith(compiler, shell, strip, "-DCORRECTED");
    Hunt.run(shell, "hunt", "--runs", RUNS, twin).expect(0);
  }

  @Test
  void aNativeReplaySaysThatItCannotForceAWakeUp() {
    Shell shell = Shell.in(folder).warm();
    Path program = Sample.named("twins/spurious_wakeup.c").buildWith("gcc", shell);
    Hunt hunt = Hunt.run(shell, "reproduce", program).expect(66);

    Path schedule = hunt.schedule(hunt.findings().getFirst());
    assertThat(shell.run(Shell.DEADHEAT, "replay", schedule, "--native").expect(2).out())
        .contains("no breakpoint can bring about", "Replay it without --native");
  }
}
