package dev.deadheat.model.finding;

import dev.deadheat.model.Labelled;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A proved data race.
 *
 * @param mayBeAtomics whether it may be two atomics, in machine code that cannot show them
 * @param isMarked whether a kernel's source expects it, by READ_ONCE or the like; it then also
 *     counts as atomics
 * @param doubt null if the race is sure. So is every race of a report from before there were doubts
 */
public record Race(
    Side first,
    Side second,
    Variable variable,
    boolean mayBeAtomics,
    boolean isMarked,
    @Nullable Doubt doubt) {
  /** Why a race may be no fault of the program. */
  public enum Doubt implements Labelled {
    ATOMICS,
    /** It lies in the own state of the C++, OpenMP or Rust runtime. */
    RUNTIME_STATE
  }

  /** {@code code} lists the instructions around it, where the module was patched. */
  public record Side(
      Site site, boolean isWrite, int locksHeld, Activity activity, List<String> code) {}

  public Race doubted(Doubt why) {
    return new Race(first, second, variable, mayBeAtomics, isMarked, why);
  }

  public SitePair sites() {
    return SitePair.of(first.site(), second.site());
  }

  public List<Side> sides() {
    return List.of(first, second);
  }

  public List<Activity> activities() {
    return List.of(first.activity(), second.activity());
  }
}
