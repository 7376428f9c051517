package dev.deadheat.runner.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.Deadline;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.FeedbackSink;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.search.inputs.Fuzzer;
import dev.deadheat.search.inputs.Trial;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import dev.deadheat.testing.Toolchain;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a fuzzed program is given, and what its runs tell. */
class FuzzedTargetTest {
  private static final RunOptions PLAIN =
      new RunOptions(
          Duration.ofMinutes(1), Duration.ofSeconds(5), 1 << 20, Set.of(), Recording.NOTHING, null);
  private static final Set<Recording.Extra> ALL =
      Set.of(Recording.Extra.BRANCHES, Recording.Extra.COMPARISONS);

  @TempDir Path folder;

  private static final class Branches implements FeedbackSink {
    final Set<Long> taken = new HashSet<>();

    @Override
    public void branch(long branch) {
      taken.add(branch);
    }
  }

  private ProcessTarget open(boolean isFuzzed, Object... command) {
    List<String> words = Stream.of(command).map(String::valueOf).toList();
    return new ProcessTarget(
        new Launch(
            words, folder, null, null, null, List.of(), false, isFuzzed, TestSetting.NONE, null),
        new VirtualEnvironment(0, 0, 0, 4, VirtualEnvironment.LATEST_REVISION),
        OutputStream.nullOutputStream(),
        OutputStream.nullOutputStream(),
        new Supervisor(() -> false, Deadline.after(null)));
  }

  private static Outcome run(
      ProcessTarget target, Input input, Set<Recording.Extra> extras, FeedbackSink feedback) {
    TraceSink sink =
        new TraceSink() {
          @Override
          public void step(Step step) {}

          @Override
          public FeedbackSink feedback() {
            return feedback;
          }
        };
    return target.run(
        Plan.of(Policy.nonPreemptive(1)),
        PLAIN.withInput(input).withRecording(Recording.NOTHING.with(extras)),
        sink);
  }

  private static Input text(String text) {
    return new Input(text.getBytes(UTF_8));
  }

  private static String outputOn(ProcessTarget target, String input) {
    return run(target, text(input), Set.of(), FeedbackSink.NONE).output().head();
  }

  private static Set<Long> branchesOn(ProcessTarget target, String input) {
    Branches branches = new Branches();
    run(target, text(input), ALL, branches);
    return branches.taken;
  }

  private Path build(Toolchain toolchain, boolean isStripped, String sample, String optimisation) {
    Sample source = Sample.named(sample);
    Shell shell = toolchain.in(folder);
    String cxx = toolchain == Toolchain.GCC ? "g++" : "clang++";
    return isStripped
        ? source.buildWith(source.isCxx() ? cxx : toolchain.cc(), shell, optimisation, "-s")
        : source.build(shell, optimisation);
  }

  @ParameterizedTest
  @CsvSource({
    "--file=@@, false",
    "--file=@@, true",
    "--file=/proc/self/fd/0, false",
    "--file=/proc/self/fd/0, true"
  })
  void eachRunGetsItsInputWhateverTheLastDidToIt(String argument, boolean isWrapped) {
    Path program =
        Snippets.build(
            Shell.in(folder),
            """
            int main(int count, char **arguments) {
                char *name = arguments[1] + 7, text[99] = "", path[999], other[1001];
                int file = name[1] == 'p' ? 0 : open(name, O_RDONLY);
                read(file, text, sizeof text - 1);
                fputs(text, stdout);
                realpath(name, path);
                write(open(name, O_WRONLY | O_APPEND), "spoilt", 6);
                sprintf(other, "%s.x", path);
                if (text[0] == 'r') rename(path, other);
                if (text[0] == 'd') unlink(path);
            }
            """);
    Object[] wrapped = {"/bin/sh", "-c", "exec " + program + " " + argument};
    try (ProcessTarget target = isWrapped ? open(true, wrapped) : open(true, program, argument);
        ProcessTarget other = open(true, program, argument)) {
      for (String input : List.of("a long first one", "short", "rename", "", "delete", "last")) {
        assertThat(outputOn(target, input)).isEqualTo(input);
        assertThat(outputOn(other, "other")).isEqualTo("other");
      }
      assertThat(target.runUntouched(Duration.ofMinutes(1)).output().head()).isEqualTo("last");
    }
  }

