package dev.deadheat.model.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A site and the calls that led to it. A target makes each context once, so contexts compare by
 * identity.
 */
public final class Context {
  /** Where a thread is when nothing is known. */
  public static final Context NONE = new Context(Site.UNKNOWN, null, 0, 0);

  private final Site site;
  private final @Nullable Context caller;
  private final int id;
  private final int siteId;
  private final List<PythonLine> python;

  /** A frame of Python. */
  public record PythonLine(String function, String file, int number) {}

  /** The ids are small numbers for use as keys; contexts of one site share its id. */
  public Context(Site site, @Nullable Context caller, int id, int siteId) {
    this.site = site;
    this.caller = caller;
    this.id = id;
    this.siteId = siteId;
    python = caller == null ? List.of() : caller.python;
  }

  /** It has no site, and lies outside all native frames. */
  public Context(PythonLine line, Context caller, int id) {
    site = Site.UNKNOWN;
    this.caller = null;
    this.id = id;
    siteId = 0;
    python = Stream.concat(Stream.of(line), caller.python.stream()).toList();
  }

  /** The frames of Python around its sites, from the inside out. */
  public List<PythonLine> python() {
    return python;
  }

  public Site site() {
    return site;
  }

  public Context caller() {
    return caller == null ? NONE : caller;
  }

  public int id() {
    return id;
  }

  public int siteId() {
    return siteId;
  }

  /** This site, then its callers from the inside out. */
  public List<Site> sites() {
    List<Site> sites = new ArrayList<>();
    for (Context at = this;
        at.id != 0 && (at.caller != null || at.python.isEmpty());
        at = at.caller()) {
      sites.add(at.site);
    }
    return sites;
  }
}
