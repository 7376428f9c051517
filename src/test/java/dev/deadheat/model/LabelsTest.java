package dev.deadheat.model;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.deadheat.binary.locks.LockKind;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.finding.TsanVerdict;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.finding.WeakOrder;
import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.Atomic;
import dev.deadheat.search.Search;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Every word that files and flags use. Words may be added here, but never changed. */
class LabelsTest {
  private static final Map<Class<? extends Labelled>, String> WORDS =
      Map.ofEntries(
          entry(Anchor.Kind.class, "read write call"),
          entry(CallControl.Kind.class, "FREE DELAYED HELD HELD_BY_FUNCTION"),
          entry(
              Effect.class,
              "crash abort use-after-free double-free heap-overflow use-after-return deadlock hang"
                  + " exit-status output-differs mutex-misuse none-seen"),
          entry(HuntedTest.State.class, "hunted no-threads left-out not-hunted"),
          entry(
              HuntResult.Stop.class,
              "budget-spent nothing-new failure-found single-threaded leftover-state interrupted"
                  + " exhausted"),
          entry(LockKind.class, "test-and-set counting ticket queue"),
          entry(MemoryModel.class, "c11 sc"),
          entry(Atomic.Kind.class, "load store update compare-and-swap fence"),
          entry(WeakOrder.Strength.class, "relaxed acquire release acq_rel seq_cst weak strong"),
          entry(Point.Flag.class, "EVERY MEET AT_ONCE LAST BRIEF"),
          entry(Policy.Kind.class, "FREE CALM PARTIAL_ORDER WALK PRIORITY BURSTS SYSTEMATIC"),
          entry(Race.Doubt.class, "atomics runtime-state"),
          entry(
              Search.Name.class,
              "mix pairs calls sample pct plain delay calls-insensitive exhaustive"),
          entry(Story.Caveat.class, "not-isolated in-context cut-short unrepeatable"),
          entry(TsanVerdict.Fate.class, "harmful no-harm-seen not-met"),
          entry(Untested.Cause.class, "no-thread no-end unexpected-status unjudged-hang"),
          entry(
              VariableChange.Operation.class,
              "set unset string_append string_prepend path_list_append path_list_prepend"
                  + " cmake_list_append cmake_list_prepend"));

  @Test
  void theWordsStay() {
    WORDS.forEach(
        (type, words) ->
            assertThat(Stream.of(type.getEnumConstants()).map(Labelled::label))
                .as(type.getName())
                .containsExactly(words.split(" ", -1)));
  }

  @Test
  void onlyTheWordsOfTheStatusLineAreNotListed() {
    assertThat(
            new ClassFileImporter()
                .importPackages("dev.deadheat").get(Labelled.class).getSubclasses().stream()
                    .<Class<?>>map(JavaClass::reflect)
                    .filter(type -> !WORDS.containsKey(type)))
        .containsExactly(Phase.class);
  }

  @Test
  void choicesKeepTheirLabelsAndNumbers() {
    assertThat(Choice.all().map(choice -> choice.words().label() + " " + choice.number()))
        .startsWith("SPURIOUS 1", "WOKEN_FIRST 2", "STALE_1 65537", "STALE_2 65538")
        .containsSequence("STALE_15 65551", "SPURIOUS_FAILURE 131073", "SIGNAL_1 196609")
        .endsWith("SIGNAL_64 196672", "REUSED_ADDRESS 262145");
  }
}
