package dev.deadheat.analysis.races;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.analysis.locks.FoundLocks;
import dev.deadheat.model.finding.Funnel;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.runner.protocol.Contexts;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The streaming analysis against a plain comparison of every two steps. */
class FunnelTest {
  private static final int THREADS = 3;
  private static final long MEMORY = 0x1000 - 24;
  private static final long LOCKS = 0x9000;
  private static final List<StepKind> ACCESSES =
      List.of(StepKind.READ, StepKind.WRITE, StepKind.ATOMIC_READ, StepKind.ATOMIC_WRITE);

  private record Made(Step step, Map<Long, StepKind> held) {}

  /** Gives each step a site of its own. */
  private static final class Trace {
    final Contexts contexts = new Contexts();
    final Catalog catalog = new Catalog(_ -> false, new FoundLocks(_ -> Map.of()));
    final TraceAnalysis analysis = catalog.analyse(Plan.of(Policy.nonPreemptive(0)));
    int sites;

    Step add(int thread, StepKind kind, long address, int size, long value) {
      RunThread who =
          new RunThread(thread, ThreadName.MAIN.child(thread), Site.UNKNOWN, Context.NONE);
      Step step =
          new Step(
              who,
              kind,
              contexts.of(new Site("/app", ++sites), Context.NONE),
              1,
              address,
              size,
              value);
      analysis.step(step);
      return step;
    }

    Step add(int thread, StepKind kind, long address) {
      return add(thread, kind, address, 1, 0);
    }
  }

  @Property(seed = "1", tries = 500)
  void countsWhatComparingAllPairsCounts(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    Trace trace = new Trace();
    List<Made> made = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      int thread = random.nextInt(THREADS);
      Map<Long, StepKind> held = new HashMap<>();
      for (int count = random.nextInt(3); count > 0; count--) {
        held.put(
            LOCKS + 64L * random.nextInt(3),
            random.nextBoolean() ? StepKind.LOCK : StepKind.READ_LOCK);
      }
      held.forEach((lock, kind) -> trace.add(thread, kind, lock));
      int size = 1 << random.nextInt(6);
      made.add(
          new Made(
              trace.add(
                  thread, ACCESSES.get(random.nextInt(4)), MEMORY + random.nextInt(48), size, 0),
              held));
      held.keySet().forEach(lock -> trace.add(thread, StepKind.UNLOCK, lock));
    }
    int conflicting = 0;
    int unlocked = 0;
    Set<SitePair> races = new HashSet<>();
    for (int i = 0; i < made.size(); i++) {
      for (Made other : made.subList(0, i)) {
        Step a = made.get(i).step();
        Step b = other.step();
        if (a.thread().number() == b.thread().number()
            || !a.overlaps(b)
            || (a.kind().isRead() && b.kind().isRead())) {
          continue;
        }
        boolean isLocked = excludes(made.get(i).held(), other.held());
        conflicting++;
        unlocked += isLocked ? 0 : 1;
        if (!isLocked && !(a.kind().isAtomic() && b.kind().isAtomic())) {
          races.add(SitePair.of(a, b));
        }
      }
    }
    Discoveries discoveries = trace.analysis.finish();
    Funnel funnel = trace.catalog.funnel(0);
    assertThat(List.of(funnel.accessPairs(), funnel.afterLockset(), funnel.rootPairs()))
        .containsExactly(conflicting, unlocked, races.size());
    assertThat(
            discoveries.candidates().stream()
                .filter(found -> found.kind() == Candidate.Kind.RACE)
                .map(found -> SitePair.of(found.first(), found.second())))
        .containsExactlyInAnyOrderElementsOf(races);
  }

  private static boolean excludes(Map<Long, StepKind> a, Map<Long, StepKind> b) {
    return a.keySet().stream()
        .anyMatch(
            lock ->
                b.containsKey(lock)
                    && (a.get(lock) == StepKind.LOCK || b.get(lock) == StepKind.LOCK));
  }

  @Test
  void creationJoiningAndReuseRemovePairs() {
    Trace trace = new Trace();
    trace.add(0, StepKind.WRITE, MEMORY);
    trace.add(0, StepKind.CREATE, 0x77, 1, 1);
    trace.add(1, StepKind.WRITE, MEMORY);
    trace.add(1, StepKind.FREE, MEMORY + 8);
    trace.analysis.fresh(MEMORY + 8, 8);
    trace.add(0, StepKind.WRITE, MEMORY + 8);
    trace.add(0, StepKind.JOIN, 0x77);
    trace.add(0, StepKind.WRITE, MEMORY);
    assertThat(trace.catalog.funnel(0).accessPairs()).isEqualTo(2);
    assertThat(trace.analysis.finish().candidates()).isEmpty();
  }

  @Property(seed = "2", tries = 300)
  void accessesOfAnyLengthMeetWhereTheyOverlap(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    Trace trace = new Trace();
    List<Step> made = new ArrayList<>();
    long overlapping = 0;
    for (int thread = 0; thread < 12; thread++) {
      long address = (1L << 32) + (random.nextInt() >> random.nextInt(4, 32));
      Step step = trace.add(thread, StepKind.WRITE, address, 1 << random.nextInt(31), 0);
      overlapping += made.stream().filter(step::overlaps).count();
      made.add(step);
    }
    assertThat(trace.catalog.funnel(0).accessPairs()).isEqualTo(overlapping);
  }

  @Test
  void neitherLargeBlocksNorReusedOnesFillTheHistory() {
    Trace trace = new Trace();
    Step block = trace.add(1, StepKind.WRITE, 1L << 32, Integer.MAX_VALUE, 0);
    for (long address = 0; address < 1_600_000 * 8; address += 8) {
      trace.analysis.step(
          new Step(block.thread(), StepKind.WRITE, block.context(), 1, address, 8, 0));
      trace.analysis.fresh(address, 8);
    }
    trace.add(1, StepKind.WRITE, 1L << 40);
    trace.add(2, StepKind.WRITE, 1L << 40);
    assertThat(trace.analysis.finish().candidates()).hasSize(1);
  }

  @Test
  void anOrderThroughALockOnlyLowersTheRank() {
    Trace trace = new Trace();
    trace.add(1, StepKind.WRITE, MEMORY);
    for (int thread = 1; thread <= 2; thread++) {
      trace.add(thread, StepKind.LOCK, LOCKS);
      trace.add(thread, StepKind.UNLOCK, LOCKS);
    }
    trace.add(2, StepKind.READ, MEMORY);
    assertThat(trace.analysis.finish().candidates())
        .singleElement()
        .matches(found -> found.is(Candidate.Trait.ORDERED));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void oppositeLockOrdersAreACycleUnlessAnOuterLockKeepsThemApart(boolean isGuarded) {
    Trace trace = new Trace();
    for (int thread = 1; thread <= 2; thread++) {
      List<Long> locks =
          List.of(LOCKS + (isGuarded ? 0 : 100 * thread), LOCKS + thread, LOCKS + 3 - thread);
      for (long lock : locks) {
        trace.add(thread, StepKind.LOCK, lock);
      }
      for (long lock : locks) {
        trace.add(thread, StepKind.UNLOCK, lock);
      }
    }
    assertThat(trace.analysis.finish().cycles()).hasSize(isGuarded ? 0 : 1);
  }
}
