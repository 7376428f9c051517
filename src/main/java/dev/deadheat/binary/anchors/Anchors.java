package dev.deadheat.binary.anchors;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.x86.Operation;
import dev.deadheat.binary.x86.Operations;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Site;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Describes sites in words of the source, so that they can be found in another build. */
public record Anchors(Modules modules, Symbolizer symbolizer) {
  /** The steps of one line lie close together, and naming a whole function's would be slow. */
  private static final int LINE_REACH = 512;

  /** Leaves out the sites that have no source line. */
  public Map<Site, Anchor> of(Collection<Site> sites) {
    Map<Site, Anchor> anchors = new TreeMap<>();
    for (Site site : sites) {
      if (site.isInFile() && symbolizer.frames(site).getFirst().file() != null) {
        Operations code = new Operations(modules.of(site.module()).orElseThrow());
        code.at(site.offset()).ifPresent(operation -> anchors.put(site, of(site, operation, code)));
      }
    }
    return anchors;
  }

  /** Nothing unless the module was built with -g. */
  public Optional<AnchorFinder> finderIn(String module) {
    return modules
        .of(module)
        .map(file -> new SourceSteps(module, file, symbolizer))
        .filter(SourceSteps::hasLines)
        .map(AnchorFinder::new);
  }

  private Anchor of(Site site, Operation operation, Operations code) {
    SourceStep step = SourceStep.of(site.module(), 0, operation, code, symbolizer);
    List<Long> alike =
        code.functionAt(site.offset()).stream()
            .flatMap(function -> code.in(function).stream())
            .filter(other -> Math.abs(other.offset() - site.offset()) < LINE_REACH)
            .filter(other -> other.effect() == operation.effect())
            .filter(other -> step.isLike(SourceStep.of(site.module(), 0, other, code, symbolizer)))
            .map(Operation::offset)
            .toList();
    List<Anchor.Line> lines = symbolizer.lines(site);
    int rank = Math.max(0, alike.indexOf(operation.offset()));
    return new Anchor(
        lines, step.kind(), step.subject(), operation.size(), rank, Math.max(1, alike.size()));
  }
}