  @Test
  void theMarkStaysWhereNothingIsFuzzed() {
    Path program =
        Snippets.build(
            Shell.in(folder), "int main(int n, char **words) { printf(\"%s\", words[1]); }");
    try (ProcessTarget target = open(false, program, "a@@b")) {
      assertThat(outputOn(target, "unused")).isEqualTo("a@@b");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "GCC, false, -O0",
    "CLANG, false, -O2",
    "GCC, true, -O2",
    "CLANG, true, -O0",
    "CLANG, true, -O2"
  })
  void feedbackLeadsThroughEveryKindOfComparison(
      Toolchain toolchain, boolean isStripped, String optimisation) {
    Fuzzer fuzzer = new Fuzzer(List.of(text("hello world")), List.of(), 1);
    String best = "";
    try (ProcessTarget target =
        open(true, build(toolchain, isStripped, "inputs/gates.c", optimisation), "@@")) {
      for (int runs = 0; runs < 2000 && !best.equals("8"); runs++) {
        Trial trial = fuzzer.next();
        Outcome outcome = run(target, trial.input(), trial.extras(), trial.sink());
        fuzzer.learn(trial, 0, outcome);
        best = Collections.max(List.of(best, outcome.output().head()));
      }
      assertThat(target.modules().getFirst().isPatched()).isEqualTo(isStripped);
    }
    assertThat(best).as("gates passed").isEqualTo("8");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void branchesAreTheSameInEveryRunAndTarget(boolean isStripped) {
    Path program = build(Toolchain.GCC, isStripped, "inputs/gates.c", "-O1");
    try (ProcessTarget first = open(true, program);
        ProcessTarget second = open(true, program)) {
      Set<Long> plain = branchesOn(first, "hello");
      assertThat(branchesOn(first, "Mello")).isNotEqualTo(plain);
      assertThat(branchesOn(first, "jello"))
          .isEqualTo(plain)
          .isEqualTo(branchesOn(second, "hello"));
      Branches unasked = new Branches();
      run(first, text("hello"), Set.of(), unasked);
      assertThat(unasked.taken).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({"GCC, false, -O2", "CLANG, false, -O0", "GCC, true, -O0", "CLANG, true, -O2"})
  void feedbackChangesNothingInARun(Toolchain toolchain, boolean isStripped, String optimisation) {
    Path program = build(toolchain, isStripped, "machine_code/control_flow.cpp", optimisation);
    try (ProcessTarget plain = open(false, program);
        ProcessTarget fuzzed = open(true, program)) {
      Outcome expected = run(plain, text(""), Set.of(), FeedbackSink.NONE);
      assertThat(expected.ending()).isEqualTo(Outcome.Ending.EXITED);
      for (Set<Recording.Extra> extras : List.of(ALL, Set.<Recording.Extra>of(), ALL)) {
        Branches branches = new Branches();
        Outcome outcome = run(fuzzed, text(""), extras, branches);
        assertThat(outcome.output()).isEqualTo(expected.output());
        assertThat(outcome.tally().steps()).isEqualTo(expected.tally().steps());
        assertThat(outcome.switches()).isEqualTo(expected.switches());
        assertThat(branches.taken.size() > 20).isEqualTo(!extras.isEmpty());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"pigz -c -n -p 4 -b 32", "xz -c -1 -T 3 --block-size=40k"})
  void debiansCompressorsSurviveFeedback(String command) {
    Object[] words = ("/usr/bin/" + command + " @@").split(" ", -1);
    Input numbers =
        text(
            new SplittableRandom(1)
                .ints(30_000, 0, 999)
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(" ")));
    try (ProcessTarget target = open(true, words)) {
      Branches branches = new Branches();
      Outcome outcome = run(target, numbers, ALL, branches);
      assertThat(outcome.status()).isZero();
      assertThat(outcome.output()).isEqualTo(target.runUntouched(Duration.ofMinutes(1)).output());
      assertThat(branches.taken).hasSizeGreaterThan(300);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLibraryThatIsOpenedLaterGivesFeedbackToo(boolean isPrebuilt) {
    Object compiler = isPrebuilt ? "gcc" : Shell.CC;
    Shell shell = Shell.in(folder);
    shell.write("plugin.c", "int seen; void look(int c) { if (c == 'x') seen++; }");
    shell.run(compiler, "-shared", "-fPIC", "plugin.c", "-o", "plugin.so").expect(0);
    Path source =
        Snippets.source(
            shell,
            """
            #include <dlfcn.h>
            int main(void) {
                for (int i = 0; i < 2; i++) {
                    void *plugin = dlopen("./plugin.so", RTLD_NOW);
                    ((void (*)(int))dlsym(plugin, "look"))(getchar());
                    dlclose(plugin);
                }
            }
            """);
    Path program = folder.resolve("program");
    shell.run(compiler, source, "-o", program).expect(0);
    try (ProcessTarget target = open(true, program)) {
      Set<Long> plain = branchesOn(target, "aa");
      assertThat(outputOn(target, "xx")).isEmpty();
      assertThat(branchesOn(target, "ax")).isNotEqualTo(plain);
      assertThat(branchesOn(target, "bb")).isEqualTo(plain);
    }
  }
}
