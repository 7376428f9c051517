package dev.deadheat.oracle.weak;

import static dev.deadheat.oracle.weak.Order.ACQUIRE;
import static dev.deadheat.oracle.weak.Order.RELAXED;
import static dev.deadheat.oracle.weak.Order.RELEASE;
import static dev.deadheat.oracle.weak.Order.SEQ_CST;

import java.util.ArrayList;
import java.util.List;

/**
 * One shared operation, which has a source line to itself.
 *
 * @param variable empty for a fence
 * @param value what is stored or added
 * @param expected what a compare-and-swap expects. A plain access is made only if its thread's
 *     latest atomic read gave this, or if this is {@link #ANY}
 */
record Op(
    Kind kind,
    String variable,
    int value,
    int expected,
    Order order,
    Order onFailure,
    boolean isWeak) {
  static final int ANY = -1;

  enum Kind {
    LOAD,
    STORE,
    EXCHANGE,
    ADD,
    CAS,
    FENCE,
    READ,
    WRITE;

    boolean isPlain() {
      return this == READ || this == WRITE;
    }

    boolean readsAtomic() {
      return this == LOAD || this == EXCHANGE || this == ADD || this == CAS;
    }

    boolean mayWriteAtomic() {
      return this == STORE || this == EXCHANGE || this == ADD || this == CAS;
    }

    List<Order> orders() {
      return switch (this) {
        case LOAD -> List.of(RELAXED, ACQUIRE, SEQ_CST);
        case STORE -> List.of(RELAXED, RELEASE, SEQ_CST);
        case EXCHANGE, ADD, CAS, FENCE -> List.of(Order.values());
        case READ, WRITE -> List.of(RELAXED);
      };
    }
  }

  static Op relaxed(Kind kind, String variable, int value, int expected) {
    return new Op(kind, variable, value, expected, RELAXED, RELAXED, false);
  }

  Op withOrder(Order other) {
    return new Op(kind, variable, value, expected, other, onFailure, isWeak);
  }

  Op withFailureOrder(Order other) {
    return new Op(kind, variable, value, expected, order, other, isWeak);
  }

  Op withWeak(boolean other) {
    return new Op(kind, variable, value, expected, order, onFailure, other);
  }

  Op strongest() {
    return kind.isPlain() ? this : withOrder(SEQ_CST).withFailureOrder(SEQ_CST).withWeak(false);
  }

  Op weakest() {
    return withOrder(RELAXED).withFailureOrder(RELAXED).withWeak(kind == Kind.CAS);
  }

  /** Each way to take one level off the order, the failure order or the strength. */
  List<Op> oneLevelWeaker() {
    List<Op> weaker = new ArrayList<>();
    justBelow(order, kind).forEach(lower -> weaker.add(withOrder(lower)));
    if (kind == Kind.CAS) {
      justBelow(onFailure, Kind.LOAD).forEach(lower -> weaker.add(withFailureOrder(lower)));
      if (!isWeak) {
        weaker.add(withWeak(true));
      }
    }
    return weaker;
  }

  boolean covers(Op other) {
    return order.covers(other.order)
        && onFailure.covers(other.onFailure)
        && (!isWeak || other.isWeak);
  }

  private static List<Order> justBelow(Order top, Kind kind) {
    List<Order> below =
        kind.orders().stream().filter(each -> each != top && top.covers(each)).toList();
    return below.stream()
        .filter(each -> below.stream().noneMatch(other -> other != each && other.covers(each)))
        .toList();
  }
}
