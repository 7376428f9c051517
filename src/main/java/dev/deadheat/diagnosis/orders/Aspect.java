package dev.deadheat.diagnosis.orders;

import dev.deadheat.model.finding.WeakOrder.Strength;
import dev.deadheat.model.probe.EnumCodes;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Atomic;
import java.util.List;
import java.util.Objects;

/**
 * What can be made stronger about an atomic, and its place in the probe's {@code atomic_orders}.
 */
public enum Aspect {
  ORDER,
  FAILURE_ORDER,
  SPURIOUS_FAILURE;

  private static final int ORDER_MASK = (1 << Probe.FAILURE_ORDER_SHIFT) - 1;

  private static final EnumCodes<Strength> ORDERS =
      new EnumCodes<>(
          Strength.class,
          "ORDER_",
          name -> name.endsWith("WEAK") || name.endsWith("STRONG") ? -1 : Probe.named(name));

  static List<Aspect> of(Atomic.Kind kind) {
    return kind == Atomic.Kind.COMPARE_AND_SWAP ? List.of(values()) : List.of(ORDER);
  }

  Strength in(int orders) {
    if (this == SPURIOUS_FAILURE) {
      return (orders & Probe.NEVER_FAILS_SPURIOUSLY) == 0 ? Strength.WEAK : Strength.STRONG;
    }
    return Objects.requireNonNullElse(
        ORDERS.decode(orders >> shift() & ORDER_MASK), Strength.SEQ_CST);
  }

  int bitsOf(Strength strength) {
    if (this == SPURIOUS_FAILURE) {
      return strength == Strength.STRONG ? Probe.NEVER_FAILS_SPURIOUSLY : 0;
    }
    return ORDERS.encode(strength) << shift();
  }

  private int shift() {
    return this == FAILURE_ORDER ? Probe.FAILURE_ORDER_SHIFT : 0;
  }

  /** What the language allows in place of the declared one, the weakest first. */
  List<Strength> above(Strength declared, Atomic.Kind kind) {
    List<Strength> allowed;
    if (this == SPURIOUS_FAILURE) {
      allowed = List.of(Strength.STRONG);
    } else if (this == FAILURE_ORDER || kind == Atomic.Kind.LOAD) {
      allowed = List.of(Strength.ACQUIRE, Strength.SEQ_CST);
    } else if (kind == Atomic.Kind.STORE) {
      allowed = List.of(Strength.RELEASE, Strength.SEQ_CST);
    } else {
      allowed = List.of(Strength.ACQUIRE, Strength.RELEASE, Strength.ACQ_REL, Strength.SEQ_CST);
    }
    return allowed.stream()
        .filter(other -> other != declared && (bitsOf(declared) & ~bitsOf(other)) == 0)
        .toList();
  }
}
