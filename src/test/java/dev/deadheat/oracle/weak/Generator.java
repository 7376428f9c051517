package dev.deadheat.oracle.weak;

import dev.deadheat.oracle.weak.Op.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Draws a program's threads, and their orders. */
final class Generator {
  private static final int FEWEST_OPS = 6;
  private static final int MOST_OPS = 12;
  private static final int ONE_SHAPELESS_IN = 4;
  private static final int ONE_REPLACED_IN = 7;
  private static final List<Kind> KINDS =
      List.of(
          Kind.LOAD,
          Kind.LOAD,
          Kind.LOAD,
          Kind.STORE,
          Kind.STORE,
          Kind.STORE,
          Kind.EXCHANGE,
          Kind.ADD,
          Kind.CAS,
          Kind.CAS,
          Kind.FENCE,
          Kind.FENCE,
          Kind.READ,
          Kind.WRITE);

  private final SplittableRandom random;

  Generator(SplittableRandom random) {
    this.random = random;
  }

  /** A classic shape with a few changes, or no shape at all. Every order is relaxed. */
  Program threads() {
    while (true) {
      boolean isShapeless = random.nextInt(ONE_SHAPELESS_IN) == 0;
      List<List<Op>> threads = isShapeless ? emptyThreads() : shape();
      int size =
          isShapeless
              ? random.nextInt(FEWEST_OPS, MOST_OPS + 1)
              : Math.max(FEWEST_OPS, ops(threads).size() + random.nextInt(3));
      List<String> atomics = List.of("x", "y", "z").subList(0, random.nextInt(2, 4));
      while (ops(threads).size() < size) {
        insertOp(threads, atomics);
      }
      if (threads.stream().noneMatch(List::isEmpty)) {
        Program program = withoutIdleGuards(Program.of(threads));
        if (program.variables(false).size() >= 2) {
          return program;
        }
      }
    }
  }

  /** Each draw has its own leaning, so that some programs have nearly all the orders they need. */
  Program withRandomOrders(Program program) {
    int draws = random.nextInt(1, 4);
    return program.withEach(
        op -> {
          Op ordered = op.withOrder(strongestOf(draws, op.kind().orders()));
          if (op.kind() != Kind.CAS) {
            return ordered;
          }
          // C11 allows no failure order above that of success.
          List<Order> legal = Kind.LOAD.orders().stream().filter(ordered.order()::covers).toList();
          return ordered.withFailureOrder(pick(legal)).withWeak(random.nextBoolean());
        });
  }

  private List<List<Op>> emptyThreads() {
    return Stream.<List<Op>>generate(ArrayList::new).limit(random.nextInt(2, 5)).toList();
  }

  private List<List<Op>> shape() {
    return Notation.threads(pick(Shapes.ALL)).stream()
        .<List<Op>>map(thread -> new ArrayList<>(thread.stream().map(this::vary).toList()))
        .toList();
  }

  /** Now and then, a read-modify-write does the job of a load or a store. */
  private Op vary(Op op) {
    if (random.nextInt(ONE_REPLACED_IN) != 0) {
      return op;
    }
    boolean isCas = random.nextBoolean();
    return switch (op.kind()) {
      case STORE -> Op.relaxed(isCas ? Kind.CAS : Kind.EXCHANGE, op.variable(), op.value(), 0);
      case LOAD -> Op.relaxed(isCas ? Kind.CAS : Kind.ADD, op.variable(), 20, random.nextInt(3));
      default -> op;
    };
  }

  private void insertOp(List<List<Op>> threads, List<String> atomics) {
    List<Op> thread = pick(threads);
    int place = random.nextInt(thread.size() + 1);
    Kind kind = pick(KINDS);
    if (kind == Kind.FENCE) {
      thread.add(place, Op.relaxed(kind, "", 0, Op.ANY));
    } else if (kind.isPlain()) {
      insertPlain(threads, thread, kind);
    } else {
      String variable = pick(atomics);
      List<Integer> values = valuesOf(variable, threads);
      int fresh = values.stream().mapToInt(each -> each).max().orElseThrow() + 1;
      thread.add(place, Op.relaxed(kind, variable, fresh, pick(values)));
    }
  }

  /** One access at a thread's start, and one at the end of another that a read guards. */
  private void insertPlain(List<List<Op>> threads, List<Op> thread, Kind kind) {
    String variable = pick(List.of("a", "b"));
    List<Op> reads = thread.stream().filter(op -> op.kind().readsAtomic()).toList();
    if (reads.isEmpty() || uses(thread, variable)) {
      return;
    }
    if (!uses(ops(threads), variable)) {
      List<Op> first = pick(threads);
      if (first.equals(thread) || ops(threads).size() + 2 > MOST_OPS) {
        return;
      }
      first.addFirst(Op.relaxed(Kind.WRITE, variable, 0, Op.ANY));
    }
    thread.add(Op.relaxed(kind, variable, 0, pick(valuesOf(reads.getLast().variable(), threads))));
  }

  /** A new read may have come between a guard and its own read. */
  private Program withoutIdleGuards(Program program) {
    Program result = program;
    for (int number = 0; number < program.size(); number++) {
      Op op = program.op(number);
      if (op.kind().isPlain() && op.expected() != Op.ANY) {
        String tested = program.op(program.guardOf(number)).variable();
        List<Integer> values = valuesOf(tested, List.of(program.ops()));
        if (!values.contains(op.expected())) {
          result = result.with(number, Op.relaxed(op.kind(), op.variable(), 0, pick(values)));
        }
      }
    }
    return result;
  }

  private static List<Integer> valuesOf(String variable, List<List<Op>> threads) {
    return Stream.concat(
            Stream.of(0),
            ops(threads).stream()
                .filter(op -> op.kind().mayWriteAtomic() && op.variable().equals(variable))
                .map(Op::value))
        .toList();
  }

  private static boolean uses(List<Op> ops, String variable) {
    return ops.stream().anyMatch(op -> op.variable().equals(variable));
  }

  private static List<Op> ops(List<List<Op>> threads) {
    return threads.stream().flatMap(List::stream).toList();
  }

  private Order strongestOf(int draws, List<Order> orders) {
    return orders.get(random.ints(draws, 0, orders.size()).max().orElseThrow());
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
