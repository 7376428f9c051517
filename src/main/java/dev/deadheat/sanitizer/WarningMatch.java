package dev.deadheat.sanitizer;

import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.TsanWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells whether what a search saw is what a warning of ThreadSanitizer's is about. */
final class WarningMatch {
  /** What gcc, clang and the demangler put around a name: a scope, a function, a number. */
  private static final Pattern DECORATION = Pattern.compile("^.*(::|\\.(?=\\D))|\\.\\d+$");

  /**
   * Steps that belong together: a race, a use with its free, a deadlock or a failing step.
   *
   * @param stacks each from the inside out, as far as the program's own code
   */
  record Witness(Shape shape, List<List<Frame>> stacks, @Nullable String global) {}

  enum Shape {
    PAIR,
    DEADLOCK,
    SIGNAL,
    /** Thread leaks, misuse of a mutex, and the like. */
    OTHER
  }

  private WarningMatch() {}

  static Shape shapeOf(TsanWarning warning) {
    String kind = warning.kind();
    if (kind.contains("race") || kind.startsWith("heap-use-after-free")) {
      return Shape.PAIR;
    }
    if (kind.startsWith("lock-order-inversion") || kind.startsWith("double lock")) {
      return Shape.DEADLOCK;
    }
    return kind.matches("[A-Z]+") ? Shape.SIGNAL : Shape.OTHER;
  }

  static List<Witness> witnesses(Finding finding) {
    List<Witness> all = new ArrayList<>();
    for (Race race : finding.races()) {
      all.add(new Witness(Shape.PAIR, stacks(race.activities()), race.variable().global()));
    }
    all.add(new Witness(Shape.PAIR, stacks(finding.accessAndFree()), null));
    if (finding.harm() != null && finding.effect() != Effect.HANG) {
      Shape shape = finding.effect() == Effect.DEADLOCK ? Shape.DEADLOCK : Shape.SIGNAL;
      all.add(new Witness(shape, stacks(finding.threads()), null));
    }
    return all;
  }

  private static List<List<Frame>> stacks(List<Activity> activities) {
    return activities.stream()
        .filter(activity -> !activity.stack().isEmpty())
        .map(each -> each.stack().subList(0, each.stack().indexOf(each.place()) + 1))
        .toList();
  }

  /** Folders are left out, since the log's checkout may have been anywhere. */
  static boolean byLines(TsanWarning warning, Witness witness) {
    return matches(
        warning,
        witness,
        (place, stack) -> place.line() > 0 && place.position().equals(stack.getLast().position()));
  }

  /** For a log or a build with no lines, and for lines that have moved. */
  static boolean byFunctions(TsanWarning warning, Witness witness) {
    return matches(
        warning,
        witness,
        (place, stack) ->
            stack.stream().anyMatch(frame -> isSame(place.shortName(), frame.shortName())));
  }

  static boolean isSameVariable(TsanWarning warning, Witness witness) {
    String logged = warning.global();
    String seen = witness.global();
    return (logged == null || seen == null) ? Objects.equals(logged, seen) : isSame(logged, seen);
  }

  private static boolean isSame(String logged, String seen) {
    return DECORATION
        .matcher(logged)
        .replaceAll("")
        .equals(DECORATION.matcher(seen).replaceAll(""));
  }

  private static boolean matches(
      TsanWarning warning, Witness witness, BiPredicate<Frame, List<Frame>> isAt) {
    List<Frame> places = warning.places();
    List<List<Frame>> stacks = witness.stacks();
    if (places.isEmpty() || shapeOf(warning) != witness.shape()) {
      return false;
    }
    if (places.size() == 2 && stacks.size() == 2) {
      return (isAt.test(places.get(0), stacks.get(0)) && isAt.test(places.get(1), stacks.get(1)))
          || (isAt.test(places.get(0), stacks.get(1)) && isAt.test(places.get(1), stacks.get(0)));
    }
    return places.stream()
        .allMatch(place -> stacks.stream().anyMatch(stack -> isAt.test(place, stack)));
  }
}
