package dev.deadheat.diagnosis.minimize;

import static dev.deadheat.diagnosis.minimize.Traces.before;
import static dev.deadheat.model.run.StepKind.LOCK;
import static dev.deadheat.model.run.StepKind.READ;
import static dev.deadheat.model.run.StepKind.SYNC;
import static dev.deadheat.model.run.StepKind.UNLOCK;
import static dev.deadheat.model.run.StepKind.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.deadheat.analysis.locks.FoundLocks;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.binary.Modules;
import dev.deadheat.model.Deadline;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.Signals;
import dev.deadheat.model.run.Step;
import java.util.List;
import org.junit.jupiter.api.Test;

class EdgeFinderTest {
  private static final long X = 0x100;
  private static final long Y = 0x104;
  private static final long MUTEX = 0x200;

  private final Catalog catalog =
      new Catalog(
          _ -> false,
          FoundLocks.in(new Modules(), new Supervisor(() -> false, Deadline.after(null))));
  private final Traces run = new Traces();

  private List<Chain> chains() {
    return chainsOf(EdgeFinder.find(run.steps(), null, catalog, List.of()));
  }

  private static List<Chain> chainsOf(List<Edge> edges) {
    return edges.stream().map(Edge::chain).toList();
  }

  @Test
  void ordersConflictsBetweenThreadsAndNothingElse() {
    Step first = run.take(1, 1, READ, X);
    Step second = run.take(2, 2, READ, X);
    run.take(1, 3, WRITE, Y);
    Step write = run.take(3, 4, WRITE, X);
    run.take(3, 5, READ, X);
    Step late = run.take(1, 6, READ, X);

    assertThat(chains())
        .containsExactly(before(first, write), before(second, write), before(write, late));
  }

  @Test
  void aLockThatWaitsIsOrderedAfterTheLastAcquisitionAlone() {
    Step first = run.take(1, 1, LOCK, MUTEX);
    run.take(1, 2, UNLOCK, MUTEX);
    Step second = run.take(2, 3, LOCK, MUTEX);

    assertThat(chains()).containsExactly(before(first, second));
  }

  @Test
  void aRefusedTryLiesBetweenAnAcquisitionAndItsRelease() {
    Step taken = run.take(1, 1, LOCK, MUTEX);
    Step refused = run.take(2, 3, SYNC, MUTEX, Probe.SYNC_REFUSED);
    Step released = run.take(1, 2, UNLOCK, MUTEX);

    assertThat(chains()).containsExactly(before(taken, refused), before(refused, released));
  }

  @Test
  void aLockThatAnotherRunRefusedIsOrderedAfterTheRelease() {
    run.take(1, 1, LOCK, MUTEX);
    Step released = run.take(1, 2, UNLOCK, MUTEX);
    Step tried = run.take(2, 3, LOCK, MUTEX);
    Traces escape = new Traces();
    escape.take(1, 1, LOCK, MUTEX);
    escape.take(2, 3, SYNC, MUTEX, Probe.SYNC_REFUSED);

    assertThat(chainsOf(EdgeFinder.find(run.steps(), null, catalog, List.of(escape.steps()))))
        .contains(before(released, tried));
  }

  @Test
  void aPendingStepWaitsForItsConflictsAndForTheFailure() {
    Step read = run.take(1, 1, READ, X);
    Step last = run.take(1, 2, READ, Y);
    Step pending = run.next(2, 3, WRITE, X, 0);
    Failure failure =
        new Failure(
            Failure.Kind.SIGNAL,
            Signals.ABORT,
            last,
            new Memory.Other(),
            List.of(new Failure.PendingStep(pending, false, null)),
            null,
            List.of());

    assertThat(EdgeFinder.find(run.steps(), failure, catalog, List.of()))
        .extracting(Edge::chain, Edge::kind)
        .containsExactly(
            tuple(before(read, pending), Edge.Kind.PENDING_CONFLICT),
            tuple(before(last, pending), Edge.Kind.FRONTIER));
  }

  @Test
  void anotherRunShowsWhereToHoldAThreadThatHadNotStarted() {
    Step read = run.take(1, 1, READ, X);
    Step last = run.take(1, 2, READ, Y);
    Traces escape = new Traces();
    Step ahead = escape.take(2, 3, WRITE, X);
    escape.take(1, 1, READ, X);

    assertThat(chains()).isEmpty();
    assertThat(chainsOf(EdgeFinder.find(run.steps(), null, catalog, List.of(escape.steps()))))
        .containsExactly(before(read, ahead), before(last, ahead));
  }

  @Test
  void ofALoopOnlyTheFirstAndTheLastLapsAreKept() {
    for (int lap = 1; lap <= 100; lap++) {
      run.take(1, 1, WRITE, X + 4L * lap);
      run.take(2, 2, READ, X + 4L * lap);
    }

    assertThat(chains())
        .extracting(chain -> chain.last().nth())
        .containsExactly(1, 93, 94, 95, 96, 97, 98, 99, 100);
  }

  @Test
  void afterAPrefixEachSwitchIsAnEdgeAndThePrefixHasNone() {
    run.take(1, 1, WRITE, X);
    run.take(2, 2, WRITE, X);
    Step last = run.take(2, 3, READ, X);
    Step next = run.take(1, 4, READ, Y);

    assertThat(chainsOf(EdgeFinder.findFrom(2, run.steps(), null, catalog, List.of())))
        .containsExactly(before(last, next));
  }
}
