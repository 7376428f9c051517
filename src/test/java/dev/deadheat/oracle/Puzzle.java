package dev.deadheat.oracle;

import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/** A program, with all that a hunt of it may report and all that it should. */
record Puzzle(Program program, Results possible, Results required) {
  /** A finding lists no more. */
  private static final int MOST_RACES = 50;

  /** Each hang costs a hunt many seconds. */
  private static final int ONE_HANGING_IN = 25;

  static Puzzle draw(SplittableRandom random, boolean isStripped, boolean usesTime) {
    boolean hangs = usesTime && random.nextInt(ONE_HANGING_IN) == 0;
    while (true) {
      Program program = Generator.generate(random, usesTime);
      Set<Integer> unjudged = isStripped ? synchronisationVariables(program) : Set.of();
      Model required = new Model(program, Model.Rules.REQUIRED, unjudged);
      if (required.isUsable() && required.canHang() == hangs) {
        Model possible = new Model(program, Model.Rules.POSSIBLE, Set.of());
        if (possible.isUsable()
            && possible.canHang() == hangs
            && possible.results().raceLines().size() <= MOST_RACES) {
          return new Puzzle(program, possible.results(), required.results());
        }
      }
    }
  }

  /** Without source, races on a variable that a locked instruction touches need not be reported. */
  private static Set<Integer> synchronisationVariables(Program program) {
    return program.threads().stream()
        .flatMap(List::stream)
        .filter(op -> op.kind().isLockedInstruction())
        .map(Op::cell)
        .collect(Collectors.toSet());
  }
}
