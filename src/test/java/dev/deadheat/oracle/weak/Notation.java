package dev.deadheat.oracle.weak;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Reads threads such as {@code write a; store x 1 release | load x acquire; read a if 1}. An order
 * that is left out is relaxed. {@code cas x 0 1 release relaxed weak} swaps 0 for 1.
 */
final class Notation {
  private Notation() {}

  static List<List<Op>> threads(String text) {
    return Stream.of(text.split("\\|", -1))
        .map(thread -> Stream.of(thread.split(";", -1)).map(Notation::op).toList())
        .toList();
  }

  private static Op op(String text) {
    List<String> words = List.of(text.strip().split("\\s+", -1));
    Op.Kind kind = Op.Kind.valueOf(words.getFirst().toUpperCase(Locale.ROOT));
    String variable = kind == Op.Kind.FENCE ? "" : words.get(1);
    List<Integer> numbers =
        words.stream().filter(word -> word.matches("\\d+")).map(Integer::valueOf).toList();
    List<Order> orders =
        words.stream().filter(word -> word.matches("(rel|acq|seq).+")).map(Order::of).toList();
    int value = kind.mayWriteAtomic() ? numbers.getLast() : 0;
    int expected = kind == Op.Kind.CAS || words.contains("if") ? numbers.getFirst() : Op.ANY;
    return new Op(
        kind,
        variable,
        value,
        expected,
        orders.isEmpty() ? Order.RELAXED : orders.getFirst(),
        orders.size() < 2 ? Order.RELAXED : orders.getLast(),
        words.contains("weak"));
  }
}
