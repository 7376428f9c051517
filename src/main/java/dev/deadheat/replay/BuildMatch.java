package dev.deadheat.replay;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.anchors.AnchorFinder;
import dev.deadheat.binary.anchors.Anchors;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Fingerprints;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SiteMapping;
import dev.deadheat.model.run.LoadedModule;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;

/** Relates a schedule's modules and sites to those of the build at hand. */
public final class BuildMatch {
  private final Schedule schedule;
  private final Modules modules;
  private final Symbolizer symbolizer;
  private final String program;
  private final Map<String, String> paths = new HashMap<>();
  private final Set<String> changed = new LinkedHashSet<>();
  private final Map<String, Optional<AnchorFinder>> finders = new HashMap<>();

  /**
   * Compares the files.
   *
   * @param program the real path of the program at hand
   * @param libraries gives those that it loads at its start
   */
  public BuildMatch(
      Schedule schedule,
      String program,
      Supplier<List<String>> libraries,
      Modules modules,
      Symbolizer symbolizer) {
    this.schedule = schedule;
    this.program = program;
    this.modules = modules;
    this.symbolizer = symbolizer;
    List<String> saved = List.copyOf(schedule.fingerprints().keySet());
    List<String> loaded =
        saved.size() == 1 || program.equals(saved.getFirst()) ? List.of() : libraries.get();
    for (String old : saved) {
      String path = old.equals(saved.getFirst()) ? program : twinAmong(loaded, old);
      paths.put(old, path);
      // A library that is opened from a new place is checked once it has been loaded.
      if (!Fingerprints.of(Path.of(path))
          .map(print -> print.equals(schedule.fingerprints().get(old)))
          .orElse(true)) {
        changed.add(old);
      }
    }
  }

  /** The library of the same name, in whatever folder and version; else the same file. */
  public static String twinAmong(List<String> libraries, String path) {
    return libraries.stream()
        .filter(library -> stem(library).equals(stem(path)))
        .findFirst()
        .orElse(path);
  }

  private static String stem(String path) {
    return LoadedModule.fileName(path).replaceFirst("\\.so\\b.*", "");
  }

  public String program() {
    return program;
  }

  public boolean isSameBuild() {
    return changed.isEmpty();
  }

  /**
   * Where the schedule's sites are now.
   *
   * @throws BadInputException if a point's module has changed, and either build lacks source lines
   */
  public SiteMapping siteMapping() {
    Replay replay = schedule.replay();
    Set<Site> needed = replay.neededSites();
    Map<Site, List<Site>> found = new HashMap<>();
    for (Site site : replay.sites()) {
      if (!hasNewCode(site.module())) {
        found.put(site, List.of(new Site(pathOf(site), site.offset())));
        continue;
      }
      Anchor anchor = replay.scheduleAnchors().anchors().get(site);
      Optional<AnchorFinder> finder = anchor == null ? Optional.empty() : finderFor(site);
      if (anchor != null && finder.isPresent()) {
        found.put(site, finder.get().find(anchor));
      } else if (needed.contains(site)) {
        throw unmappable(site, anchor != null);
      }
    }
    return new SiteMapping(found);
  }

  /** The steps of the functions that the schedule's sites were in. */
  public Set<Site> nearbySites() {
    Set<Site> sites = new TreeSet<>();
    for (Site site : schedule.replay().neededSites()) {
      Anchor anchor = schedule.replay().scheduleAnchors().anchors().get(site);
      if (anchor != null) {
        finderFor(site).ifPresent(finder -> sites.addAll(finder.around(anchor)));
      } else if (!hasNewCode(site.module())) {
        sites.add(new Site(pathOf(site), site.offset()));
      }
    }
    return sites;
  }

  private String pathOf(Site site) {
    return paths.getOrDefault(site.module(), site.module());
  }

  /** A stripped file and its twin with symbols differ, but their code does not. */
  private boolean hasNewCode(String old) {
    if (!changed.contains(old)) {
      return false;
    }
    boolean isIntact =
        Fingerprints.of(Path.of(old)).equals(Optional.ofNullable(schedule.fingerprints().get(old)));
    return !isIntact || !codeOf(old).equals(codeOf(paths.getOrDefault(old, old)));
  }

  private List<ByteBuffer> codeOf(String path) {
    return modules.of(path).stream()
        .flatMap(
            file ->
                file.codeSegments().stream()
                    .map(code -> ByteBuffer.wrap(file.bytesAt(code.address(), code.fileSize()))))
        .toList();
  }

  private Optional<AnchorFinder> finderFor(Site site) {
    return finders.computeIfAbsent(pathOf(site), new Anchors(modules, symbolizer)::finderIn);
  }

  private BadInputException unmappable(Site site, boolean hasAnchor) {
    String start =
        "this schedule is of another program or build: it was saved for %s, and %s differs. "
            .formatted(site.module(), pathOf(site));
    return new BadInputException(
        start
            + (hasAnchor
                ? "That has no source lines by which to find the points again, so nothing was"
                    + " tested. Build it with -g."
                : "The schedule has no source lines by which to find its points again, so nothing"
                    + " was tested. Use that build, or hunt again with -g."));
  }
}
