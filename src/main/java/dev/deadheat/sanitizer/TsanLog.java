package dev.deadheat.sanitizer;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.UserText;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.TsanWarning;
import dev.deadheat.model.plan.Site;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds ThreadSanitizer's warnings in a log, whatever CI has put before and between their lines.
 */
public final class TsanLog {
  private static final int MOST_MEGABYTES = 256;
  private static final int MOST_WARNINGS = 2_000;
  private static final int MOST_OPEN = 64;

  /** Also as editors and web pages spell out the escape. */
  private static final Pattern COLOUR = Pattern.compile("(?:\\e|\\^\\[|\u241B)\\[[0-9;]*[a-zA-Z]");

  private static final Pattern TIME =
      Pattern.compile("\\d{4}-\\d\\d-\\d\\d|\\d{1,9}(?:[:.,]\\d+)++|\\d{9,}|\\s+");

  private static final String END_OF_KIND = "(?: \\(pid=| on unknown| on address|$)";

  /** The lines that matter. An aside heads a stack that does not. */
  private static final Pattern LINE =
      Pattern.compile(
          String.join(
              "|",
              "(?:==\\d+==)?(?:WARNING|ERROR): ThreadSanitizer: (?<kind>.+?)" + END_OF_KIND,
              "(?<access>(?:Previous )?(?:[Aa]tomic )?(?:[Rr]ead|[Ww]rite) of size \\d+ at 0x)",
              "(?<acquisition>Mutex M\\d+ acquired here while holding)",
              // Docker's prefix, "#12 4.567 ", looks like the start of a frame.
              "#(?<depth>\\d{1,6}) (?!\\d+\\.\\d+ )(?<frame>\\S.*)",
              "Location is global '(?<global>.+)' (?:of size|at) ",
              "(?<aside>Location is |As if sync|Thread T\\d+ |Mutex M\\d+ (?:prev|\\(0x))",
              "SUMMARY: ThreadSanitizer"));

  /** A warning whose last line has not come yet. */
  private static final class Draft {
    final long line;
    final String prefix;
    final String kind;
    final List<List<String>> stacks = new ArrayList<>();
    @Nullable List<String> stack;
    @Nullable String global;

    Draft(long line, String prefix, String kind) {
      this.line = line;
      this.prefix = prefix;
      this.kind = kind;
    }

    void beginStack() {
      stack = new ArrayList<>();
      stacks.add(stack);
    }

    boolean awaits(int depth) {
      return stack != null && stack.size() == depth;
    }

    boolean hasHeadedStacks() {
      return kind.startsWith("lock-order") || kind.contains("race") || kind.contains("after-free");
    }

    boolean awaitsStack() {
      return hasHeadedStacks() && (stacks.size() < 2 || kind.startsWith("lock-order"));
    }
  }

  private final Path file;
  private final TsanFrames frames;
  private final Map<List<Object>, TsanWarning> warnings = new HashMap<>();

  /** The one that was last added to comes first. */
  private final Deque<Draft> open = new ArrayDeque<>();

  private long lineNumber;

  private TsanLog(Path file, TsanFrames frames) {
    this.file = file;
    this.frames = frames;
  }

  /**
   * Gives each distinct warning once, in the log's order.
   *
   * @param names gives the frames at an offset in the log's build, or none
   * @throws BadInputException if the log cannot be read or has no warning
   */
  public static List<TsanWarning> read(Path file, Function<Site, List<Frame>> names) {
    TsanLog log = new TsanLog(file, new TsanFrames(names));
    UserText.read(file, "log", MOST_MEGABYTES).lines().forEachOrdered(log::take);
    List.copyOf(log.open).reversed().forEach(log::finish);
    if (log.warnings.isEmpty()) {
      throw new BadInputException(
          file
              + " has no line with \"WARNING: ThreadSanitizer:\". Name the log of a run that"
              + " warned, unpacked and in UTF-8.");
    }
    return log.warnings.values().stream()
        .sorted(Comparator.comparingLong(TsanWarning::logLine))
        .toList();
  }

  private void take(String raw) {
    lineNumber++;
    if (open.isEmpty() && !raw.contains("ThreadSanitizer")) {
      return;
    }
    String text = COLOUR.matcher(raw).replaceAll("").stripTrailing();
    Matcher line = LINE.matcher(text);
    if (!line.find()) {
      return;
    }
    String prefix = TIME.matcher(text.substring(0, line.start())).replaceAll("");
    if (line.group("kind") != null) {
      begin(new Draft(lineNumber, prefix, line.group("kind")));
    } else if (line.group("access") != null || line.group("acquisition") != null) {
      draft(prefix, Draft::awaitsStack).ifPresent(Draft::beginStack);
    } else if (line.group("frame") != null) {
      int depth = Integer.parseInt(line.group("depth"));
      draft(prefix, draft -> draft.awaits(depth))
          .ifPresent(draft -> requireNonNull(draft.stack).add(line.group("frame")));
    } else if (line.group("aside") != null) {
      draft(prefix, _ -> true).ifPresent(draft -> draft.stack = null);
    } else if (line.group("global") != null) {
      draft(prefix, draft -> draft.global == null)
          .ifPresent(draft -> draft.global = line.group("global"));
    } else {
      draft(prefix, _ -> true).ifPresent(this::finish);
    }
  }

  private void begin(Draft draft) {
    if (!draft.hasHeadedStacks()) {
      draft.beginStack();
    }
    open.addFirst(draft);
    if (open.size() > MOST_OPEN) {
      finish(open.getLast());
    }
  }

  /** Jobs that run side by side differ in their prefix, as in CTest's "3: ", if they have one. */
  private Optional<Draft> draft(String prefix, Predicate<Draft> fits) {
    boolean isKnown = open.stream().anyMatch(draft -> draft.prefix.equals(prefix));
    Optional<Draft> found =
        open.stream()
            .filter(draft -> !isKnown || draft.prefix.equals(prefix))
            .filter(fits)
            .findFirst();
    found.ifPresent(
        draft -> {
          open.remove(draft);
          open.addFirst(draft);
        });
    return found;
  }

  private void finish(Draft draft) {
    open.remove(draft);
    List<Frame> places =
        draft.stacks.stream().flatMap(stack -> frames.placeOf(stack).stream()).toList();
    String unnamed =
        places.stream()
            .filter(place -> place.function().isEmpty())
            .map(place -> Objects.requireNonNullElse(place.module(), "its program"))
            .findFirst()
            .orElse(null);
    String global =
        "<null>".equals(draft.global) || "??".equals(draft.global) ? null : draft.global;
    // Without names, only the offsets tell two warnings apart.
    Set<String> identity =
        (unnamed == null
                ? places.stream().map(place -> place.shortName() + place.position())
                : draft.stacks.stream().flatMap(stack -> stack.stream().limit(2)))
            .collect(Collectors.toSet());
    warnings.merge(
        List.of(draft.kind, identity, String.valueOf(global)),
        new TsanWarning(draft.line, 1, draft.kind, places, global, unnamed),
        (first, _) -> first.again());
    if (warnings.size() > MOST_WARNINGS) {
      throw new BadInputException(
          "%s has more than %d distinct warnings, which is the limit. Keep those of one program."
              .formatted(file, MOST_WARNINGS));
    }
  }
}
