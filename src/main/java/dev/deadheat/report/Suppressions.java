package dev.deadheat.report;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.UserText;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Actor;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.plan.Site;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Applies suppressions to findings as ThreadSanitizer applies them to its warnings. */
public record Suppressions(
    List<Suppression> all,
    Map<String, List<String>> saved,
    Function<Finding, List<Suppressions>> ofProgram,
    Function<Site, List<String>> interceptors) {
  private static final int MOST_MEGABYTES = 16;

  /** The name of a lambda holds a # too, but never after a space. */
  private static final Pattern COMMENT = Pattern.compile("(^|\\s)#.*", Pattern.DOTALL);

  /** The release of a block is saved with no site, so its call cannot be read. */
  private static final List<String> RELEASES =
      List.of("free", "__interceptor_free", "operator delete");

  private Suppressions(List<Suppression> all) {
    this(all, Map.of(), _ -> List.of(), _ -> List.of());
  }

  /**
   * Reads suppression files.
   *
   * @throws BadInputException that names the file, and the first line with an unknown type
   */
  public static Suppressions read(List<Path> files) {
    List<Suppression> all = new ArrayList<>();
    for (Path file : files) {
      String text = UserText.read(file, "suppression file", MOST_MEGABYTES);
      if (text.contains("\0")) {
        throw new BadInputException(file + " is not text in UTF-8. Save it so, and not as UTF-16.");
      }
      all.addAll(parse(text, file.toString()).all);
    }
    return new Suppressions(all);
  }

  /**
   * Reads the text of a suppression file.
   *
   * @throws BadInputException that names the origin, and the first line with an unknown type
   */
  public static Suppressions parse(String text, String origin) {
    List<Suppression> all = new ArrayList<>();
    List<String> lines = text.lines().toList();
    for (int i = 0; i < lines.size(); i++) {
      String line = COMMENT.matcher(lines.get(i)).replaceFirst("").strip();
      int number = i + 1;
      if (!line.isEmpty()) {
        all.add(Suppression.parse(line).orElseThrow(() -> unknownType(origin, number, line)));
      }
    }
    return new Suppressions(all);
  }

  /** With the lines that a saved report gives for each finding's id. */
  public Suppressions withSaved(Map<String, List<String>> lines) {
    return new Suppressions(all, lines, ofProgram, interceptors);
  }

  /** With those that the program of each finding brings along. */
  public Suppressions withDefaults(Function<Finding, List<Suppressions>> defaults) {
    return new Suppressions(all, saved, defaults, interceptors);
  }

  /** With the names of the frame that ThreadSanitizer would put on top of a site. */
  public Suppressions withInterceptors(Function<Site, List<String>> names) {
    return new Suppressions(all, saved, ofProgram, names);
  }

  private static BadInputException unknownType(String origin, int number, String line) {
    String type = line.split(":", 2)[0].strip();
    return new BadInputException(
        "%s, line %d: unknown suppression type \"%s\". Write TYPE:PATTERN, with one of %s."
            .formatted(
                origin,
                number,
                type.substring(0, Math.min(type.length(), Text.WIDTH)),
                Stream.of(Suppression.Type.values())
                    .map(Suppression.Type::toString)
                    .collect(Collectors.joining(", "))));
  }

  /** Those that together hide the finding; none if it is not hidden. */
  List<String> covering(Finding finding) {
    List<String> earlier = saved.getOrDefault(finding.id(), List.of());
    // In a suite, a saved line may have been one program's own.
    Stream<String> savedLines =
        finding.test().test() == null
            ? saved.values().stream().flatMap(List::stream).distinct().sorted()
            : earlier.stream();
    List<Suppression> inForce = new ArrayList<>(parsed(savedLines));
    inForce.addAll(all);
    ofProgram.apply(finding).forEach(own -> inForce.addAll(own.all));
    List<String> found = covering(finding, inForce);
    // Only the binary shows an interceptor, and that may have changed since the report was saved.
    boolean wasByInterceptor =
        found.isEmpty()
            && parsed(earlier.stream()).stream()
                .anyMatch(
                    line ->
                        !hides(line, finding)
                            && finding.races().stream().noneMatch(race -> hides(line, race)));
    return wasByInterceptor ? earlier : found;
  }

  private static List<Suppression> parsed(Stream<String> lines) {
    return lines.flatMap(line -> Suppression.parse(line).stream()).toList();
  }

  private List<String> covering(Finding finding, List<Suppression> inForce) {
    Optional<Suppression> ofFailure =
        inForce.stream().filter(each -> hides(each, finding)).findFirst();
    if (ofFailure.isPresent()) {
      return List.of(ofFailure.get().toString());
    }
    Set<String> used = new LinkedHashSet<>();
    for (Race race : finding.races()) {
      Optional<Suppression> found = inForce.stream().filter(each -> hides(each, race)).findFirst();
      if (found.isEmpty()) {
        return List.of();
      }
      used.add(found.get().toString());
    }
    return List.copyOf(used);
  }

  /**
   * Of failures, ThreadSanitizer knows deadlocks, misuses of mutexes, unsafe calls in handlers, and
   * uses after free, which it takes for races.
   */
  private boolean hides(Suppression suppression, Finding finding) {
    Finding.Harm harm = finding.harm();
    if (harm == null) {
      return false;
    }
    Set<Site> sites = finding.replay().symptom().sites();
    boolean isInHandler =
        harm.threads().stream()
            .anyMatch(thread -> thread.actor().routine().startsWith(Actor.HANDLER));
    Suppression.Type type = suppression.type();
    if ((type == Suppression.Type.MUTEX && finding.effect() == Effect.MUTEX_MISUSE)
        || (type == Suppression.Type.SIGNAL
            && finding.effect() == Effect.DEADLOCK
            && isInHandler)) {
      return harm.threads().stream().anyMatch(thread -> isOn(suppression, thread.stack()))
          || (harm.variable() != null && suppression.matches(harm.variable().global()))
          || namesInterceptor(suppression, sites.stream());
    }
    if (finding.effect() == Effect.DEADLOCK) {
      // The story leaves out the threads that only wait for the others to end.
      List<Activity> steps = harm.story().steps();
      return suppression.type() == Suppression.Type.DEADLOCK
          && ((steps.isEmpty() ? harm.threads() : steps)
                  .stream().anyMatch(step -> isOn(suppression, step.stack()))
              || namesInterceptor(suppression, sites.stream()));
    }
    List<Activity> accesses = finding.races().isEmpty() ? finding.accessAndFree() : List.of();
    return accesses.stream().anyMatch(access -> hides(suppression, access))
        || (!accesses.isEmpty()
            && suppression.isForRaces()
            && (RELEASES.stream().anyMatch(suppression::matches)
                || namesInterceptor(suppression, sites.stream())));
  }

  private boolean hides(Suppression suppression, Race race) {
    return (suppression.type() == Suppression.Type.RACE
            && suppression.matches(race.variable().global()))
        || race.sides().stream().anyMatch(side -> hides(suppression, withModule(side)))
        || (suppression.isForRaces()
            && namesInterceptor(suppression, race.sides().stream().map(Race.Side::site)));
  }

  private boolean namesInterceptor(Suppression suppression, Stream<Site> sites) {
    return sites.flatMap(site -> interceptors.apply(site).stream()).anyMatch(suppression::matches);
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
