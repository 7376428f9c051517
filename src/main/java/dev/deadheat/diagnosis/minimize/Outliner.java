package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Decides which steps a story has room for. It makes no runs. */
final class Outliner {
  /** Two orders are a check, another's change and a use. Beyond that, each must earn its place. */
  private static final int STEPS_OF_A_SHORT_STORY = 4;

  private static final int STEPS_OF_A_LONG_STORY = 8;

  /** With the failure itself, that makes ten. */
  private static final int MOST_STEPS = 9;

  private Outliner() {}

  /** Whether it is long, or has steps that bear on neither a race nor the failure's own memory. */
  static boolean isPadded(Experiment experiment) {
    Hypothesis hypothesis = experiment.hypothesis();
    List<Step> keySteps = KeySteps.of(hypothesis.told());
    int length = KeySteps.lengthWith(hypothesis, keySteps);
    if (length > STEPS_OF_A_LONG_STORY
        || hypothesis.order().stream().anyMatch(chain -> onlyHolds(chain, hypothesis))) {
      return true;
    }
    List<Step> matter = new ArrayList<>(keySteps);
    Failure failure = hypothesis.told().run().outcome().failure();
    if (failure != null) {
      matter.add(failure.culprit());
      matter.addAll(awaitedLocks(failure));
    }
    return length > STEPS_OF_A_SHORT_STORY
        && !hypothesis.order().stream()
            .allMatch(
                chain ->
                    chain.isChoice()
                        || experiment.races().contains(chain.sites())
                        || KeySteps.touch(hypothesis.stepsOf(chain), matter));
  }

  /** Whether the chain works by holding a thread, and not by the order of its own two steps. */
  private static boolean onlyHolds(Chain chain, Hypothesis hypothesis) {
    List<Step> steps = hypothesis.stepsOf(chain);
    return hypothesis.stepAt(chain, chain.first()).isEmpty()
        || steps.stream().anyMatch(step -> step.kind() == StepKind.CREATE)
        || (steps.size() == 2
            && !hypothesis.isConflict(chain)
            && steps.stream().allMatch(step -> step.kind().isAccess()));
  }

  /**
   * The pair that was turned round, and then as many chains as fit: those that lead to a key step,
   * races, and the latest.
   */
  static List<Chain> decisive(Experiment experiment, List<Step> keySteps) {
    Hypothesis story = experiment.hypothesis();
    int most = keySteps.isEmpty() ? MOST_STEPS : STEPS_OF_A_LONG_STORY;
    Comparator<Chain> byWeight =
        Comparator.comparing((Chain chain) -> !chain.equals(experiment.opposite().swapped()))
            .thenComparing(chain -> !story.leadsToOneOf(chain, keySteps))
            .thenComparing(chain -> !experiment.races().contains(chain.sites()));
    List<Chain> kept = new ArrayList<>();
    for (Chain chain : story.order().reversed().stream().sorted(byWeight).toList()) {
      boolean isFirst = kept.isEmpty();
      if (!isFirst && onlyHolds(chain, story) && !experiment.races().contains(chain.sites())) {
        continue;
      }
      kept.add(chain);
      if (!isFirst && KeySteps.lengthWith(story.withOrder(kept), keySteps) > most) {
        kept.removeLast();
        break;
      }
    }
    return story.order().stream().filter(kept::contains).toList();
  }

  /** Whether a thread is stuck, and neither a lock nor a wait in the order says why. */
  static boolean hidesTheHarm(Hypothesis story) {
    Failure failure = story.told().run().outcome().failure();
    return failure != null
        && failure.isStuck()
        && awaitedLocks(failure).isEmpty()
        && story.steps().stream().noneMatch(step -> step.role().waits());
  }

  /** The steps of the first suspect, and of further ones while the story has room. */
  static List<Step> fitting(List<List<Step>> suspects, Hypothesis story) {
    // A deadlock's story ends with a thread that is stuck.
    int ending = story.told().run().symptom().effect() == Effect.DEADLOCK ? 1 : 0;
    List<Step> keySteps = List.of();
    for (List<Step> suspect : suspects) {
      List<Step> more = Stream.concat(keySteps.stream(), suspect.stream()).toList();
      if (!keySteps.isEmpty()
          && KeySteps.lengthWith(story, more) + ending > STEPS_OF_A_LONG_STORY) {
        break;
      }
      keySteps = more;
    }
    return keySteps;
  }

  private static List<Step> awaitedLocks(Failure failure) {
    return failure.others().stream()
        .filter(Failure.PendingStep::isBlocked)
        .map(Failure.PendingStep::step)
        .filter(step -> step.kind().isAcquisition())
        .toList();
  }
}
