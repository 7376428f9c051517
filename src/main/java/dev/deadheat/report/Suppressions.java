package dev.deadheat.report;

import dev.deadheat.model.Activity;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Effect;
import dev.deadheat.model.Finding;
import dev.deadheat.model.Frame;
import dev.deadheat.model.Race;
import dev.deadheat.model.UserText;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Applies suppressions to findings as ThreadSanitizer applies them to its warnings. */
public final class Suppressions {
  private static final int MOST_MEGABYTES = 16;

  /** The name of a lambda holds a # too, but never after a space. */
  private static final Pattern COMMENT = Pattern.compile("(^|\\s)#.*", Pattern.DOTALL);

  private final List<Suppression> all;

  private Suppressions(List<Suppression> all) {
    this.all = all;
  }

  /**
   * Those of the files, after those that a saved report names.
   *
   * @throws BadInputException that names the file, and the first line with an unknown type
   */
  public static Suppressions read(List<String> saved, List<Path> files) {
    List<Suppression> all = new ArrayList<>();
    saved.forEach(line -> Suppression.parse(line).ifPresent(all::add));
    for (Path file : files) {
      String text = UserText.read(file, "suppression file", MOST_MEGABYTES);
      if (text.contains("\0")) {
        throw new BadInputException(file + " is not text in UTF-8. Save it so, and not as UTF-16.");
      }
      List<String> lines = text.lines().toList();
      for (int i = 0; i < lines.size(); i++) {
        String line = COMMENT.matcher(lines.get(i)).replaceFirst("").strip();
        int number = i + 1;
        if (!line.isEmpty()) {
          all.add(Suppression.parse(line).orElseThrow(() -> unknownType(file, number, line)));
        }
      }
    }
    return new Suppressions(all);
  }

  private static BadInputException unknownType(Path file, int number, String line) {
    String type = line.split(":", 2)[0].strip();
    return new BadInputException(
        "%s, line %d: unknown suppression type \"%s\". Write TYPE:PATTERN, with one of %s."
            .formatted(
                file,
                number,
                type.substring(0, Math.min(type.length(), Text.WIDTH)),
                Stream.of(Suppression.Type.values())
                    .map(Suppression.Type::toString)
                    .collect(Collectors.joining(", "))));
  }

  /** Those that together hide the finding; none if it stands. */
  List<String> covering(Finding finding) {
    Optional<Suppression> ofFailure = all.stream().filter(each -> hides(each, finding)).findFirst();
    if (ofFailure.isPresent()) {
      return List.of(ofFailure.get().toString());
    }
    Set<String> used = new LinkedHashSet<>();
    for (Race race : finding.races()) {
      Optional<Suppression> found = all.stream().filter(each -> hides(each, race)).findFirst();
      if (found.isEmpty()) {
        return List.of();
      }
      used.add(found.get().toString());
    }
    return List.copyOf(used);
  }

  /**
   * Of failures, ThreadSanitizer knows deadlocks, and uses after free, which it takes for races.
   */
  private static boolean hides(Suppression suppression, Finding finding) {
    Finding.Harm harm = finding.harm();
    if (harm == null) {
      return false;
    }
    if (finding.effect() == Effect.DEADLOCK) {
      // The story leaves out the threads that only wait for the others to end.
      List<Activity> steps = harm.story().steps();
      return suppression.type() == Suppression.Type.DEADLOCK
          && (steps.isEmpty() ? harm.threads() : steps)
              .stream().anyMatch(step -> isOn(suppression, step.stack()));
    }
    return finding.races().isEmpty()
        && finding.accessAndFree().stream().anyMatch(access -> hides(suppression, access));
  }

  private static boolean hides(Suppression suppression, Race race) {
    return (suppression.type() == Suppression.Type.RACE
            && suppression.matches(race.variable().global()))
        || race.sides().stream().anyMatch(side -> hides(suppression, withModule(side)));
  }

  /** Frames in the reports of earlier releases have no module. */
  private static Activity withModule(Race.Side side) {
    List<Frame> stack = new ArrayList<>(side.activity().stack());
    if (!stack.isEmpty() && stack.getFirst().module() == null) {
      stack.set(0, stack.getFirst().in(side.site().module()));
    }
    return new Activity(side.activity().actor(), side.activity().action(), stack);
  }

  private static boolean hides(Suppression suppression, Activity access) {
    List<Frame> top = access.stack().stream().limit(1).toList();
    return switch (suppression.type()) {
      case RACE -> isOn(suppression, access.stack());
      case RACE_TOP -> isOn(suppression, top);
      case CALLED_FROM_LIB -> top.stream().map(Frame::module).anyMatch(suppression::matches);
      default -> false;
    };
  }

  private static boolean isOn(Suppression suppression, List<Frame> stack) {
    return stack.stream()
        .anyMatch(
            frame ->
                suppression.matches(frame.function())
                    || suppression.matches(frame.file())
                    || suppression.matches(frame.module()));
  }
}
