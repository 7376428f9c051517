package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Races outside the heap: with signals, files, mappings and other processes. Built with
 * -DCORRECTED, each program is its own twin.
 */
class EdgesTest {
  private static final int RUNS = 400;
  private static final int TWIN_RUNS = 100;

  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void setUp() {
    shell = Shell.in(folder).warm();
  }

  static List<Sample> samples() throws IOException {
    return Sample.in(Sample.PROGRAMS.resolve("edges"));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void theFaultIsFoundAndItsTwinIsClean(Sample sample) {
    Hunt hunt = findAndReplay(sample, sample.build(shell));
    sample
        .header("says")
        .ifPresent(
            words ->
                assertThat(hunt.findings().getFirst().required("summary") + hunt.text())
                    .contains(words));

    Hunt.run(shell, "hunt", "--runs", TWIN_RUNS, sample.build(shell, "-DCORRECTED")).expect(0);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "flag_before_pause.c",
        "handler_allocates.c",
        "folder_made_twice.c",
        "remapped_under_reader.c",
        "aba_through_allocator.c",
        "tickets_across_processes.c",
        "unlocked_by_another.c"
      })
  void soItIsInAStrippedBinary(String name) {
    Sample sample = Sample.named("edges/" + name);
    findAndReplay(sample, sample.buildWith("clang", shell, "-s"));

    Path twin = sample.buildWith("clang", shell, "-s", "-DCORRECTED");
    Hunt.run(shell, "hunt", "--runs", TWIN_RUNS, twin).expect(0);
  }

  private Hunt findAndReplay(Sample sample, Path program) {
    Hunt hunt = Hunt.run(shell, "reproduce", "--runs", RUNS, program).expect(66);
    JsonNode finding = hunt.findings().getFirst();
    assertThat(hunt.findings())
        .filteredOn(each -> !each.path("unsure").asBoolean())
        .map(each -> each.required("effect").asText())
        .isNotEmpty()
        .isSubsetOf(sample.expected());
    sample.header("races").ifPresent(_ -> assertThat(finding.required("races")).isEmpty());
    assertThat(hunt.replay(finding, 10).expect(66).out()).endsWith("reproduced 10 of 10\n");
    return hunt;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "timer_handler_takes_lock.c",
        "folder_made_twice.c",
        "shared_lock_let_go_too_soon.c"
      })
  void onlyTheFixVerifies(String name) {
    Sample sample = Sample.named("edges/" + name);
    Hunt.run(shell, "reproduce", sample.build(shell)).expect(66);

    verify(sample.build(shell, "-O0")).expect(66);
    verify(sample.build(shell, "-DCORRECTED")).expect(0);
  }

  private Shell.Result verify(Path program) {
    return shell.run(Shell.DEADHEAT, "verify", "--runs", 60, "out", "--", program);
  }

  /** With _FORTIFY_SOURCE, the program calls the _chk forms. */
  @ParameterizedTest
  @ValueSource(strings = {"-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"})
  void aLibraryCallTouchesItsBuffersAndNoMore(String fortification) {
    Sample sample = Sample.named("library_buffers.c");
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 150, sample.build(shell, fortification));

    assertThat(hunt.expect(66).findings())
        .flatMap(finding -> finding.required("races").findValues("stack"))
        .flatMap(stack -> stack.valueStream().toList())
        .filteredOn(frame -> frame.path("function").asText().equals("main"))
        .map(frame -> frame.required("line").asInt())
        .hasSameElementsAs(sample.racyLines());
  }

  @Test
  void aMutexSuppressionSilencesMisuse() {
    Path program = Sample.named("edges/unlocked_twice.c").build(shell);
    shell.write("known", "mutex:work\n");

    Hunt.run(shell, "hunt", "--runs", 20, "--suppressions", "known", program).expect(0);
  }

  @Test
  void aCleanVerdictSaysWhatWasNotSeen() {
    Path program = Sample.named("edges/posix_timer_meets_null.c").build(shell, "-DCORRECTED");

    assertThat(Hunt.run(shell, "hunt", "--runs", 20, program).expect(0).text())
        .contains("a timer that runs in real or in processor time");
  }
}
