package dev.deadheat.oracle.weak;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Enumerates mo and rf, one variable at a time. It leaves out only what no order allows: a
 * read-modify-write that does not read the write just before its own, and what goes against program
 * order on one variable. Any compare-and-swap may fail.
 */
final class Candidates {
  private final Program program;
  private final List<Integer> accesses;
  private final Relation po;
  private final List<Execution> found = new ArrayList<>();

  private Candidates(Program program, String variable) {
    this.program = program;
    this.accesses =
        IntStream.range(0, program.size())
            .filter(number -> program.op(number).variable().equals(variable))
            .boxed()
            .toList();
    this.po = Relation.of(program.size(), program::isSequenced);
  }

  static List<Execution> of(Program program) {
    List<Execution> all = List.of(Execution.empty(program.size()));
    for (String variable : program.variables(false)) {
      Candidates own = new Candidates(program, variable);
      own.chooseWrites(List.of(), List.of(0));
      all = all.stream().flatMap(others -> own.found.stream().map(others::and)).toList();
    }
    return all;
  }

  /** The values start with the initial one, so write N overwrites value N. */
  private void chooseWrites(List<Integer> writes, List<Integer> values) {
    boolean mayEnd = true;
    for (int next : accesses) {
      Op op = program.op(next);
      if (!op.kind().mayWriteAtomic() || writes.contains(next)) {
        continue;
      }
      boolean isCas = op.kind() == Op.Kind.CAS;
      int current = values.getLast();
      mayEnd &= isCas;
      if ((!isCas || op.expected() == current)
          && writes.stream().noneMatch(write -> po.has(next, write))) {
        int stored = op.kind() == Op.Kind.ADD ? current + op.value() : op.value();
        chooseWrites(plus(writes, next), plus(values, stored));
      }
    }
    if (mayEnd) {
      List<Integer> reads =
          accesses.stream().filter(each -> program.op(each).kind().readsAtomic()).toList();
      chooseReads(writes, values, reads, List.of());
    }
  }

  /** A read's place is the index of the value that it reads. */
  private void chooseReads(
      List<Integer> writes, List<Integer> values, List<Integer> reads, List<Integer> places) {
    if (places.size() == reads.size()) {
      add(writes, values, reads, places);
      return;
    }
    int ownPlace = writes.indexOf(reads.get(places.size()));
    IntStream choices = ownPlace >= 0 ? IntStream.of(ownPlace) : IntStream.range(0, values.size());
    choices.forEach(place -> chooseReads(writes, values, reads, plus(places, place)));
  }

  private void add(
      List<Integer> writes, List<Integer> values, List<Integer> reads, List<Integer> places) {
    int size = program.size();
    int[] placeRead = new int[size];
    int[] placeWritten = new int[size];
    Map<Integer, Integer> outcome = new HashMap<>();
    for (int event = 0; event < size; event++) {
      placeWritten[event] = writes.indexOf(event) + 1;
      placeRead[event] = reads.contains(event) ? places.get(reads.indexOf(event)) : size + 1;
    }
    reads.forEach(read -> outcome.put(read, values.get(placeRead[read])));
    Relation rf =
        Relation.of(size, (w, r) -> placeWritten[w] > 0 && placeWritten[w] == placeRead[r]);
    Relation mo =
        Relation.of(size, (a, b) -> placeWritten[a] > 0 && placeWritten[a] < placeWritten[b]);
    Relation rb = Relation.of(size, (r, w) -> r != w && placeRead[r] < placeWritten[w]);
    if (po.or(rf).or(mo).or(rb).isAcyclic()) {
      found.add(new Execution(rf, mo, rb, Set.copyOf(writes), new Outcome(outcome)));
    }
  }

  private static List<Integer> plus(List<Integer> list, int last) {
    return Stream.concat(list.stream(), Stream.of(last)).toList();
  }
}
