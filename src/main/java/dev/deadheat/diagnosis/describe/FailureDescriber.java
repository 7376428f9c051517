package dev.deadheat.diagnosis.describe;

import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.TestPlace;
import dev.deadheat.model.finding.Variable;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Describes failures by name. */
public final class FailureDescriber {
  private final Namer namer;

  public FailureDescriber(Namer namer) {
    this.namer = namer;
  }

  /** Of failures with one cause, the first of which leads. */
  public Finding.Harm of(List<FailureCase> group) {
    FailureCase main = group.getFirst();
    FailingRun run = main.diagnosis().run();
    Failure failure = run.outcome().failure();
    List<Activity> threads = threadsOf(run);
    List<String> others =
        group.stream()
            .map(
                known -> known.symptom().effect().label() + ": " + summary(known.diagnosis().run()))
            .distinct()
            .skip(1)
            .toList();
    Variable block =
        failure != null
                && (run.symptom().effect().isHeapFault()
                    || failure.kind() == Failure.Kind.USE_AFTER_RETURN
                    || run.symptom().effect() == Effect.MUTEX_MISUSE)
            ? namer.variable(
                failure.memory(),
                failure.kind() == Failure.Kind.DOUBLE_FREE
                        || run.symptom().effect() == Effect.MUTEX_MISUSE
                    ? List.of()
                    : List.of(failure.culprit()))
            : null;
    return new Finding.Harm(
        StoryWriter.write(namer, main.diagnosis()),
        threads,
        block,
        excerpts(main),
        main.stall(),
        others);
  }

  private List<Activity> threadsOf(FailingRun run) {
    Failure failure = run.outcome().failure();
    if (failure == null) {
      return List.of();
    }
    if (!failure.isStuck()) {
      return List.of(namer.activity(failure.culprit(), "fails with " + Summaries.what(run)));
    }
    return failure.others().stream()
        .map(other -> namer.activity(other.step(), Actions.stuck(other)))
        .toList();
  }

  /** Where the failure shows. In a hang that is a matter of chance. */
  private List<Activity> activitiesAtFault(FailingRun run) {
    Failure failure = run.outcome().failure();
    if (failure == null || run.symptom().effect() == Effect.HANG) {
      return List.of();
    }
    return failure
        .stepsAtFault()
        .map(step -> namer.activity(step, ""))
        .filter(activity -> !activity.stack().isEmpty())
        .toList();
  }

  public String summary(FailingRun run) {
    List<Activity> atFault = activitiesAtFault(run);
    if (atFault.isEmpty()) {
      return Summaries.what(run);
    }
    String joint = run.symptom().effect() == Effect.DEADLOCK ? ", one in " : " in ";
    // A kernel's BUG names its own line.
    String line = Pattern.quote(" at " + atFault.getFirst().place().position());
    String what = Summaries.what(run).replaceFirst(line + "$", "");
    return what + joint + atFault.getFirst().place().label();
  }

  private static List<Finding.Excerpt> excerpts(FailureCase known) {
    Outcome.Output output = known.diagnosis().run().outcome().output();
    Outcome.Output expected = known.expected();
    if (expected != null) {
      return List.of(
          new Finding.Excerpt("usual output", expected.head()),
          new Finding.Excerpt("output in this order", output.head()));
    }
    List<Finding.Excerpt> excerpts = new ArrayList<>();
    TestPlace.Expectation expectation = output.failedTest().expectation();
    // The panic of a program that is no test is in its errors.
    if (expectation != null && !(expectation.isPanic() && output.failedTest().testCase() == null)) {
      excerpts.add(new Finding.Excerpt("failed expectation", expectation.text()));
    }
    if (!output.errorTail().isBlank()) {
      Failure failure = known.diagnosis().run().outcome().failure();
      boolean isOfKernel = failure != null && failure.headline() != null;
      excerpts.add(
          new Finding.Excerpt(
              isOfKernel ? "the kernel's report" : Finding.Excerpt.ERRORS, output.errorTail()));
    }
    return List.copyOf(excerpts);
  }
}
