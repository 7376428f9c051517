package dev.deadheat.model.run;

import dev.deadheat.model.plan.Site;
import dev.deadheat.model.probe.Probe;
import java.util.List;

/**
 * One decision of a systematic run. A set of threads or options has a bit for each.
 *
 * @param taken a thread's number, or an option
 * @param open what else could have been taken, with that
 * @param asleep the threads whose steps other runs have covered from here
 * @param site of the thread's step
 * @param choice for an option, the number of its kind
 * @param steps those that were recorded until the next decision. One of the kind ALLOCATE marks
 *     memory that starts a new life
 */
public record Decision(
    Kind kind,
    int taken,
    int open,
    int asleep,
    Site site,
    int choice,
    List<Touch> footprint,
    List<Step> steps) {
  /** Named as in the probe's {@code decision_kind}. */
  public enum Kind {
    THREAD,
    OPTION,
    FORCED,
    BLOCKED,
    END
  }

  /** Memory or an object, with the probe's {@code footprint_flag}s. */
  public record Touch(long address, int size, int flags) {
    public boolean has(int flag) {
      return (flags & flag) != 0;
    }

    public boolean overlaps(Touch other) {
      return address < other.address + other.size && other.address < address + size;
    }

    public boolean conflictsWith(Touch other) {
      return overlaps(other) && (has(Probe.FOOTPRINT_WRITES) || other.has(Probe.FOOTPRINT_WRITES));
    }
  }

  /** Whether a plan has an entry for it. */
  public boolean isPlanned() {
    return kind == Kind.THREAD || kind == Kind.OPTION || kind == Kind.END;
  }

  public boolean has(int flag) {
    return !footprint.isEmpty() && footprint.getFirst().has(flag);
  }
}
