package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what a failing run did to memory that no passing run did.
 *
 * <p>An order of locks decides a failure without showing it: the harm is done later, and perhaps
 * within one thread. As in Falcon (Park et al., 2010), each access is seen together with the writes
 * before and after it, and the patterns that only the failing run has are the suspects.
 */
final class FailingOnlySteps {
  private record Pattern(@Nullable Site before, Site access, @Nullable Site after) {}

  /** An access between two writes of its variable. */
  private record Window(@Nullable Step before, Step access, @Nullable Step after, int time) {
    Pattern pattern() {
      return new Pattern(
          before == null ? null : before.site(),
          access.site(),
          after == null ? null : after.site());
    }

    List<Step> steps() {
      return Stream.of(before, access, after).flatMap(Stream::ofNullable).toList();
    }
  }

  private final Set<Pattern> harmless = new HashSet<>();
  private final Set<Site> usualSites = new HashSet<>();
  private final Set<Site> sharedSites = new HashSet<>();

  void addPassing(List<Step> trace) {
    for (Window window : windowsOf(trace)) {
      harmless.add(window.pattern());
      usualSites.add(window.access().site());
    }
  }

  /** The likeliest suspect first. Each is up to three steps on a variable of its own. */
  List<List<Step>> suspectsIn(List<Step> failing) {
    Set<Long> variables = new HashSet<>();
    return windowsOf(failing).stream()
        .filter(window -> sharedSites.contains(window.access().site()))
        .filter(window -> !harmless.contains(window.pattern()))
        // Where no write follows, it may only be that the failure came first.
        .filter(window -> window.after() != null)
        // Code that no passing run reaches is a result of the cause, or a rare path.
        .filter(window -> window.steps().stream().map(Step::site).allMatch(usualSites::contains))
        .sorted(Comparator.comparingInt(Window::time).reversed())
        .filter(window -> variables.add(window.access().address()))
        .map(Window::steps)
        .toList();
  }

  private List<Window> windowsOf(List<Step> trace) {
    Map<Long, List<Integer>> times = new HashMap<>();
    for (int time = 0; time < trace.size(); time++) {
      Step step = trace.get(time);
      if (step.canBeHeld() && (step.kind().isRead() || step.kind().isStore())) {
        times.computeIfAbsent(step.address(), _ -> new ArrayList<>()).add(time);
      }
    }
    List<Window> windows = new ArrayList<>();
    for (List<Integer> ofVariable : times.values()) {
      noteSharing(ofVariable.stream().map(trace::get).toList());
      addWindows(trace, ofVariable, windows);
    }
    return windows;
  }

  private void noteSharing(List<Step> accesses) {
    boolean isShared = accesses.stream().map(step -> step.thread().number()).distinct().count() > 1;
    Stream<Step> shared = accesses.stream().filter(step -> isShared || step.kind().isAtomic());
    shared.forEach(step -> sharedSites.add(step.site()));
  }

  private static void addWindows(List<Step> trace, List<Integer> times, List<Window> windows) {
    Step before = null;
    int next = 0;
    for (int i = 0; i < times.size(); i++) {
      Step step = trace.get(times.get(i));
      while (next < times.size() && (next <= i || !trace.get(times.get(next)).kind().isStore())) {
        next++;
      }
      // An atomic write may be an exchange or an addition, and so read too.
      if (step.kind() != StepKind.WRITE) {
        Step after = next < times.size() ? trace.get(times.get(next)) : null;
        windows.add(new Window(before, step, after, times.get(i)));
      }
      before = step.kind().isStore() ? step : before;
    }
  }
}
