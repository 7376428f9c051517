package dev.deadheat.oracle.weak;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** All that a program can do in C++20, with its own orders or with others. */
final class Model {
  enum Rules {
    /** Every consistent execution. */
    POSSIBLE,
    /** Those in which po, rf and mo have no cycle, as when one thread runs at a time. */
    REQUIRED,
    /** Interleavings, in which a compare-and-swap fails only on another value. */
    SEQUENTIAL
  }

  private final Program program;
  private final List<Execution> candidates;

  Model(Program program) {
    this(program, Candidates.of(program));
  }

  private Model(Program program, List<Execution> candidates) {
    this.program = program;
    this.candidates = candidates;
  }

  Program program() {
    return program;
  }

  int candidates() {
    return candidates.size();
  }

  /** The variant may differ only in its orders, its weak swaps and its assertions. */
  Model of(Program variant) {
    return new Model(variant, candidates);
  }

  Set<Outcome> outcomes(Rules rules) {
    Set<Outcome> outcomes = new LinkedHashSet<>();
    Program judged = judged(rules);
    for (Execution execution : candidates) {
      if (!outcomes.contains(execution.outcome()) && allows(rules, new Axioms(judged, execution))) {
        outcomes.add(execution.outcome());
      }
    }
    return outcomes;
  }

  Results results(Rules rules) {
    Results results = new Results();
    Source source = new Source(program);
    Program judged = judged(rules);
    for (Execution execution : candidates) {
      Axioms axioms = new Axioms(judged, execution);
      if (allows(rules, axioms)) {
        addRaces(axioms, source, results);
        IntStream.range(0, program.assertions().size())
            .filter(number -> execution.outcome().includes(program.assertions().get(number)))
            .limit(1)
            .mapToObj(number -> Results.failure("abort", source.lineOfAssertion(number)))
            .forEach(results.failures()::add);
      }
    }
    return results;
  }

  private void addRaces(Axioms axioms, Source source, Results results) {
    for (int one = 0; one < program.size(); one++) {
      for (int other = 0; other < one; other++) {
        if (axioms.isRace(one, other)) {
          results.races().add(Results.race(source.lineOfOp(one), source.lineOfOp(other)));
        }
      }
    }
  }

  private Program judged(Rules rules) {
    return rules == Rules.SEQUENTIAL ? program.withEach(Op::strongest) : program;
  }

  private static boolean allows(Rules rules, Axioms axioms) {
    return axioms.isConsistent() && (rules != Rules.REQUIRED || axioms.storesInTurn());
  }
}
