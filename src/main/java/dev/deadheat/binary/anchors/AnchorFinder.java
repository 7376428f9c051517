package dev.deadheat.binary.anchors;

import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Site;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds saved sites again in another build, by function, source line and kind of step. */
public final class AnchorFinder {
  /** An edited line is still the saved one if it shares this much of its words. */
  private static final double LEAST_LIKENESS = 0.5;

  private static final double PLACE_WEIGHT = 0.04;
  private static final double SUBJECT_WEIGHT = 0.5;

  /** A step, its frames from that in the anchor's function outwards, and how good a match it is. */
  private record Match(SourceStep step, List<Frame> frames, boolean hasSameText, double score) {}

  private final SourceSteps steps;

  AnchorFinder(SourceSteps steps) {
    this.steps = steps;
  }

  /** One site for each copy that the optimiser has made; none if the step is gone. */
  public List<Site> find(Anchor anchor) {
    // Builds inline different wrappers of system headers, so an outer line may have to serve.
    for (int level = 0; level < anchor.lines().size(); level++) {
      List<Match> matches = matches(anchor, level);
      if (!matches.isEmpty()) {
        return bestOf(matches, anchor, level);
      }
      if (anchor.lines().get(level).frame().isOwnSource()) {
        break;
      }
    }
    return List.of();
  }

  /** Every step of the anchor's own function, whatever has become of its line. */
  public List<Site> around(Anchor anchor) {
    Anchor.Line saved =
        anchor.lines().stream()
            .filter(line -> line.frame().isOwnSource())
            .findFirst()
            .orElse(anchor.lines().getFirst());
    return steps.near(saved).stream()
        .filter(
            step -> step.frames().stream().anyMatch(frame -> isSameFunction(saved.frame(), frame)))
        .map(SourceStep::site)
        .toList();
  }

  private List<Match> matches(Anchor anchor, int level) {
    Anchor.Line saved = anchor.lines().get(level);
    List<Match> matches = new ArrayList<>();
    boolean isLineIntact = false;
    for (SourceStep step : steps.near(saved)) {
      List<Frame> frames =
          isSameLineOfMisnamed(anchor, level, step) ? step.frames() : fromFunction(saved, step);
      if (frames.isEmpty() || !isInlinedAlike(anchor, level, frames)) {
        continue;
      }
      Anchor.Line found = steps.lineOf(frames.getFirst(), saved);
      double likeness = LineLikeness.ofText(saved, found);
      isLineIntact |= likeness == 1;
      if (!isSameKind(anchor, step) || (likeness < 1 && LineLikeness.isNeighbour(saved, found))) {
        continue;
      }
      boolean isSameSubject = step.subject().equals(anchor.subject());
      boolean isSameGlobal =
          isSameSubject && anchor.kind() != Anchor.Kind.CALL && !anchor.subject().isEmpty();
      if (likeness >= LEAST_LIKENESS || isSameGlobal) {
        double score =
            likeness
                + PLACE_WEIGHT * LineLikeness.ofPlace(saved, found)
                + (isSameSubject ? SUBJECT_WEIGHT : 0);
        matches.add(new Match(step, frames, likeness == 1, score));
      }
    }
    // If the line is still there, a step on another is no counterpart, however like it is.
    return isLineIntact ? matches.stream().filter(Match::hasSameText).toList() : matches;
  }

  /**
   * In C++, addr2line gives an inlined static function the name of the one that it was inlined
   * into. Where that has happened in either build, the very same text must serve for the name.
   */
  private boolean isSameLineOfMisnamed(Anchor anchor, int level, SourceStep step) {
    List<Frame> saved = anchor.lines().stream().map(Anchor.Line::frame).toList();
    Anchor.Line line = anchor.lines().getFirst();
    return level == 0
        && (isMisnamed(saved) || isMisnamed(step.frames()))
        && LineLikeness.ofText(line, steps.lineOf(step.frames().getFirst(), line)) == 1;
  }

  private static boolean isMisnamed(List<Frame> frames) {
    return frames.size() > 1 && isSameFunction(frames.getFirst(), frames.getLast());
  }

  /** The frames from the saved function's outwards; none if other own code lies inside it. */
  private static List<Frame> fromFunction(Anchor.Line saved, SourceStep step) {
    List<Frame> frames =
        step.frames().stream()
            .dropWhile(frame -> !frame.isOwnSource() && !isSameFunction(saved.frame(), frame))
            .toList();
    return !frames.isEmpty() && isSameFunction(saved.frame(), frames.getFirst())
        ? frames
        : List.of();
  }

