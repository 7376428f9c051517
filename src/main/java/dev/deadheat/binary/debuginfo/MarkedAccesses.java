package dev.deadheat.binary.debuginfo;

import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Tells which accesses of kernel code are meant to race. READ_ONCE compiles to a plain load, so the
 * debug information must show it: by an inlined accessor's name, or by the text of the line.
 */
public record MarkedAccesses(Symbolizer symbolizer) {
  public enum Mark {
    /** By READ_ONCE, an atomic's accessor, or the like. */
    ONCE,
    /** By data_race, which accepts whatever the other side does. */
    DATA_RACE,
    PLAIN,
    /** There is no debug information, or no source. */
    UNKNOWN
  }

  private static final Pattern ACCESSOR =
      Pattern.compile(
          "((arch|raw)_)?atomic(64|_long)?_\\w+|\\w*test_bit(_acquire)?|__(read|write)_once_size"
              + "|h?list_empty(_careful)?|refcount_(read|set)");

  private static final Pattern MACRO =
      Pattern.compile(
          "\\b((READ|WRITE|ACCESS)_ONCE|smp_(load_acquire|store_release|store_mb|cond_load_\\w+)"
              + "|s?rcu_(dereference\\w*|assign_pointer|access_pointer|replace_pointer)"
              + "|RCU_INIT_POINTER|\\w+_for_each_entry\\w*_rcu|(try_)?(cmp)?xchg\\w*)\\s*\\(");

  private static final Pattern DATA_RACE = Pattern.compile("\\bdata_race\\s*\\(");

  /** A line is judged as a whole, though it may have other accesses too. */
  public Mark at(Site site) {
    List<Anchor.Line> lines = symbolizer.lines(site);
    if (lines.stream().anyMatch(each -> DATA_RACE.matcher(each.text()).find())) {
      return Mark.DATA_RACE;
    }
    String line = lines.getFirst().text();
    if (MACRO.matcher(line).find()
        || lines.stream().anyMatch(each -> ACCESSOR.matcher(each.function()).matches())) {
      return Mark.ONCE;
    }
    return line.isEmpty() ? Mark.UNKNOWN : Mark.PLAIN;
  }

  /**
   * Whether the code expects the two to race; empty if that cannot be told. As for KCSAN, a marked
   * read may meet a plain write. Nothing is meant to meet a free.
   */
  public Optional<Boolean> areIntended(Step first, Step second) {
    if (first.kind() == StepKind.FREE || second.kind() == StepKind.FREE) {
      return Optional.of(false);
    }
    List<Step> reads = Stream.of(first, second).filter(step -> step.kind().isRead()).toList();
    List<Mark> needed =
        (reads.isEmpty() ? List.of(first, second) : reads).stream().map(this::of).toList();
    if (of(first) == Mark.DATA_RACE || of(second) == Mark.DATA_RACE) {
      return Optional.of(true);
    }
    if (needed.contains(Mark.PLAIN)) {
      return Optional.of(false);
    }
    return needed.contains(Mark.UNKNOWN) ? Optional.empty() : Optional.of(true);
  }

  private Mark of(Step step) {
    return step.kind().isAtomic() ? Mark.ONCE : at(step.site());
  }
}
