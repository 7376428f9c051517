package dev.deadheat.runner.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.StockKernel;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KernelHuntTest {
  private static final Guest GUEST = new Guest(StockKernel.image(), List.of(), null);

  @TempDir Path folder;

  @Test
  void findsExplainsAndReplaysARaceThatOnlyOneContextHas() {
    Shell shell = Shell.in(folder).timeout(Duration.ofMinutes(5));
    Hunt hunt =
        Hunt.run(
                shell,
                "reproduce",
                List.of("--kernel", StockKernel.image(), "--time", "80s"),
                List.of("--module", StockKernel.module("one_context")),
                StockKernel.workload("one_context"))
            .expect(66);

    JsonNode crash = hunt.findings().getFirst();
    assertThat(crash.required("effect").asText()).isEqualTo("crash");
    assertThat(crash.requiredAt("/races/0/accesses").findValuesAsText("function"))
        .contains("remount", "__x64_sys_ioctl");
    assertThat(hunt.text())
        .contains("null pointer read in end_transaction (one_context.c:", "commit_lazily")
        .contains("thread 1 (ioctl)", "BUG: kernel NULL pointer dereference");
    assertThat(hunt.replay(crash, 3).expect(66).out()).endsWith("reproduced 3 of 3\n");

    Shell.Result debugged =
        shell
            .stdin("set width 0\nbt 2\nquit\n")
            .run(Shell.DEADHEAT, "replay", hunt.schedule(crash), "--gdb");
    assertThat(debugged.expect(66).out())
        .containsPattern("#0 .*end_transaction .*one_context.c:24\n#1 .*commit_lazily")
        .endsWith("reproduced 1 of 1\n");
  }

  private Hunt search(String verb, Object... words) {
    return Hunt.run(
        Shell.in(folder).warm().timeout(Duration.ofMinutes(5)),
        verb,
        "--kernel",
        StockKernel.image(),
        words);
  }

  /** The limit on time only cuts the shrinking short. */
  @ParameterizedTest
  @CsvSource({"0, count_in_work", "1, count_in_timer"})
  void ordersATaskAgainstItsOwnWorkAndItsOwnTimer(int command, String callback) {
    Hunt hunt =
        search(
                "reproduce",
                "--time",
                "60s",
                "--module",
                StockKernel.module("own_work"),
                StockKernel.workload("own_work"),
                command)
            .expect(66);

    assertThat(hunt.text()).contains("null pointer read in " + callback, "`state.counter`");
    assertThat(hunt.replay(hunt.findings().getFirst(), 2).out()).endsWith("reproduced 2 of 2\n");
  }

  @Test
  void bringsAboutTheOopsOfALogWithAWorkloadThatNeverEnds() {
    Shell.in(folder)
        .write(
            "oops",
            String.join(
                "\r\n",
                "BUG: kernel NULL pointer dereference, address: 0",
                "RIP: 0010:end_transaction+0x5/0x10 [one_context]"));
    Hunt hunt =
        search(
                "reproduce",
                "--time",
                "80s",
                "--from-oops",
                folder.resolve("oops"),
                "--module",
                StockKernel.module("one_context"),
                StockKernel.workload("one_context_endless"))
            .expect(66);

    assertThat(hunt.text())
        .contains("null pointer read in end_transaction", "remount", "after its first rounds")
        .contains("The log's report, in end_transaction, is finding");
  }

  @Test
  void withNoHintThreadsThatDoNothingDoNotFail() {
    Hunt hunt =
        search(
            "reproduce",
            "--runs",
            12,
            "--fail-on",
            "failures",
            StockKernel.workload("idle_threads"));

    assertThat(hunt.expect(0).stat("accessPairs")).isPositive();
  }

  @Test
  void aTaskThatSpinsInTracedCodeLetsTheOthersRun() {
    Hunt hunt =
        search(
            "hunt",
            "--runs",
            6,
            "--module",
            StockKernel.module("spinning"),
            StockKernel.workload("spinning"));

    assertThat(hunt.expect(0).text())
        .contains("Found no race and no failure")
        .doesNotContain("time limit");
  }

  @Test
  void saysThatAWorkloadNeverCameToTheTracedCode() {
    Hunt hunt =
        search(
            "hunt",
            "--runs",
            2,
            "--module",
            StockKernel.module("one_context"),
            StockKernel.workload("idle_threads"));

    assertThat(hunt.expect(2).text()).contains("never came to the traced code");
  }

  @Test
  void keepsInputsThatTakeNewBranches() {
    Shell.in(folder).write("seed", "0000");
    Hunt hunt =
        search(
                "hunt",
                "--runs",
                80,
                "--module",
                StockKernel.correctedModule("one_context"),
                "--inputs",
                folder.resolve("seed"),
                StockKernel.workload("one_context_input"))
            .expect(0);

    assertThat(hunt.stat("inputs")).isGreaterThan(1);
  }

  @Test
  void theFileWorkloadSaysWhichCallsAnInputMakes() {
    Shell shell = Shell.in(folder);
    shell
        .run(
            "gcc",
            "-Wall",
            "-Werror",
            "-pthread",
            Shell.HOME.resolve("examples/kernel/file_calls.c"),
            "-o",
            "calls")
        .expect(0);

    assertThat(
            shell
                .stdin("1waa3\r\n\n2nab\n")
                .run(folder.resolve("calls"), "--list")
                .expect(0)
                .out()
                .lines())
        .containsExactly(
            "thread 1: write to a (other name a, 2000 bytes at 0)",
            "thread 2: rename a (other name b, 100 bytes at 4096)");
  }

  @Test
  void makesNoCandidateOfCorrectIdioms() {
    Hunt hunt =
        Hunt.run(
                Shell.in(folder),
                "hunt",
                List.of("--kernel", StockKernel.image(), "--runs", 12),
                List.of("--module", StockKernel.module("idioms")),
                StockKernel.workload("idioms"))
            .expect(0);

    assertThat(hunt.stat("accessPairs")).isGreaterThan(5);
    assertThat(hunt.stat("rootPairs")).isZero();
  }

  @Test
  void provesARaceWithAFreeAndThenSeesTheUseAfterIt() {
    Path workload = folder.resolve("workload");
    Shell.in(folder)
        .run("gcc", "-pthread", StockKernel.workload("effects"), "-o", workload)
        .expect(0);
    List<String> modules = List.of(StockKernel.module("effects").toString());
    Launch launch =
        new Launch(
            List.of(workload.toString()),
            folder,
            null,
            null,
            null,
            modules,
            false,
            false,
            TestSetting.NONE,
            GUEST);
    Duration limit = Duration.ofSeconds(60);
    RunOptions runOptions =
        new RunOptions(limit, limit, 0, Set.of(), Recording.everyStepFrom(0), null);
    OutputStream nowhere = OutputStream.nullOutputStream();
    try (KernelTarget target = KernelTarget.boot(launch, nowhere, nowhere, () -> false)) {
      List<Step> steps = new ArrayList<>();
      target.run(Plan.of(Policy.nonPreemptive(0)), runOptions, steps::add);
      assertThat(target.mispredicted()).isZero();
      Step free = stepsOf(steps, 2, StepKind.FREE).getLast();
      Step clearing = stepsOf(steps, 2, StepKind.WRITE).getLast();
      Step load =
          stepsOf(steps, 1, StepKind.READ).stream().filter(clearing::overlaps).findFirst().get();
      Chain loadFirst = Chain.of(Point.at(load), Point.at(clearing));
      target.run(plan(loadFirst), runOptions, steps::add);
      Step use = stepsOf(steps, 1, StepKind.READ).getLast();

      Outcome outcome =
          target.run(
              plan(loadFirst, Chain.witness(Point.at(free), Point.at(use))),
              runOptions,
              TraceSink.NONE);

      assertThat(outcome.hasWitness(SitePair.of(free, use))).isTrue();
      assertThat(outcome.failure().kind()).isEqualTo(Failure.Kind.USE_AFTER_FREE);
      assertThat(outcome.failure().culprit().site()).isEqualTo(use.site());
      Memory.Heap block = (Memory.Heap) outcome.failure().memory();
      assertThat(List.of(block.offset(), block.size())).containsExactly(8L, 64L);
      assertThat(block.release().context().site()).isEqualTo(free.site());
    }
  }

  private static Plan plan(Chain... chains) {
    return Plan.of(Policy.nonPreemptive(0)).withChains(List.of(chains));
  }

  private static List<Step> stepsOf(List<Step> steps, int thread, StepKind kind) {
    return steps.stream()
        .filter(step -> step.thread().name().equals(ThreadName.MAIN.child(thread)))
        .filter(step -> step.kind() == kind)
        .toList();
  }
}