  /** Debug information gives an inlined function its scope in some builds only. */
  private static boolean isSameFunction(Frame a, Frame b) {
    return bareName(a).equals(bareName(b));
  }

  private static String bareName(Frame frame) {
    return frame.shortName().replaceAll("^.*::|\\..*$", "");
  }

  private static boolean isSameKind(Anchor anchor, SourceStep step) {
    if (anchor.kind() == Anchor.Kind.CALL) {
      return step.kind() == Anchor.Kind.CALL && step.subject().equals(anchor.subject());
    }
    // An atomic update is one step, where a plain one was a read and a write.
    boolean isAtomicUpdate =
        step.operation().isLocked()
            || step.operation().callee().matches("__tsan_atomic\\d+_(?!store|load).*");
    boolean isOtherGlobal =
        !step.subject().isEmpty()
            && !anchor.subject().isEmpty()
            && !step.subject().equals(anchor.subject());
    // Not every access shows its global, so the size must tell a pointer from what it points to.
    boolean isOtherMemory =
        !step.subject().equals(anchor.subject()) && step.operation().size() != anchor.size();
    return (step.kind() == anchor.kind() || isAtomicUpdate) && !isOtherGlobal && !isOtherMemory;
  }

  /** As far as both were inlined, it must have been into the same functions. */
  private static boolean isInlinedAlike(Anchor anchor, int level, List<Frame> frames) {
    List<Frame> saved = ownFrames(anchor.lines().stream().skip(level + 1L).map(Anchor.Line::frame));
    List<Frame> found = ownFrames(frames.stream().skip(1));
    return IntStream.range(0, Math.min(saved.size(), found.size()))
        .allMatch(index -> isSameFunction(saved.get(index), found.get(index)));
  }

  private static List<Frame> ownFrames(Stream<Frame> frames) {
    return frames.filter(Frame::isOwnSource).toList();
  }

  private List<Site> bestOf(List<Match> matches, Anchor anchor, int level) {
    List<Match> best = highest(matches, Match::score);
    best = highest(best, match -> match.step().operation().size() == anchor.size() ? 1 : 0);
    // A template has one instance for each type, and a schedule counts the arrivals at one.
    String instance = anchor.lines().get(level).function();
    if (instance.contains("<")) {
      best = highest(best, match -> match.frames().getFirst().function().equals(instance) ? 1 : 0);
    }
    best = highest(best, match -> likenessOfCallers(anchor, level, match));
    Map<List<Object>, List<SourceStep>> copies = new LinkedHashMap<>();
    for (Match match : best) {
      SourceStep step = match.step();
      copies
          .computeIfAbsent(List.of(step.function(), step.frames()), _ -> new ArrayList<>())
          .add(step);
    }
    List<Site> sites = new ArrayList<>();
    for (List<SourceStep> alike : copies.values()) {
      // A multiple means that the line was unrolled or duplicated.
      if (alike.size() % anchor.alike() == 0) {
        for (int index = anchor.rank(); index < alike.size(); index += anchor.alike()) {
          sites.add(alike.get(index).site());
        }
      } else {
        sites.add(alike.get(Math.min(anchor.rank(), alike.size() - 1)).site());
      }
    }
    return sites;
  }

  /** Tells the copies that were inlined at several lines of one function apart. */
  private double likenessOfCallers(Anchor anchor, int level, Match match) {
    List<Anchor.Line> saved = anchor.lines().subList(level + 1, anchor.lines().size());
    double sum = 0;
    for (Anchor.Line line : saved) {
      sum +=
          match.frames().stream()
              .skip(1)
              .filter(frame -> isSameFunction(line.frame(), frame))
              .map(frame -> steps.lineOf(frame, line))
              .mapToDouble(
                  other ->
                      LineLikeness.ofText(line, other)
                          + PLACE_WEIGHT * LineLikeness.ofPlace(line, other))
              .max()
              .orElse(0);
    }
    return sum;
  }

  private static List<Match> highest(List<Match> matches, ToDoubleFunction<Match> score) {
    double top = matches.stream().mapToDouble(score).max().orElse(0);
    return matches.stream().filter(match -> score.applyAsDouble(match) == top).toList();
  }
}
