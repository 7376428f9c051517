package dev.deadheat.diagnosis.orders;

import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * How near an atomic lies to a step. In one run any atomic may happen to order two threads, such as
 * a counter of the caller's, but the one that is meant to lies in the same code as the data.
 */
final class Nearness {
  private final Function<Site, List<Frame>> frames;
  private final Map<Context, List<Frame>> paths = new HashMap<>();

  Nearness(Function<Site, List<Frame>> frames) {
    this.frames = frames;
  }

  /** The calls that both are in, plus the step's calls down to its last in the atomic's file. */
  int of(Context atomic, Context step) {
    List<Frame> own = pathOf(atomic);
    List<Frame> other = pathOf(step);
    int shared = 0;
    while (shared < Math.min(own.size(), other.size())
        && own.get(shared).function().equals(other.get(shared).function())) {
      shared++;
    }
    int inFile = own.isEmpty() ? 0 : other.size();
    while (inFile > 0 && !Objects.equals(other.get(inFile - 1).file(), own.getLast().file())) {
      inFile--;
    }
    return shared + inFile;
  }

  /** From the outside in. */
  private List<Frame> pathOf(Context context) {
    return paths.computeIfAbsent(
        context,
        _ ->
            context.sites().stream()
                .flatMap(site -> frames.apply(site).stream())
                .filter(frame -> !frame.isAtomicWrapper())
                .toList()
                .reversed());
  }
}
