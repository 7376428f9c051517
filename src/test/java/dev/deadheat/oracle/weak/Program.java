package dev.deadheat.oracle.weak;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Threads, and the outcomes against which main asserts after it has joined them. Operations are
 * numbered through all threads.
 */
record Program(List<Op> ops, List<Integer> threadOfOp, List<Outcome> assertions) {
  static Program of(List<List<Op>> threads) {
    return new Program(
        threads.stream().flatMap(List::stream).toList(),
        IntStream.range(0, threads.size())
            .boxed()
            .flatMap(thread -> threads.get(thread).stream().map(_ -> thread))
            .toList(),
        List.of());
  }

  int size() {
    return ops.size();
  }

  int threads() {
    return threadOfOp.getLast() + 1;
  }

  Op op(int number) {
    return ops.get(number);
  }

  boolean isSequenced(int earlier, int later) {
    return earlier < later && threadOfOp.get(earlier).equals(threadOfOp.get(later));
  }

  boolean shareVariable(int one, int other) {
    return op(one).kind() != Op.Kind.FENCE && op(one).variable().equals(op(other).variable());
  }

  List<String> variables(boolean arePlain) {
    return ops.stream()
        .filter(op -> op.kind() != Op.Kind.FENCE && op.kind().isPlain() == arePlain)
        .map(Op::variable)
        .distinct()
        .sorted()
        .toList();
  }

  /** The atomic read whose value decides whether a guarded plain access is made. */
  int guardOf(int access) {
    return IntStream.range(0, access)
        .filter(read -> isSequenced(read, access) && op(read).kind().readsAtomic())
        .max()
        .orElseThrow();
  }

  Program with(int number, Op op) {
    List<Op> changed = new ArrayList<>(ops);
    changed.set(number, op);
    return new Program(List.copyOf(changed), threadOfOp, assertions);
  }

  Program withEach(UnaryOperator<Op> change) {
    return new Program(ops.stream().map(change).toList(), threadOfOp, assertions);
  }

  Program asserting(List<Outcome> outcomes) {
    return new Program(ops, threadOfOp, outcomes);
  }
}
