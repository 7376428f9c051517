package dev.deadheat.report;

import dev.deadheat.model.finding.WeakCause;
import dev.deadheat.model.finding.WeakOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The sentences on a finding that needs weak memory. */
final class WeakWords {
  private WeakWords() {}

  /** The fix, a line for each atomic, and the machines on which the fault can show. */
  static List<String> of(WeakCause cause) {
    if (cause.orders().isEmpty()) {
      return List.of("No fix was found. If time ran short, hunt again with more.");
    }
    List<String> lines = new ArrayList<>(cause.orders().stream().map(WeakWords::fix).toList());
    lines.add(machines(cause));
    return lines;
  }

  private static String fix(WeakOrder order) {
    String what = order.onFailure() ? "failure order of the " : "";
    return "Fix: make the %s%s in %s `%s`; it is `%s`."
        .formatted(
            what,
            order.operation().label(),
            order.place().label(),
            order.needed().label(),
            order.declared().label());
  }

  private static String machines(WeakCause cause) {
    if (cause.showsOnX86()) {
      return "It can happen on x86, as on ARM and POWER.";
    }
    Stream<WeakOrder.Strength> needs = cause.orders().stream().map(WeakOrder::needed);
    return needs.anyMatch(WeakOrder.Strength.STRONG::equals)
        ? "It cannot happen on x86; only ARM or POWER can show it."
        : "No x86 processor shows it by itself; only ARM, POWER or a compiler can.";
  }
}
