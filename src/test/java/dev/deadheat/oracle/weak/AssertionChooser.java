package dev.deadheat.oracle.weak;

import dev.deadheat.oracle.Survey;
import dev.deadheat.oracle.weak.Model.Rules;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Chooses the outcomes against which a program asserts. */
final class AssertionChooser {
  private static final int MOST_ALLOWED = 3;
  private static final int MOST_FORBIDDEN = 4;
  private static final int MIXTURES = 10;

  private final Model model;
  private final SplittableRandom random;
  private final Set<Outcome> possible;

  AssertionChooser(Model model, SplittableRandom random) {
    this.model = model;
    this.random = random;
    this.possible = model.outcomes(Rules.POSSIBLE);
  }

  /** Some that C++20 allows, and no interleaving gives. */
  List<Outcome> allowed() {
    return shuffled(Survey.without(possible, model.outcomes(Rules.SEQUENTIAL))).stream()
        .limit(MOST_ALLOWED)
        .toList();
  }

  /**
   * Some that C++20 forbids. First come those that one weaker order would allow, then those that
   * relaxed orders would, then mixtures of possible values, which break coherence or causality.
   */
  List<Outcome> forbidden() {
    Program program = model.program();
    Set<Outcome> near = new LinkedHashSet<>();
    for (int number = 0; number < program.size(); number++) {
      for (Op weaker : program.op(number).oneLevelWeaker()) {
        near.addAll(model.of(program.with(number, weaker)).outcomes(Rules.REQUIRED));
      }
    }
    Set<Outcome> far = model.of(program.withEach(Op::weakest)).outcomes(Rules.POSSIBLE);
    List<Outcome> mixtures = Stream.generate(this::mixture).limit(MIXTURES).toList();
    return Stream.of(shuffled(near), shuffled(far), mixtures)
        .flatMap(List::stream)
        .filter(this::isForbidden)
        .map(this::widened)
        .distinct()
        .limit(MOST_FORBIDDEN)
        .toList();
  }

  private Outcome mixture() {
    List<Outcome> all = List.copyOf(possible);
    Map<Integer, Integer> values = new HashMap<>();
    for (int read : all.getFirst().values().keySet()) {
      values.put(read, all.get(random.nextInt(all.size())).values().get(read));
    }
    return new Outcome(values);
  }

  /** Leaves out the reads that have no part in the ban, so that more wrong runs fail. */
  private Outcome widened(Outcome outcome) {
    Outcome widest = outcome;
    for (int read : outcome.values().keySet()) {
      if (isForbidden(widest.without(read))) {
        widest = widest.without(read);
      }
    }
    return widest;
  }

  private boolean isForbidden(Outcome outcome) {
    return possible.stream().noneMatch(each -> each.includes(outcome));
  }

  private List<Outcome> shuffled(Collection<Outcome> outcomes) {
    List<Outcome> list = new ArrayList<>(outcomes);
    Collections.shuffle(list, random);
    return list;
  }
}
