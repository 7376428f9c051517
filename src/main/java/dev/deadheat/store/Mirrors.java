package dev.deadheat.store;

import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Actor;
import dev.deadheat.model.finding.CheckerReport;
import dev.deadheat.model.finding.CompletedOrders;
import dev.deadheat.model.finding.Exploration;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.finding.TestPlace;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.finding.Variable;
import dev.deadheat.model.identity.Identity;
import dev.deadheat.model.identity.Place;
import dev.deadheat.model.identity.RaceIdentity;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.launch.PassRule;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.store.JsonBinding.Defaulted;
import dev.deadheat.store.JsonBinding.Hex;
import dev.deadheat.store.JsonBinding.Omissible;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.RecordComponent;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The file records that have the same components as a record of the model, in the same order. They
 * only give the fields their names and their checks, so they need no conversion of their own. A
 * change to such a record of the model needs one here too, and {@code MirrorsTest} says so.
 */
final class Mirrors {
  @Retention(RetentionPolicy.RUNTIME)
  @interface Of {
    Class<? extends Record> value();
  }

  // In schedules and campaign state.

  @Of(Site.class)
  record SiteJson(String module, @Hex long offset) {}

  @Of(VirtualEnvironment.class)
  record WorldJson(
      @Hex long realtimeOrigin,
      @Hex long monotonicOrigin,
      @Hex long entropy,
      int processors,
      @Defaulted int revision) {
    WorldJson {
      processors = Math.clamp(processors, 1, 1024);
    }
  }

  @Of(Guest.class)
  @JsonPropertyOrder({"kernel", "disk"})
  record GuestJson(Path kernel, List<String> trace, @Nullable String disk) {}

  @Of(PassRule.class)
  record PassRuleJson(
      @Defaulted boolean willFail,
      @Nullable Integer skipStatus,
      List<String> passPatterns,
      List<String> failPatterns,
      List<String> skipPatterns) {}

  @Of(Anchor.Line.class)
  record LineJson(
      String function, String file, int line, String text, String before, String after) {
    LineJson {
      line = Json.count(line, 0);
    }
  }

  @Of(CallControl.Pair.class)
  record CallPairJson(@Hex long first, @Hex long second) {}

  // In report.json.

  @Of(LoadedModule.class)
  record ModuleJson(String path, boolean patched, double seenShare) {}

  @Of(Untested.class)
  record UntestedJson(Untested.Cause cause, String message, String output) {}

  @Of(HuntedTest.class)
  @JsonPropertyOrder({"name", "state", "runs", "milliseconds", "remark"})
  record TestJson(
      String name,
      HuntedTest.State state,
      long runs,
      Duration milliseconds,
      List<String> findings,
      String remark) {}

  @Of(Exploration.Moment.class)
  record MomentJson(
      Duration milliseconds, long runs, int callPairs, int branches, int racesProved) {}

  @Of(Frame.class)
  record FrameJson(
      String function,
      @Nullable String file,
      int line,
      @Defaulted boolean prebuilt,
      @Nullable String module) {}

  @Of(Actor.class)
  record ThreadJson(int number, ThreadName name, String routine, List<Frame> createdAt) {}

  @Of(Activity.class)
  record ActivityJson(
      Actor thread, String action, List<Frame> stack, @Omissible List<String> code) {}

  @Of(Variable.class)
  record MemoryJson(
      String description,
      @Nullable String global,
      @Omissible @Nullable String path,
      @Omissible @Nullable String type,
      List<Activity> history) {}

  @Of(Finding.Excerpt.class)
  record ExcerptJson(String title, String text) {}

  @Of(TestPlace.Expectation.class)
  record ExpectationJson(String file, int line, String text) {}

  @Of(Identity.class)
  record IdentityJson(
      String complaint,
      List<Place> places,
      @Omissible @Nullable Place allocation,
      List<Place> story,
      List<Place> lockings,
      List<RaceIdentity> racing) {}

  @Of(Place.class)
  record PlaceJson(
      String in,
      List<String> at,
      @Omissible @Nullable String address,
      @Omissible boolean mayBeMisnamed) {}

  @Of(RaceIdentity.class)
  record RacingJson(
      @Nullable String variable,
      @Nullable String type,
      @Nullable String field,
      @Nullable String bytes,
      @Omissible @Nullable Place allocation,
      List<Place> sides) {
    RacingJson {
      Json.check(sides.size() == 2, "a race does not have two \"sides\"");
    }
  }

  @Of(CompletedOrders.class)
  record OrdersRunJson(long count, @Omissible @Nullable Integer preemptions, String scope) {}

  // In checker.json.

  @Of(CheckerReport.Warning.class)
  @JsonPropertyOrder({"tool", "kind", "provedBy"})
  record WarningJson(
      String tool, String kind, List<List<Frame>> stacks, @Nullable String provedBy) {}

  /** By the model's record. */
  static final Map<Class<?>, Class<?>> ALL =
      Stream.of(Mirrors.class.getDeclaredClasses())
          .filter(Class::isRecord)
          .collect(Collectors.toMap(type -> type.getAnnotation(Of.class).value(), type -> type));

  private Mirrors() {}

  /** From a record of the model to its mirror, or back. */
  static <T> T copy(Object from, Class<T> to) {
    RecordComponent[] components = from.getClass().getRecordComponents();
    Class<?>[] types = new Class<?>[components.length];
    Object[] values = new Object[components.length];
    try {
      for (int i = 0; i < components.length; i++) {
        types[i] = components[i].getType();
        values[i] = components[i].getAccessor().invoke(from);
      }
      return to.getDeclaredConstructor(types).newInstance(values);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(to + " does not mirror " + from.getClass(), e);
    }
  }
}
