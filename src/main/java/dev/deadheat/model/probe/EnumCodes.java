package dev.deadheat.model.probe;

import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The numbers that C has for the constants of an enum. They are matched by name, not by order. */
public final class EnumCodes<E extends Enum<E>> {
  private final Map<E, Integer> codes;
  private final Long2ObjectMap<E> constants = new Long2ObjectOpenHashMap<>();

  /** {@code enumerators} throws if C has no {@code prefix + name} for some constant. */
  public EnumCodes(Class<E> type, String prefix, ToIntFunction<String> enumerators) {
    codes = new EnumMap<>(type);
    for (E constant : type.getEnumConstants()) {
      int code = enumerators.applyAsInt(prefix + constant.name());
      codes.put(constant, code);
      constants.put(code, constant);
    }
  }

  public int encode(E constant) {
    return Objects.requireNonNull(codes.get(constant));
  }

  public int encodeFlags(Set<E> flags) {
    return flags.stream().mapToInt(this::encode).sum();
  }

  public @Nullable E decode(long code) {
    return constants.get(code);
  }
}
