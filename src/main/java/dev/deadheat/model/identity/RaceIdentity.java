package dev.deadheat.model.identity;

import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Variable;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BiPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A race, by its memory and its code.
 *
 * @param field the part of the variable or block, without indices
 * @param bytes the part's offset and a block's size, where the report gives them in its stead
 * @param allocation of a heap block
 * @param accesses the two sides
 */
public record RaceIdentity(
    @Nullable String global,
    @Nullable String type,
    @Nullable String field,
    @Nullable String bytes,
    @Nullable Place allocation,
    List<Place> accesses) {
  private static final Pattern BYTES =
      Pattern.compile("^byte (\\d+) of (?:a heap block of (\\d+))?");
  private static final Pattern INDEX = Pattern.compile("\\[[^]]*]");

  public static RaceIdentity of(Race race, Code code) {
    Places places = new Places(code);
    List<Place> accesses = race.sides().stream().map(side -> places.of(side.activity())).toList();
    if (race.doubt() == Race.Doubt.RUNTIME_STATE) {
      return new RaceIdentity(Race.Doubt.RUNTIME_STATE.label(), null, null, "0", null, accesses);
    }
    Variable memory = race.variable();
    String path = memory.path();
    return new RaceIdentity(
        memory.global(),
        memory.type(),
        path == null ? null : INDEX.matcher(path).replaceAll(""),
        bytesOf(memory),
        allocationOf(memory, places),
        accesses);
  }

  private static @Nullable String bytesOf(Variable memory) {
    Matcher part = BYTES.matcher(memory.description());
    if (part.find()) {
      return part.group(1) + (part.group(2) == null ? "" : "/" + part.group(2));
    }
    String global = memory.global();
    return global != null && (memory.path() == null || global.equals(memory.path())) ? "0" : null;
  }

  static @Nullable Place allocationOf(Variable memory, Places places) {
    return memory.history().stream()
        .filter(event -> event.action().startsWith("allocated"))
        .findFirst()
        .map(places::of)
        .orElse(null);
  }

  /** The races that have one name in one build are one finding. */
  public String name() {
    return global != null ? global : nameByCode();
  }

  /** The address of a global changes with every build. */
  String lastingName() {
    return global != null && !Places.isAddress(global) ? global : nameByCode();
  }

  private String nameByCode() {
    return accesses.stream().map(access -> access.wholeFunction().name()).sorted().toList()
        + (allocation == null ? "" : allocation.name());
  }

  /** Equal for those races of one report that are on the same part of the same memory. */
  List<?> part() {
    boolean isNamed = global != null || allocation != null;
    return isNamed ? Arrays.asList(global, allocation, field, bytes) : accesses;
  }

  boolean matches(RaceIdentity other) {
    if (global == null || other.global == null) {
      return global == null && other.global == null && matchesByCode(other);
    }
    if (Places.isAddress(global) && Places.isAddress(other.global)) {
      return sharesLine(other) || (global.equals(other.global) && sharesFunction(other));
    }
    return global.equals(other.global)
        && (sharesPart(other) || sharesLine(other) || (lacksCode(other) && sharesFunction(other)));
  }

  /** Which block two lines of code race on may be chance, and so may which two lines race. */
  private boolean matchesByCode(RaceIdentity other) {
    boolean hasTypes = type != null && other.type != null;
    boolean isSameType = hasTypes && Objects.equals(type, other.type);
    boolean isSameOrigin =
        (allocation == null || other.allocation == null)
            ? Objects.equals(allocation, other.allocation)
            : allocation.matches(other.allocation);
    if (sharesLine(other)) {
      return isSameOrigin || isSameType || (!hasTypes && sharesPart(other));
    }
    boolean knowsOrigins =
        allocation != null
            && other.allocation != null
            && allocation.hasCode()
            && other.allocation.hasCode();
    return isSameOrigin
        && (lacksCode(other) || (knowsOrigins && sharesPart(other)))
        && hasSameFunctions(other);
  }

  private boolean sharesPart(RaceIdentity other) {
    return (field != null && other.field != null)
        ? field.equals(other.field)
        : bytes != null && bytes.equals(other.bytes);
  }

  private boolean lacksCode(RaceIdentity other) {
    return !accesses.stream().allMatch(Place::hasCode)
        || !other.accesses.stream().allMatch(Place::hasCode);
  }

  private boolean sharesLine(RaceIdentity other) {
    return sharesAccess(other, (a, b) -> a.hasCode() && b.hasCode() && a.matches(b));
  }

  boolean sharesFunction(RaceIdentity other) {
    return sharesAccess(other, (a, b) -> a.sharesFunction(b) || a.matches(b));
  }

  private boolean sharesAccess(RaceIdentity other, BiPredicate<Place, Place> isAlike) {
    return accesses.stream()
        .anyMatch(own -> other.accesses.stream().anyMatch(theirs -> isAlike.test(own, theirs)));
  }

  private boolean hasSameFunctions(RaceIdentity other) {
    return List.of(other.accesses, other.accesses.reversed()).stream()
        .anyMatch(
            sides ->
                accesses.getFirst().sharesFunction(sides.getFirst())
                    && accesses.getLast().sharesFunction(sides.getLast()));
  }
}
