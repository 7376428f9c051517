package dev.deadheat.oracle.weak;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.oracle.weak.Model.Rules;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Known verdicts. Each names the strictest rules that allow the outcome or the race. */
class WeakModelTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      textBlock =
          """
          SB, REQUIRED, 0 0, store x 1 release; load y acquire | store y 1 release; load x acquire
          SB in turn, SEQUENTIAL, 0 1, store x 1; load y | store y 1; load x
          SB sc, NEVER, 0 0, store x 1 seq_cst; load y seq_cst | store y 1 seq_cst; load x seq_cst
          SB nearly sc, REQUIRED, 0 0, store x 1 seq_cst; load y seq_cst \
            | store y 1 release; load x seq_cst
          SB sc fences, NEVER, 0 0, store x 1; fence seq_cst; load y \
            | store y 1; fence seq_cst; load x
          SB acq_rel fence, REQUIRED, 0 0, store x 1; fence acq_rel; load y \
            | store y 1; fence seq_cst; load x
          SB fence and sc, NEVER, 0 0, store x 1; fence seq_cst; load y \
            | store y 1 seq_cst; load x seq_cst
          MP no acquire, REQUIRED, 1 0, store x 1; store y 1 release | load y; load x
          MP no release, REQUIRED, 1 0, store x 1; store y 1 | load y acquire; load x
          MP, NEVER, 1 0, store x 1; store y 1 release | load y acquire; load x
          MP fences, NEVER, 1 0, store x 1; fence release; store y 1 | load y; fence acquire; load x
          MP early fence, REQUIRED, 1 0, store x 1; store y 1 release \
            | fence acquire; load y; load x
          WRC, NEVER, 1 1 0, store x 1 | load x; store y 1 release | load y acquire; load x
          WRC relaxed, REQUIRED, 1 1 0, store x 1 | load x; store y 1 | load y acquire; load x
          IRIW, REQUIRED, 1 0 1 0, store x 1 seq_cst | store y 1 seq_cst \
            | load x acquire; load y seq_cst | load y acquire; load x seq_cst
          IRIW sc, NEVER, 1 0 1 0, store x 1 seq_cst | store y 1 seq_cst \
            | load x seq_cst; load y seq_cst | load y seq_cst; load x seq_cst
          IRIW fences, NEVER, 1 0 1 0, store x 1 | store y 1 \
            | load x; fence seq_cst; load y | load y; fence seq_cst; load x
          RWC fences, NEVER, 1 0 0, store x 1 | load x; fence seq_cst; load y \
            | store y 1; fence seq_cst; load x
          W+RWC sc, NEVER, 1 0 0, store x 1 seq_cst; store y 1 release \
            | load y acquire; load z seq_cst | store z 1 seq_cst; load x seq_cst
          Z6.U, REQUIRED, 1 3 0, store x 1 seq_cst; store y 1 release \
            | add y 1 seq_cst; load y | store y 3 seq_cst; load x seq_cst
          CoRR, NEVER, 2 1, store x 1; store x 2 | load x; load x
          CoRR two readers, NEVER, 1 2 2 1, store x 1 | store x 2 | load x; load x | load x; load x
          2+2W, POSSIBLE, 1 1, store x 1 release; store y 2 release; load y \
            | store y 1 release; store x 2 release; load x
          2+2W sc, NEVER, 1 1, store x 1 seq_cst; store y 2 seq_cst; load y \
            | store y 1 seq_cst; store x 2 seq_cst; load x
          LB, NEVER, 1 1, load x; store y 1 | load y; store x 1
          atomicity, NEVER, 0 0, add x 1 | exchange x 2
          sequence, NEVER, 1 2 0, store x 1; store y 1 release | add y 1 | load y acquire; load x
          sequence ended, REQUIRED, 2 0, store x 1; store y 1 release; store y 2 \
            | load y acquire; load x
          strong CAS, NEVER, 0 0, cas x 0 1; load x
          weak CAS, REQUIRED, 0 0, cas x 0 1 weak; load x
          failed CAS, REQUIRED, 1 0, store x 1; store y 1 release \
            | cas y 0 2 acquire relaxed; load x
          failed CAS acquires, NEVER, 1 0, store x 1; store y 1 release \
            | cas y 0 2 acquire acquire; load x
          """)
  void judgesOutcomes(String name, String verdict, String values, String threads) {
    Model model = new Model(program(threads, values));
    assertThat(strictest(rules -> !model.results(rules).failures().isEmpty()))
        .as(name)
        .isEqualTo(verdict);
  }

  @ParameterizedTest(name = "{1}")
  @CsvSource(
      textBlock =
          """
          NEVER, read a | read a
          SEQUENTIAL, write a; store x 1 release | load x acquire; read a
          NEVER, write a; store x 1 release | load x acquire; read a if 1
          REQUIRED, write a; store x 1 release | load x; read a if 1
          NEVER, write a; fence release; store x 1 | load x; fence acquire; write a if 1
          REQUIRED, fence release; write a; store x 1 | load x acquire; write a if 1
          NEVER, write a; store x 1 release | cas x 1 2 | load x acquire; read a if 2
          REQUIRED, write a; store x 1 release; store x 2 | load x acquire; read a if 2
          NEVER, cas x 0 1; write a if 0 | cas x 0 2; write a if 0
          REQUIRED, cas x 0 1 weak; write a if 0 | cas x 0 2; write a if 0
          """)
  void judgesRaces(String verdict, String threads) {
    Model model = new Model(Program.of(Notation.threads(threads)));
    assertThat(strictest(rules -> !model.results(rules).races().isEmpty())).isEqualTo(verdict);
  }

  @ParameterizedTest(name = "{0} {1} {2}")
  @CsvSource({
    "relaxed, acquire, true, MINIMAL",
    "relaxed, seq_cst, true, EXCESSIVE",
    "acquire, seq_cst, false, INSUFFICIENT",
    "weak, strong, false, INSUFFICIENT",
    "acquire, seq_cst, true, MISFIT",
    "relaxed, release, true, MISFIT"
  })
  void judgesFixes(String declared, String needed, boolean onFailure, Fix.Verdict verdict)
      throws JsonProcessingException {
    Program program =
        program("store x 1; store y 1 release | cas y 0 2 acquire relaxed weak; load x", "1 0");
    Source source = new Source(program);
    String json =
        """
        {"effect": "abort", "summary": "at program.c:%d", "weakOrders": [
          {"stack": [{"file": "program.c", "line": %d}],
           "declared": "%s", "needed": "%s", "onFailure": %b}]}
        """
            .formatted(source.lineOfAssertion(0), source.lineOfOp(2), declared, needed, onFailure);
    ReportedFinding finding = new ReportedFinding(new ObjectMapper().readTree(json));
    assertThat(new Fix(new Model(program), finding.subject(), finding.changes()).verdict())
        .isEqualTo(verdict);
  }

  @Test
  void seqCstGivesTheInterleavingsAndNoMore() {
    Generator generator = new Generator(new SplittableRandom(1));
    for (int draw = 0; draw < 50; draw++) {
      Program program = generator.threads();
      Relation po = Relation.of(program.size(), program::isSequenced);
      Program seqCst = program.withEach(op -> op.strongest().withWeak(true));
      for (Execution each : Candidates.of(program)) {
        boolean isInterleaving = po.or(each.rf()).or(each.mo()).or(each.rb()).isAcyclic();
        assertThat(new Axioms(seqCst, each).isConsistent()).isEqualTo(isInterleaving);
      }
    }
  }

  /** The values are those of all atomic reads, in their sequence. */
  private static Program program(String threads, String values) {
    Program program = Program.of(Notation.threads(threads));
    Iterator<String> next = List.of(values.split(" ", -1)).iterator();
    Map<Integer, Integer> outcome = new HashMap<>();
    for (int number = 0; number < program.size(); number++) {
      if (program.op(number).kind().readsAtomic()) {
        outcome.put(number, Integer.valueOf(next.next()));
      }
    }
    assertThat(next).isExhausted();
    return program.asserting(List.of(new Outcome(outcome)));
  }

  private static String strictest(Predicate<Rules> allows) {
    return Stream.of(Rules.SEQUENTIAL, Rules.REQUIRED, Rules.POSSIBLE)
        .filter(allows)
        .map(Rules::name)
        .findFirst()
        .orElse("NEVER");
  }
}
