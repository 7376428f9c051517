package dev.deadheat.store;

import static dev.deadheat.store.Json.map;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.store.JsonBinding.Hex;
import dev.deadheat.store.JsonBinding.Omissible;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A point, in schedules and in campaign state.
 *
 * @param step its place in a schedule's story
 */
record PointJson(
    String module,
    @Hex long offset,
    @Omissible @Nullable Integer step,
    @Nullable String thread,
    int nth,
    List<Site> callers,
    List<String> flags) {
  private static final Pattern THREAD_NAME =
      Pattern.compile("kernel|interrupt|main(\\.\\d{1,9})*+");

  record ChainJson(List<PointJson> points) {
    static ChainJson of(Chain chain, Map<Point, Integer> steps) {
      return new ChainJson(map(chain.points(), point -> PointJson.of(point, steps)));
    }

    Chain toModel() {
      return new Chain(map(points, PointJson::toModel));
    }
  }

  static PointJson of(Point point, Map<Point, Integer> steps) {
    return new PointJson(
        point.site().module(),
        point.site().offset(),
        steps.get(point),
        point.thread() == null ? null : point.thread().path(),
        point.nth(),
        point.callers(),
        point.labels());
  }

  Point toModel() {
    ThreadName name = thread == null ? null : parseThread(thread);
    Point point = new Point(new Site(module, offset), callers, name, Math.max(nth, 0), Set.of());
    for (String label : flags) {
      point = point.labelled(label);
    }
    return point;
  }

  /** A plan can hold only such names. */
  static ThreadName parseThread(String text) {
    Json.check(THREAD_NAME.matcher(text).matches(), "\"" + text + "\" is no thread's name");
    return new ThreadName(text);
  }
}
