package dev.deadheat.oracle.weak;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A program as C. Operation N reads into the local vN, and main sees that as the global rN. */
final class Source {
  private final Program program;
  private final List<String> lines = new ArrayList<>();
  private final List<Integer> opLines = new ArrayList<>();
  private final List<Integer> assertionLines = new ArrayList<>();

  Source(Program program) {
    this.program = program;
    List.of("assert", "pthread", "stdatomic").forEach(name -> add("#include <" + name + ".h>"));
    program.variables(false).forEach(name -> add("atomic_int " + name + ";"));
    program.variables(true).forEach(name -> add("volatile int " + name + ";"));
    for (int number = 0; number < program.size(); number++) {
      Op.Kind kind = program.op(number).kind();
      if (kind.readsAtomic() || kind == Op.Kind.READ) {
        add("int r" + number + ";");
      }
    }
    IntStream.range(0, program.threads()).forEach(this::addThread);
    addMain();
  }

  String text() {
    return String.join("\n", lines) + "\n";
  }

  String numbered() {
    return IntStream.range(0, lines.size())
        .mapToObj(index -> "%3d %s%n".formatted(index + 1, lines.get(index)))
        .collect(Collectors.joining());
  }

  int lineOfOp(int number) {
    return opLines.get(number);
  }

  /** Negative if the line has no shared operation. */
  int opAt(int line) {
    return opLines.indexOf(line);
  }

  int lineOfAssertion(int number) {
    return assertionLines.get(number);
  }

  private void addThread(int thread) {
    List<Integer> own =
        IntStream.range(0, program.size())
            .filter(number -> program.threadOfOp().get(number) == thread)
            .boxed()
            .toList();
    add("static void *thread%d(void *unused) {".formatted(thread));
    own.forEach(number -> opLines.add(add("  " + statement(number))));
    own.stream()
        .filter(number -> program.op(number).kind().readsAtomic())
        .forEach(number -> add("  r%d = v%d;".formatted(number, number)));
    add("  return unused;");
    add("}");
  }

  private void addMain() {
    add("int main(void) {");
    add("  pthread_t threads[%d];".formatted(program.threads()));
    for (int thread = 0; thread < program.threads(); thread++) {
      add("  pthread_create(&threads[%d], 0, thread%d, 0);".formatted(thread, thread));
    }
    add("  for (int i = 0; i < %d; i++) pthread_join(threads[i], 0);".formatted(program.threads()));
    program.assertions().forEach(each -> assertionLines.add(add("  assert(!(" + each + "));")));
    add("  return 0;");
    add("}");
  }

  private String statement(int number) {
    Op op = program.op(number);
    String name = op.variable();
    String order = "memory_order_" + op.order().label();
    String local = "int v" + number + " = ";
    String arguments = "(&%s, %d, %s);".formatted(name, op.value(), order);
    return switch (op.kind()) {
      case LOAD -> local + "atomic_load_explicit(&%s, %s);".formatted(name, order);
      case STORE -> "atomic_store_explicit" + arguments;
      case EXCHANGE -> local + "atomic_exchange_explicit" + arguments;
      case ADD -> local + "atomic_fetch_add_explicit" + arguments;
      case CAS ->
          local
              + "%d; atomic_compare_exchange_%s_explicit(&%s, &v%d, %d, %s, memory_order_%s);"
                  .formatted(
                      op.expected(),
                      op.isWeak() ? "weak" : "strong",
                      name,
                      number,
                      op.value(),
                      order,
                      op.onFailure().label());
      case FENCE -> "atomic_thread_fence(" + order + ");";
      case READ -> guard(number) + "r%d = %s;".formatted(number, name);
      case WRITE -> guard(number) + "%s = %d;".formatted(name, number + 1);
    };
  }

  private String guard(int access) {
    int expected = program.op(access).expected();
    return expected == Op.ANY ? "" : "if (v%d == %d) ".formatted(program.guardOf(access), expected);
  }

  /** Returns the number of the new line. */
  private int add(String line) {
    lines.add(line);
    return lines.size();
  }
}
