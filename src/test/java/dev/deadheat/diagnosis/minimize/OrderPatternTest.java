package dev.deadheat.diagnosis.minimize;

import static dev.deadheat.diagnosis.minimize.Traces.before;
import static dev.deadheat.model.run.StepKind.READ;
import static dev.deadheat.model.run.StepKind.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.run.Step;
import java.util.List;
import org.junit.jupiter.api.Test;

class OrderPatternTest {
  private static final long X = 0x100;

  private static void add(Traces run, int thread, int times) {
    for (int i = 0; i < times; i++) {
      run.take(thread, 1, READ, X);
      run.take(thread, 2, WRITE, X);
    }
  }

  private static List<Chain> loseUpdate(Traces run, int one, int other) {
    Step read = run.take(one, 1, READ, X);
    Step otherRead = run.take(other, 1, READ, X);
    Step otherWrite = run.take(other, 2, WRITE, X);
    Step write = run.take(one, 2, WRITE, X);
    return List.of(before(read, otherWrite), before(otherRead, write));
  }

  @Test
  void aLostUpdateIsKnownInOtherThreadsAndLaps() {
    Traces first = new Traces();
    List<Chain> order = loseUpdate(first, 1, 2);
    Traces later = new Traces();
    add(later, 3, 500);
    add(later, 4, 70);
    loseUpdate(later, 4, 3);
    add(later, 3, 500);

    assertThat(OrderPattern.isKept(order, first.steps())).isTrue();
    assertThat(OrderPattern.isKept(order, later.steps())).isFalse();
    assertThat(OrderPattern.isKeptByAnyThreads(order, later.steps())).isTrue();
  }

  @Test
  void threadsThatTakeTurnsLoseNoUpdate() {
    List<Chain> order = loseUpdate(new Traces(), 1, 2);
    Traces run = new Traces();
    for (int turn = 0; turn < 20; turn++) {
      add(run, 1 + turn % 3, 1 + turn % 4);
    }

    assertThat(OrderPattern.isKeptByAnyThreads(order, run.steps())).isFalse();
  }

  @Test
  void theLaterStepNeedNotComeButTheEarlierMust() {
    Traces run = new Traces();
    Step read = run.take(1, 1, READ, X);
    Step write = run.next(2, 2, WRITE, X, 0);

    assertThat(OrderPattern.isKept(List.of(before(read, write)), run.steps())).isTrue();
    assertThat(OrderPattern.isKept(List.of(before(write, read)), run.steps())).isFalse();
  }
}
