package dev.deadheat.diagnosis.describe;

import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.finding.TestPlace;
import dev.deadheat.model.launch.PassRule;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Signals;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Failures in one line. */
public final class Summaries {
  private static final long NULL_PAGE = 4096;
  private static final int LONGEST_QUOTE = 100;

  private Summaries() {}

  public static String ofSymptom(Symptom symptom) {
    return switch (symptom.effect()) {
      case CRASH, ABORT -> Signals.name((int) symptom.detail());
      case EXIT_STATUS -> "exit status " + symptom.detail();
      default -> symptom.effect().label();
    };
  }

  static boolean isNullFault(@Nullable Failure failure) {
    return failure != null
        && failure.kind() == Failure.Kind.SIGNAL
        && failure.culprit().kind().isAccess()
        && failure.culprit().address() >= 0
        && failure.culprit().addressInProcess() < NULL_PAGE;
  }

  /** What the failing thread did, or what the run came to. */
  static String what(FailingRun run) {
    Failure failure = run.outcome().failure();
    String access = failure != null && failure.culprit().kind().isRead() ? "read" : "write";
    String signal = Signals.name((int) run.symptom().detail());
    if (failure != null && failure.headline() != null && !isNullFault(failure)) {
      return failure.headline();
    }
    TestPlace test = run.outcome().output().failedTest();
    TestPlace.Expectation panic = test.expectation();
    Effect effect = run.symptom().effect();
    if (panic != null
        && panic.isPanic()
        && (effect == Effect.EXIT_STATUS || effect == Effect.ABORT)) {
      return ofPanic(test.testCase(), panic);
    }
    return switch (effect) {
      case CRASH -> isNullFault(failure) ? "null pointer " + access : signal;
      case ABORT ->
          run.outcome().output().errorTail().contains("Assertion") ? "failed assertion" : signal;
      case USE_AFTER_FREE -> access + " of freed memory";
      case DOUBLE_FREE -> "second free of a block";
      case HEAP_OVERFLOW -> access + " outside a block";
      case USE_AFTER_RETURN -> "access to an ended stack frame";
      case DEADLOCK -> ofDeadlock(failure);
      case HANG -> "the program does not end";
      case EXIT_STATUS -> ofStatus(run);
      case OUTPUT_DIFFERS -> "the output changes";
      case MUTEX_MISUSE -> ofMisuse(failure);
      case NONE_SEEN -> "data race";
    };
  }

  private static String ofPanic(@Nullable String testCase, TestPlace.Expectation panic) {
    String message =
        panic.text().substring(TestPlace.Expectation.PANIC.length()).lines().findFirst().orElse("");
    return "panic "
        + (testCase == null
            ? "at " + panic.position()
            : "in " + testCase + " (" + panic.position() + ")")
        + (message.isEmpty() || message.length() > LONGEST_QUOTE ? "" : ": " + message);
  }

  private static String ofMisuse(@Nullable Failure failure) {
    return switch (failure == null ? null : failure.kind()) {
      case FOREIGN_UNLOCK -> "unlock of another thread's mutex";
      case NEEDLESS_UNLOCK -> "unlock of an unlocked mutex";
      case null, default -> "destruction of a locked mutex";
    };
  }

  private static String ofDeadlock(@Nullable Failure failure) {
    if (failure != null && failure.kind() == Failure.Kind.PARTIAL_DEADLOCK) {
      return "some threads are blocked for ever";
    }
    if (failure != null
        && failure.others().stream()
                .map(other -> other.step().thread().name().process())
                .distinct()
                .count()
            > 1) {
      return "processes wait for each other";
    }
    return failure != null && failure.culprit().thread().name().isInChild()
        ? "every thread of a child process is blocked"
        : "every thread is blocked";
  }

  private static String ofStatus(FailingRun run) {
    TestPlace test = run.outcome().output().failedTest();
    TestPlace.Expectation expectation = test.expectation();
    if (expectation != null && test.testCase() != null) {
      return expectation.line() == 0
          ? test.testCase() + " fails"
          : "failed expectation in " + test.testCase() + " (" + expectation.position() + ")";
    }
    return run.symptom().detail() == PassRule.FAILED_WITH_ZERO
        ? "the test fails by its rules, though the program ends with status 0"
        : "the program ends with status " + run.symptom().detail();
  }

  /** What a summary must add if the order needs a choice. */
  public static String ofChoices(List<Chain> order) {
    return Chain.choicesOf(order)
        .sorted()
        .findFirst()
        .map(choice -> ", " + choice.words().circumstance())
        .orElse("");
  }
}
