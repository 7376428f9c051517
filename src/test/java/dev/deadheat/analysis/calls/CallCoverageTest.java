package dev.deadheat.analysis.calls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.run.CallSink;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CallCoverageTest {
  /** CONZZER's Figure 3: of the four mutants of a pair, two are covered already. */
  @Test
  void mutationReplacesEachSideByItsNeighbours() {
    CallCoverage coverage = new CallCoverage(false);
    CallCoverage.Run run = coverage.beginRun(CallSink.NONE);
    List.of(10, 11, 20, 21).forEach(call -> run.adjacent(call, call + 1));
    run.concurrent(11, 21);
    run.concurrent(10, 21);
    run.concurrent(20, 11);
    CallGraph graph = coverage.guide();
    List<Set<Long>> possible = new ArrayList<>();
    graph.mutate(
        run.newGuidingPairs().getLong(0),
        pair -> possible.add(Set.of(graph.named(pair).first(), graph.named(pair).second())));
    assertThat(possible).containsExactlyInAnyOrder(Set.of(12L, 21L), Set.of(11L, 22L));
    run.concurrent(22, 11);
    assertThat(List.of(graph.generatedCount(), graph.realisedCount())).containsExactly(2L, 1L);
  }

  @Property(seed = "1", tries = 200)
  void pairsAreUnorderedAndAFunctionsContextsCountApart(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    CallCoverage coverage = new CallCoverage(true);
    CallCoverage.Run run = coverage.beginRun(CallSink.NONE);
    LongStream.range(0, 12).forEach(call -> run.call(call, call % 3));
    Set<Set<Long>> ofCalls = new HashSet<>();
    Set<Set<Long>> ofFunctions = new HashSet<>();
    for (int i = random.nextInt(60); i > 0; i--) {
      long a = random.nextInt(12);
      long b = random.nextInt(12);
      run.concurrent(a, b);
      ofCalls.add(Set.copyOf(List.of(a, b)));
      ofFunctions.add(Set.copyOf(List.of(a % 3, b % 3)));
    }
    assertThat(coverage.pairCount()).isEqualTo(run.newPairCount()).isEqualTo(ofCalls.size());
    assertThat(run.newGuidingPairs().size()).isEqualTo(ofFunctions.size());
  }

  /** Covers ten million pairs of 100,000 calls, and prints how many it holds. */
  static final class TenMillion {
    private TenMillion() {}

    public static void main(String[] arguments) {
      CallCoverage coverage = new CallCoverage(false);
      for (long a = 0; a < 50_000; a++) {
        CallCoverage.Run run = coverage.beginRun(CallSink.NONE);
        for (long b = 0; b < 200; b++) {
          run.concurrent(a, 50_000 + (a + 250 * b) % 50_000);
        }
      }
      System.out.print(coverage.pairCount());
    }
  }

  @Test
  void tenMillionPairsFitInAHeapOf400Megabytes(@TempDir Path folder) {
    Shell.Result result =
        Shell.in(folder)
            .run(
                Path.of(System.getProperty("java.home"), "bin/java"),
                "-Xmx400m",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                TenMillion.class.getName());
    assertThat(result.expect(0).out()).isEqualTo("10000000");
  }
}
