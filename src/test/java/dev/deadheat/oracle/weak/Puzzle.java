package dev.deadheat.oracle.weak;

import dev.deadheat.oracle.weak.Model.Rules;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** A program, with all that a hunt of it may report, all that it should, and what SC shows. */
record Puzzle(Model model, Results possible, Results required, Results sequential) {
  private static final int MOST_CANDIDATES = 2000;
  private static final int DRAWS_OF_ORDERS = 30;

  /**
   * A faulty program has a fault that no interleaving shows. A clean one would have such a fault if
   * its orders were weaker.
   */
  static Puzzle draw(SplittableRandom random, boolean isClean) {
    Generator generator = new Generator(random);
    while (true) {
      Model relaxed = new Model(generator.threads());
      if (relaxed.candidates() > MOST_CANDIDATES || !ordersMatter(relaxed)) {
        continue;
      }
      for (int draw = 0; draw < DRAWS_OF_ORDERS; draw++) {
        Model model = relaxed.of(generator.withRandomOrders(relaxed.program()));
        AssertionChooser chooser = new AssertionChooser(model, random);
        List<Outcome> allowed = chooser.allowed();
        Puzzle puzzle = of(model, allowed);
        if (isClean ? puzzle.isClean() : puzzle.hasWeakFault()) {
          // The first failure ends a run, so what must never fail is tested first.
          return of(model, Stream.concat(chooser.forbidden().stream(), allowed.stream()).toList());
        }
      }
    }
  }

  boolean isClean() {
    return possible.all().isEmpty();
  }

  private boolean hasWeakFault() {
    return !possible.equals(sequential);
  }

  private static boolean ordersMatter(Model relaxed) {
    return !relaxed.outcomes(Rules.POSSIBLE).equals(relaxed.outcomes(Rules.SEQUENTIAL))
        || of(relaxed, List.of()).hasWeakFault();
  }

  private static Puzzle of(Model threads, List<Outcome> assertions) {
    Model model = threads.of(threads.program().asserting(assertions));
    return new Puzzle(
        model,
        model.results(Rules.POSSIBLE),
        model.results(Rules.REQUIRED),
        model.results(Rules.SEQUENTIAL));
  }
}
