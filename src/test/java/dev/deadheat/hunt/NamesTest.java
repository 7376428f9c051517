package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Memory, pointers and steps in the words of the program's source. */
class NamesTest {
  private static final Sample FIELDS = Sample.named("names/fields.c");
  private static final Sample MEMBERS = Sample.named("names/members.cpp");

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"GCC, -O0", "GCC, -gsplit-dwarf", "CLANG, -O0", "CLANG, -O2 -gdwarf-5"})
  void memoryIsNamedByItsField(Toolchain toolchain, String flags) {
    Shell shell = toolchain.in(folder).warm();
    checkFields(memory(shell, FIELDS.build(shell, flags.split(" ", -1))));
  }

  @Test
  void soItIsInAProgramBuiltWithoutTheWrappers() {
    Shell shell = Shell.in(folder).warm();
    checkFields(memory(shell, FIELDS.buildWith("gcc", shell)));
  }

  private static void checkFields(List<JsonNode> memory) {
    assertThat(texts(memory, "description"))
        .containsOnly(
            "`pool[1].n` (global, 4 bytes)",
            "`board.grid[1][2]` (global, 4 bytes)",
            "`cell.real` (global, 8 bytes)",
            "`worker[2].n` (in a heap block of 160 bytes)",
            "`packet.data[5]` (in a heap block of 32 bytes)",
            "`queue.tail` (in a heap block of 16 bytes)",
            "element 3 of an array of `int` (in a heap block of 32 bytes)",
            "byte 8 of a heap block of 16 bytes",
            "`jobs[1].state` (local to main, on the stack of thread 0)");
    assertThat(memory)
        .extracting(
            each -> String.join(" ", text(each, "global"), text(each, "path"), text(each, "type")))
        .contains("pool pool[1].n worker[3]", "- worker[2].n worker", "- - -");
  }

  @ParameterizedTest
  @CsvSource({"GCC, -O0", "CLANG, -gsplit-dwarf"})
  void theStandardLibrarysOwnMembersAreLeftOut(Toolchain toolchain, String flag) {
    Shell shell = toolchain.in(folder).warm();
    List<JsonNode> memory = memory(shell, MEMBERS.build(shell, flag));
    assertThat(texts(memory, "path"))
        .containsOnly("shop::shelf[2].stock", "Offer.stock", "Item[1].id", "Item.id", "Till.sum");
    assertThat(texts(memory, "type")).contains("shop::Offer", "shop::Item", "shop::Till");
  }

  @Test
  void mergedAllocatorsGiveNoWrongType() {
    Shell shell = Shell.in(folder).warm();
    List<JsonNode> memory = memory(shell, MEMBERS.build(shell, "-O2", "-flto"));
    assertThat(texts(memory, "path"))
        .contains("Offer.stock", "Item[1].id")
        .isSubsetOf(
            "shop::shelf[2].stock", "Offer.stock", "Item[1].id", "Item.id", "Till.sum", "-");
  }

  @Test
  void withoutDebugInformationBytesAreCounted() {
    Shell shell = Shell.in(folder).warm();
    assertThat(texts(memory(shell, FIELDS.build(shell, "-g0")), "description"))
        .contains(
            "byte 48 of `pool` (global, 120 bytes)",
            "byte 88 of a heap block of 160 bytes",
            "the stack of thread 0");
  }

  @Test
  void aPointerIsShownByWhatItPointsTo() {
    Shell shell = Shell.in(folder).warm();
    Path program = Sample.named("names/pointers.c").build(shell);
    Map.of("global", "&slots[1].uses", "heap", "&slot (heap)", "stack", "&mine", "code", "&clear")
        .forEach(
            (kind, words) ->
                assertThat(Hunt.run(shell, "reproduce", program, kind).expect(66).result().out())
                    .contains("  reads " + words + "\n"));
  }

  @Test
  void aVariableOfAnEndedFrameIsNamed() {
    Shell shell = Shell.in(folder).warm();
    Path program = Sample.named("twins/dead_frame.c").build(shell);
    assertThat(Hunt.run(shell, "reproduce", program).expect(66).text())
        .contains("`status` in a stack frame of thread 0");
  }

  @Test
  void aSecondFreeIsOfTheWholeBlock() {
    Shell shell = Shell.in(folder).warm();
    Path program = Sample.named("fails/double_free.c").build(shell);
    assertThat(Hunt.run(shell, "reproduce", program).expect(66).text())
        .contains("The access was to an array of `char` (in a heap block of 64 bytes)");
  }

  @Test
  void twoBlocksOfOneTypeAreToldApart() {
    Shell shell = Shell.in(folder).warm();
    shell.write(
        "swap.c",
        """
        #include <pthread.h>
        #include <stdlib.h>
        struct node { long id; } *volatile head, *spare;
        static void *replace(void *unused) { head = spare; return unused; }
        int main(void) {
            head = malloc(sizeof(struct node));
            spare = malloc(sizeof(struct node));
            pthread_t thread;
            pthread_create(&thread, 0, replace, 0);
            struct node *first = head;
            if (head != first) abort();
            return pthread_join(thread, 0);
        }
        """);
    assertThat(Hunt.run(shell, "reproduce", "swap.c").expect(66).result().out())
        .contains("reads &node (heap)\n", "writes &node (heap) #2\n");
  }

  @Test
  void sourceIsShownAsTextWhereItFits() {
    Shell shell = Shell.in(folder).warm();
    shell.write(
        "flag.c",
        """
        #include <pthread.h>
        int flag;
        static void *set(void *unused) {
        \tflag  =  1; // \033[2J
            return unused;
        }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, set, 0);
            flag = 2; // %s
            return pthread_join(thread, 0);
        }
        """
            .formatted("long ".repeat(20)));
    String out = Hunt.run(shell, "hunt", "--runs", 20, "flag.c").expect(66).result().out();
    assertThat(out).contains("| flag = 1; // \\u001b[2J\n").doesNotContain("\033", "flag = 2");
  }

  private static List<JsonNode> memory(Shell shell, Path program) {
    return Hunt.run(shell, "hunt", "--runs", 100, program).expect(66).findings().stream()
        .flatMap(finding -> finding.required("races").valueStream())
        .map(race -> race.required("memory"))
        .toList();
  }

  private static List<String> texts(List<JsonNode> nodes, String field) {
    return nodes.stream().map(node -> text(node, field)).toList();
  }

  private static String text(JsonNode node, String field) {
    return node.hasNonNull(field) ? node.get(field).asText() : "-";
  }
}
