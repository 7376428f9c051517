package dev.deadheat.replay;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SiteMapping;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The probe's point has one site. Where a step has several copies, a trial run says which. */
final class SiteCopies implements TraceSink {
  private record Visit(ThreadName thread, Site site) {}

  private final SiteMapping siteMapping;
  private final Set<Visit> visits = new HashSet<>();

  SiteCopies(SiteMapping siteMapping) {
    this.siteMapping = siteMapping;
  }

  boolean needsTrialRun(List<Chain> order) {
    return Chain.pointsOf(order).anyMatch(point -> siteMapping.of(point.site()).size() > 1);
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
    List<Site> copies = siteMapping.of(point.site());
    ThreadName thread = point.thread();
    Site site =
        copies.stream()
            .filter(copy -> thread != null && visits.contains(new Visit(thread, copy)))
            .findFirst()
            .orElse(copies.getFirst());
    List<Site> callers =
        point.callers().stream()
            .map(siteMapping::of)
            .takeWhile(sites -> sites.size() == 1)
            .map(List::getFirst)
            .toList();
    return new Point(site, callers, thread, point.nth(), point.flags(), point.choice());
  }
}
