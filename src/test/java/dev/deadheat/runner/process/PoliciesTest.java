package dev.deadheat.runner.process;

import static dev.deadheat.testing.Targets.UNRECORDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.analysis.races.Policies;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Targets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The orders in which each policy of the probe lets two threads make three updates each. */
class PoliciesTest {
  private static final String PROGRAM =
      """
      #include <pthread.h>
      static _Atomic int shared;
      static void *update(void *unused) {
        for (volatile int i = 0; i < 3; i++) shared++;
        return unused;
      }
      int main(void) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, update, 0);
        for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
      }
      """;
  private static final int ALL_ORDERS = 20;
  private static final int SWITCH_POINTS = 13;

  private static ProcessTarget target;

  @BeforeAll
  static void start(@TempDir Path folder) {
    Shell shell = Shell.in(folder);
    shell.run(Shell.CC, "-O1", "-pthread", shell.write("a.c", PROGRAM), "-o", "a").expect(0);
    target = Targets.of(folder.resolve("a"));
  }

  @AfterAll
  static void stop() {
    target.close();
  }

  static Stream<Policy.Kind> randomKinds() {
    return Stream.of(Policy.Kind.values()).filter(Policy.Kind::isRandom);
  }

  @ParameterizedTest
  @MethodSource("randomKinds")
  void theSeedDecidesTheOrder(Policy.Kind kind) {
    LongFunction<Policy> policy =
        seed -> Policies.windowed(kind, seed, SWITCH_POINTS, Set.of(), Policy.Walk.NONE);
    assertThat(orders(20, policy)).hasSizeGreaterThan(1).isEqualTo(orders(20, policy));
  }

  @Test
  void withoutPreemptionThreadsRunInOrderOfCreation() {
    assertThat(orders(10, Policy::nonPreemptive)).containsOnlyKeys("111222");
  }

  @Test
  void pctPreemptsOnceForEachLevelOfDepth() {
    assertThat(orders(50, Policies::fixedPriorities)).containsOnlyKeys("111222", "222111");
    assertThat(orders(200, seed -> Policies.pct(seed, 2, SWITCH_POINTS, Set.of())).keySet())
        .contains("122211", "112221")
        .allMatch(order -> order.matches("1+2+1*|2+1+2*"));
  }

  @Test
  void partialOrderSamplingReachesEveryOrder() {
    assertThat(orders(600, seed -> Policies.partialOrder(seed, SWITCH_POINTS, Set.of())))
        .hasSize(ALL_ORDERS);
  }

  @Test
  void theWeightedWalkMakesOrdersAboutEquallyLikely() {
    Site update = updates(Policy.nonPreemptive(0)).getFirst().site();
    // The order of the weights decides the draws, and that of Map.of differs between JVMs.
    Map<ThreadName, Long> weights = new LinkedHashMap<>();
    weights.put(ThreadName.MAIN.child(1), 3L);
    weights.put(ThreadName.MAIN.child(2), 3L);
    Policy.Walk walk = new Policy.Walk(Set.of(update), weights);
    Map<String, Long> counts =
        orders(
            30 * ALL_ORDERS,
            seed -> Policies.windowed(Policy.Kind.SURW, seed, SWITCH_POINTS, Set.of(), walk));
    // Each would come 30 times, but the pick that follows main's join ignores the draw.
    assertThat(counts.values()).hasSize(ALL_ORDERS).allMatch(count -> count > 10 && count <= 60);
  }

  /** How often each order of the threads' numbers comes, over so many seeds. */
  private static Map<String, Long> orders(int seeds, LongFunction<Policy> policy) {
    return LongStream.range(0, seeds)
        .mapToObj(
            seed ->
                updates(policy.apply(seed)).stream()
                    .map(step -> String.valueOf(step.thread().number()))
                    .collect(Collectors.joining()))
        .collect(Collectors.groupingBy(order -> order, Collectors.counting()));
  }

  private static List<Step> updates(Policy policy) {
    List<Step> steps = new ArrayList<>();
    target.run(Plan.of(policy), UNRECORDED.withRecording(Recording.everyStepFrom(0)), steps::add);
    return steps.stream().filter(step -> step.kind() == StepKind.ATOMIC_WRITE).toList();
  }
}
