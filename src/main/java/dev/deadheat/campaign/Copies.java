package dev.deadheat.campaign;

import dev.deadheat.model.Chain;
import dev.deadheat.model.Counterparts;
import dev.deadheat.model.Point;
import dev.deadheat.model.Site;
import dev.deadheat.model.Step;
import dev.deadheat.model.ThreadName;
import dev.deadheat.model.TraceSink;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The probe's point has one site. Where a step has several copies, a trial run says which. */
final class Copies implements TraceSink {
  private record Visit(ThreadName thread, Site site) {}

  private final Counterparts counterparts;
  private final Set<Visit> visits = new HashSet<>();

  Copies(Counterparts counterparts) {
    this.counterparts = counterparts;
  }

  boolean needsTrialRun(List<Chain> order) {
    return order.stream()
        .flatMap(chain -> chain.points().stream())
        .anyMatch(point -> counterparts.of(point.site()).size() > 1);
  }

  @Override
  public void step(Step step) {
    visits.add(new Visit(step.thread().name(), step.site()));
  }

  Chain moved(Chain chain) {
    return new Chain(chain.points().stream().map(this::moved).toList());
  }

  /** Callers are kept as far as each has one counterpart. */
  private Point moved(Point point) {
    List<Site> copies = counterparts.of(point.site());
    ThreadName thread = point.thread();
    Site site =
        copies.stream()
            .filter(copy -> thread != null && visits.contains(new Visit(thread, copy)))
            .findFirst()
            .orElse(copies.getFirst());
    List<Site> callers =
        point.callers().stream()
            .map(counterparts::of)
            .takeWhile(sites -> sites.size() == 1)
            .map(List::getFirst)
            .toList();
    return new Point(site, callers, thread, point.nth(), point.flags());
  }
}
