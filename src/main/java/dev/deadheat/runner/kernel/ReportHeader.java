package dev.deadheat.runner.kernel;

import dev.deadheat.runner.kernel.KernelReport.Kind;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The line with which the kernel begins a report. */
record ReportHeader(Kind kind, String headline, Place place) {
  /** Many reports have two such lines: what was noticed, and then how the kernel stops. */
  enum Place {
    FIRST,
    FIRST_OR_SECOND,
    ALONE
  }

  /** {@code headline} refers to the pattern's groups. */
  private record Rule(Pattern pattern, Kind kind, String headline, Place place) {}

  private static final String CHECKER = "BUG: (KASAN|KFENCE): ";
  private static final String SLAB = "BUG (\\S+) \\([^)]*\\): ";
  private static final String DIE = ": \\p{XDigit}{4} \\[#\\d+].*";

  /** The first rule that matches counts. */
  private static final List<Rule> RULES =
      List.of(
          first(
              "BUG: (?:unable to handle )?kernel NULL pointer dereference.*",
              Kind.OOPS,
              "null pointer dereference"),
          first(
              "BUG: unable to handle (?:page fault|kernel paging request).*",
              Kind.OOPS,
              "bad page fault"),
          first("BUG: (?:\\S+ )?stack guard page was hit.*", Kind.OOPS, "stack overflow"),
          // slub_debug fills freed memory with 0x6b, and list_del leaves 0xdead... in an entry.
          either(
              "(?:Oops: )?general protection fault, .* address 0x(?:6b){6}.*" + DIE,
              Kind.USE_AFTER_FREE,
              "fault on a pointer from freed memory"),
          either(
              "(?:Oops: )?general protection fault, .* address 0xdead0000.*" + DIE,
              Kind.OOPS,
              "fault on a pointer from a removed list entry"),
          either("(?:Oops: )?([a-zA-Z][\\w #-]*)(?:, .*)?" + DIE, Kind.OOPS, "$1"),
          either("kernel BUG at (?:.*/)?([^/]+:\\d+)!", Kind.BUG, "BUG at $1"),
          either("Kernel BUG at .*", Kind.BUG, "BUG"),
          either(
              "WARNING: (?:CPU: \\d+ PID: \\d+ at )?(?:.*/)?([^/ ]+:\\d+) (?:at )?\\S+\\+0x.*",
              Kind.WARNING,
              "warning at $1"),
          either("WARNING: CPU: \\d+ PID: \\d+ at .*", Kind.WARNING, "warning"),
          alone(
              "WARNING: (possible .* detected|bad unlock balance|held lock freed|suspicious RCU"
                  + " usage|inconsistent lock state).*",
              Kind.WARNING,
              "$1"),
          alone("UBSAN: ([\\w-]+) in (?:.*/)?([^/]+:\\d+):\\d+", Kind.WARNING, "$1 at $2"),
          first(
              "refcount_t: (addition on 0|underflow); use-after-free\\.",
              Kind.USE_AFTER_FREE,
              "reference count $1"),
          first("(list_add|list_del) (corruption|double add).*", Kind.CORRUPTION, "$1 $2"),
          alone(CHECKER + "((?:slab-)?use-after-free).*", Kind.USE_AFTER_FREE, "$1: $2"),
          alone(CHECKER + "(double-free|invalid[ -]free).*", Kind.DOUBLE_FREE, "$1: $2"),
          alone(
              CHECKER + "([a-z-]*out-of-bounds|memory corruption).*", Kind.OUT_OF_BOUNDS, "$1: $2"),
          alone(CHECKER + "([a-z-]+).*", Kind.OOPS, "$1: $2"),
          first(SLAB + "Object already free.*", Kind.DOUBLE_FREE, "object of $1 freed twice"),
          first(
              SLAB + "Poison overwritten.*", Kind.USE_AFTER_FREE, "write to a freed object of $1"),
          first(
              SLAB + "(?:\\w+ )?(?:Redzone|[pP]adding) overwritten.*",
              Kind.OUT_OF_BOUNDS,
              "write outside an object of $1"),
          first(SLAB + ".*", Kind.CORRUPTION, "damaged slab in $1"),
          alone(
              "INFO: task .*:\\d+ blocked (?:in I/O wait )?for more than \\d+ seconds\\.",
              Kind.HUNG_TASK,
              "hung task"),
          alone(
              "(?:rcu: )?INFO: rcu_\\w+ (?:self-)?detected (?:expedited )?stall.*",
              Kind.STALL,
              "RCU stall"),
          alone(
              "(?:NMI )?(?:watchdog: )?(?:CPU\\d+: )?(?:BUG: |Watchdog detected )(soft lockup|hard"
                  + " LOCKUP|workqueue lockup).*",
              Kind.STALL,
              "$1"),
          // A race that KCSAN saw is no failure.
          alone(
              "BUG: (?!KCSAN)([A-Za-z][A-Za-z -]*?)(?: (?:in|at|on) .*|[^A-Za-z -].*)?",
              Kind.BUG,
              "$1"),
          alone("Kernel panic - not syncing: (.*?)(?: exitcode=.*)?", Kind.PANIC, "panic: $1"));

  /** The line has no time stamp. */
  static Optional<ReportHeader> of(String line) {
    for (Rule rule : RULES) {
      Matcher match = rule.pattern().matcher(line);
      if (match.matches()) {
        StringBuilder headline = new StringBuilder();
        match.appendReplacement(headline, rule.headline());
        return Optional.of(
            new ReportHeader(rule.kind(), headline.toString().strip(), rule.place()));
      }
    }
    return Optional.empty();
  }

  private static Rule first(String pattern, Kind kind, String headline) {
    return new Rule(Pattern.compile(pattern), kind, headline, Place.FIRST);
  }

  private static Rule either(String pattern, Kind kind, String headline) {
    return new Rule(Pattern.compile(pattern), kind, headline, Place.FIRST_OR_SECOND);
  }

  private static Rule alone(String pattern, Kind kind, String headline) {
    return new Rule(Pattern.compile(pattern), kind, headline, Place.ALONE);
  }
}
