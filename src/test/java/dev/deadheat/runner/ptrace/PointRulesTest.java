package dev.deadheat.runner.ptrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The probe, the kernel plugin and native replay hold threads at points by the same rules. */
class PointRulesTest {
  private static final Path PROBE = Shell.HOME.resolve("probe");
  private static final Path RESOURCES = Shell.HOME.resolve("src/test/resources/point-rules");

  @TempDir static Path folder;

  @BeforeAll
  static void buildDrivers() {
    build("probe", "sched/points.c");
    build("plugin", "kernel/plugin/points.c");
  }

  private static void build(String target, String adapter) {
    Shell.in(folder)
        .run(
            List.of("gcc", "-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"),
            List.of("-I", PROBE, "-o", target, RESOURCES.resolve(target + "_driver.c")),
            List.of(PROBE.resolve(adapter), PROBE.resolve("base/point_rules.c")))
        .expect(0);
  }

  static Stream<Arguments> table() throws IOException {
    List<PointCase> cases = PointCase.parse(Files.readString(RESOURCES.resolve("cases.txt")));
    assertThat(cases).noneMatch(each -> each.targets().isEmpty() || each.events().isEmpty());
    return cases.stream()
        .flatMap(each -> each.targets().stream().map(target -> Arguments.of(target, each)));
  }

  @ParameterizedTest(name = "{0}: {1}")
  @MethodSource("table")
  void keepsToTheTable(String target, PointCase example) {
    assertThat(statesIn(target, example)).as("%s: %s", target, example).isEqualTo(example.states());
  }

  @Test
  void aStepMatches32PointsAndLeavesTheRestToTheNextArrival() {
    PointCase example = PointCase.empty("33 chains");
    example.chains().addAll(Collections.nCopies(32, PointCase.chain("A")));
    example.chains().add(PointCase.chain("A LAST"));
    Stream.of("1 at A", "2 at A").map(PointCase::event).forEach(example.events()::add);

    for (String target : example.targets()) {
      assertThat(statesIn(target, example)).as(target).containsExactly("", "held 2");
    }
  }

  /**
   * Not so the plugin: there a thread that is not held is gone, and cannot be met or held again.
   */
  @Test
  void theProbeAndNativeReplayAgreeOnRandomCases() {
    SplittableRandom random = new SplittableRandom(1);
    Set<String> seen = new HashSet<>();
    for (int round = 0; round < 200; round++) {
      PointCase example = randomCase(random);
      // They differ on whether a chain at LAST that is given up is broken; see the table.
      boolean hasLast = example.chains().toString().contains("LAST");
      List<String> states = statesIn("probe", example);
      for (int i = 0; i < states.size(); i++) {
        String expected = example.states().get(i);
        String state = states.get(i);
        if (hasLast && example.events().get(i).equals(new PointCase.GiveUp(true))) {
          expected = expected.replaceAll("(, )?broken", "");
          state = state.replaceAll("(, )?broken", "");
        }
        assertThat(state)
            .as("event %d of %s with %s", i, example.events(), example.chains())
            .isEqualTo(expected);
        seen.addAll(PointCase.Words.of(state).all());
      }
      assertThat(states).hasSameSizeAs(example.states());
    }
    assertThat(seen).contains("held", "first", "next", "broken");
  }

  /** Its states are native replay's, which also say which threads are free to pass. */
  private static PointCase randomCase(SplittableRandom random) {
    PointCase example = PointCase.empty("random");
    for (int chains = random.nextInt(1, 5); chains > 0; chains--) {
      List<String> points =
          Stream.generate(() -> randomPoint(random)).limit(random.nextInt(1, 4)).toList();
      example.chains().add(PointCase.chain(String.join(",", points)));
    }
    NativeReplay replay = new NativeReplay(example);
    Set<Integer> arrived = new HashSet<>();
    while (example.events().size() < 40) {
      int thread = random.nextInt(1, 5);
      String text;
      if (replay.holds(thread) || random.nextInt(20) == 0) {
        text = oneOf(random, "", "", "", "", "", "idle", "idle", "busy");
      } else if (arrived.remove(thread)) {
        text = thread + " passes";
      } else {
        arrived.add(thread);
        text =
            thread
                + oneOf(random, " at A", " at B", " at C")
                + oneOf(random, "", " from X", " from XY")
                + oneOf(random, "", "", " on 2", " on 4", " locks");
      }
      if (!text.isEmpty()) {
        example.events().add(PointCase.event(text));
        example.states().add(replay.play(example.events().getLast()));
      }
    }
    return example;
  }

  private static String randomPoint(SplittableRandom random) {
    StringBuilder text = new StringBuilder(oneOf(random, "A", "B", "C"));
    text.append(oneOf(random, "", "", " by 1", " by 2", " by 3"));
    text.append(oneOf(random, "", "", "", " nth 2", " nth 3"));
    text.append(oneOf(random, "", "", "", " from X", " from XY"));
    for (Point.Flag flag : Point.Flag.values()) {
      text.append(random.nextInt(flag == Point.Flag.LAST ? 10 : 3) == 0 ? " " + flag : "");
    }
    return text.toString();
  }

  private static String oneOf(SplittableRandom random, String... options) {
    return options[random.nextInt(options.length)];
  }

  private static List<String> statesIn(String target, PointCase example) {
    if (target.equals("ptrace")) {
      return example.events().stream().map(new NativeReplay(example)::play).toList();
    }
    String out =
        Shell.in(folder).stdin(example.driverInput()).run(folder.resolve(target)).expect(0).out();
    return out.lines().map(line -> line.replaceAll(",$", "").replace(",", ", ")).toList();
  }

  /** Does for {@link OrderConstraints} what the drivers do for the C. */
  private static final class NativeReplay {
    private final OrderConstraints order;
    private final List<Task> tasks =
        IntStream.rangeClosed(0, PointCase.THREADS)
            .mapToObj(number -> new Task(number, number, PointCase.name(number)))
            .toList();

    NativeReplay(PointCase example) {
      order = new OrderConstraints(example.chains());
    }

    boolean holds(int thread) {
      return order.holds(tasks.get(thread));
    }

    String play(PointCase.Event event) {
      List<String> effects =
          switch (event) {
            case PointCase.Arrival arrival -> arrive(arrival);
            case PointCase.Pass(int thread) ->
                Stream.ofNullable(order.pass(tasks.get(thread)))
                    .map(follower -> "next " + follower.number)
                    .toList();
            case PointCase.GiveUp(boolean wholeChain) -> giveUp(wholeChain);
          };
      List<String> state = new ArrayList<>();
      tasks.stream().filter(order::holds).forEach(task -> state.add("held " + task.number));
      tasks.stream()
          .filter(task -> order.isUrgent(task) && !order.holds(task))
          .forEach(task -> state.add("first " + task.number));
      state.addAll(effects);
      return String.join(", ", state);
    }

    private List<String> arrive(PointCase.Arrival arrival) {
      List<Site> stack = arrival.callers();
      order.arrive(
          tasks.get(arrival.thread()),
          arrival.site(),
          1,
          arrival.kind() == PointCase.Kind.WRITE
              ? List.of(new PendingAccess(arrival.address(), 4, true))
              : List.of(),
          callers -> Collections.indexOfSubList(stack, callers) == 0);
      return List.of();
    }

    private List<String> giveUp(boolean wholeChain) {
      OrderConstraints.Hold hold = order.firstToYield(_ -> true);
      if (hold == null) {
        return List.of();
      }
      order.giveUp(hold, wholeChain);
      return hold.canBeBreached() ? List.of("broken") : List.of();
    }
  }
}
