package dev.deadheat.runner.ptrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.x86.Operation;
import dev.deadheat.binary.x86.Operations;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.NativePlan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SiteMapping;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.NativeOutcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.runner.process.RunEnvironment;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Orders that are written out here, and enforced on a real process. */
class OrderConstraintsTest {
  private static final ThreadName FIRST = ThreadName.MAIN.child(1);
  private static final ThreadName SECOND = ThreadName.MAIN.child(2);

  /** Each capital's function is one store. Threads note their letter after it. */
  private static final String PROGRAM =
      """
      int word;
      #define STEP(name) __attribute__((noipa)) void name(void) { word = *#name; }
      STEP(A) STEP(B) STEP(C) STEP(D) STEP(E) STEP(F) STEP(X)
      #define DO(name) (name(), putchar(*#name))
      __attribute__((noipa)) void rarely(void) { X(); putchar('r'); }
      void first(void) { DO(A); DO(B); DO(C); DO(D); DO(E); DO(F); }
      void second(void) { DO(X); DO(X); DO(X); DO(X); DO(X); rarely(); }
      int main(void) { both(first, second); }
      """;

  @TempDir Path folder;
  private Path program;
  private String symbols;

  @BeforeEach
  void build() throws IOException {
    Shell shell = Shell.in(folder);
    shell
        .run(
            "gcc",
            "-O1",
            "-fcf-protection=none",
            "-pthread",
            Snippets.source(shell, PROGRAM),
            "-o",
            "program")
        .expect(0);
    program = folder.resolve("program").toRealPath();
    symbols = shell.run("nm", program).out();
  }

  private Site start(String function) {
    String line =
        symbols.lines().filter(each -> each.endsWith(" T " + function)).findFirst().orElseThrow();
    return new Site(program.toString(), Long.parseLong(line.substring(0, 16), 16));
  }

  private Point at(String function, ThreadName thread, int nth) {
    return new Point(start(function), List.of(), thread, nth, Set.of());
  }

  private NativeOutcome run(Chain... order) {
    Map<Site, List<Site>> same = new HashMap<>();
    Stream.of(order)
        .flatMap(chain -> chain.points().stream())
        .flatMap(point -> Stream.concat(Stream.of(point.site()), point.callers().stream()))
        .forEach(site -> same.put(site, List.of(site)));
    Launch launch =
        new Launch(
            List.of(program.toString()),
            folder,
            null,
            null,
            null,
            List.of(),
            true,
            false,
            TestSetting.NONE,
            null);
    RunOptions runOptions =
        new RunOptions(Duration.ofMinutes(1), Duration.ZERO, 0, Set.of(), Recording.NOTHING, null);
    OutputStream nowhere = OutputStream.nullOutputStream();
    try (PtraceTarget target =
        new PtraceTarget(new RunEnvironment(launch, nowhere, nowhere), Map.of(), () -> false)) {
      return target.run(
          new NativePlan(
              program.toString(),
              List.of(order),
              new SiteMapping(same),
              null,
              runOptions,
              Duration.ZERO));
    }
  }

  @Test
  void aThreadCanHaveMorePointsThanDebugRegisters() {
    List<Point> points = new ArrayList<>();
    for (int index = 0; index < 6; index++) {
      points.add(at("X", SECOND, index + 1));
      points.add(at("ABCDEF".substring(index, index + 1), FIRST, 1));
    }
    NativeOutcome outcome = run(new Chain(points));

    assertThat(outcome.order().breach()).isNull();
    assertThat(outcome.output().head()).isEqualTo("XAXBXCXDXErF");
  }

  @Test
  void aContextPicksOneArrival() {
    ElfFile file = ElfFile.open(program);
    Operations code = new Operations(file);
    Operation call = code.in(code.functionAt(start("rarely").offset()).orElseThrow()).getFirst();
    Point inRarely =
        new Point(
            start("X"), List.of(new Site(program.toString(), call.offset())), SECOND, 0, Set.of());

    NativeOutcome outcome =
        run(Chain.of(at("X", SECOND, 1), at("A", FIRST, 1)), Chain.of(at("F", FIRST, 1), inRarely));

    assertThat(outcome.output().head()).isEqualTo("XXXXXABCDEFr");
  }

  @Test
  void anOrderAgainstTheProgramIsGivenUp() {
    Point late = at("F", FIRST, 1);
    Point early = at("A", FIRST, 1);

    NativeOutcome outcome = run(Chain.of(late, early));

    assertThat(outcome.ending()).isEqualTo(NativeOutcome.Ending.EXITED);
    assertThat(outcome.order().breach()).extracting("held", "awaited").containsExactly(early, late);
  }
}
