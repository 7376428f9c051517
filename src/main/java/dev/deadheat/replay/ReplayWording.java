package dev.deadheat.replay;

import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SiteMapping;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.OrderResult;
import dev.deadheat.model.run.ThreadStack;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Says where points and threads are, and why an order was not kept. */
record ReplayWording(Replay replay, SiteMapping siteMapping, Symbolizer symbolizer) {
  private static final int MOST_FRAMES = 12;
  private static final int MOST_THREADS = 16;

  /** A site of the schedule, at its line in the build at hand if it has one. */
  String site(Site site) {
    if (site.equals(Site.EXIT)) {
      return "the program's exit";
    }
    Anchor anchor = replay.scheduleAnchors().anchors().get(site);
    List<Site> here = siteMapping.of(site);
    if (anchor == null) {
      return place(here.isEmpty() ? List.of(site) : here);
    }
    String subject = symbolizer.demangle(anchor.subject());
    return "the %s%s in %s"
        .formatted(
            anchor.kind().label(),
            subject.isEmpty() ? "" : " of `" + subject + "`",
            here.isEmpty()
                ? Frame.placeIn(anchor.lines().stream().map(Anchor.Line::frame).toList()).label()
                : place(here.subList(0, 1)));
  }

  String point(Point point) {
    int step = replay.scheduleAnchors().steps().getOrDefault(point, 0);
    String text = site(point.site()) + (point.nth() > 1 ? ", arrival " + point.nth() : "");
    return step == 0 ? text : "step " + step + " (" + text + ")";
  }

  static String thread(@Nullable ThreadName name) {
    return name == null ? "a thread" : "thread " + name.path();
  }

  /** The innermost frame of a stack that the program's authors wrote. */
  String place(List<Site> stack) {
    List<Site> own = stack.stream().filter(ReplayWording::isProgramCode).toList();
    return Frame.placeIn(frames(own.isEmpty() ? stack : own)).label();
  }

  private List<Frame> frames(List<Site> stack) {
    return stack.stream()
        .filter(Site::isInFile)
        .flatMap(site -> symbolizer.frames(site).stream())
        .toList();
  }

  /** {@code obstacle} names what the awaited thread was blocked in, where its stack does not. */
  String breach(OrderResult.Breach breach, String obstacle) {
    String awaited = thread(breach.awaited().thread());
    ThreadStack stack = breach.obstacle();
    String where = stack == null ? "" : " in " + place(stack.sites());
    String reason =
        switch (breach.cause()) {
          case BLOCKED -> awaited + " was blocked" + where + obstacle;
          case HELD -> "the order itself held " + awaited + where;
          case BUSY -> awaited + " stayed" + where + " for longer than a hold lasts";
          case ABSENT -> awaited + " did not come there";
        };
    return "%s stood before %s and waited for %s, but %s."
        .formatted(
            thread(breach.held().thread()), point(breach.held()), point(breach.awaited()), reason);
  }

  List<String> stacks(List<ThreadStack> threads) {
    List<String> lines = new ArrayList<>();
    for (ThreadStack thread : threads.subList(0, Math.min(threads.size(), MOST_THREADS))) {
      lines.add("  thread " + thread.number() + " (" + thread.name().path() + ")");
      shown(thread.sites()).stream()
          .limit(MOST_FRAMES)
          .forEach(
              frame ->
                  lines.add(
                      ("    " + frame.shortName() + "  " + frame.position()).stripTrailing()));
    }
    if (threads.size() > MOST_THREADS) {
      lines.add("  and " + (threads.size() - MOST_THREADS) + " more threads");
    }
    return lines;
  }

  /** Of the C library's frames, only the function that the program called. */
  private List<Frame> shown(List<Site> stack) {
    List<Frame> frames = new ArrayList<>();
    for (int index = 0; index < stack.size(); index++) {
      Site site = stack.get(index);
      if (isProgramCode(site)) {
        frames.addAll(symbolizer.frames(site));
        if (symbolizer.frames(site).getLast().function().equals("main")) {
          break;
        }
      } else if (frames.isEmpty()
          && index + 1 < stack.size()
          && isProgramCode(stack.get(index + 1))) {
        frames.add(new Frame(symbolizer.frames(site).getLast().function(), null, 0));
      }
    }
    return frames.isEmpty() ? frames(stack) : frames;
  }

  private static boolean isProgramCode(Site site) {
    return site.isInFile() && !LoadedModule.isInterposed(site.module());
  }

  /** One line for each of these sites that this build lacks. */
  List<String> missing(Set<Site> sites) {
    return sites.stream()
        .filter(site -> siteMapping.of(site).isEmpty())
        .map(site -> "  no counterpart for " + site(site))
        .toList();
  }

  /** The first point of the order that no thread came to, if there is one. */
  Optional<String> unreached(Set<Point> reached) {
    return Chain.pointsOf(replay.order())
        .filter(point -> !reached.contains(point))
        .findFirst()
        .map(point -> thread(point.thread()) + " did not come to " + point(point) + ".");
  }

  String neverReached() {
    return "no thread came to any point, such as %s, so nothing was tested. Check the arguments, files and environment."
        .formatted(point(replay.order().getFirst().first()));
  }
}
