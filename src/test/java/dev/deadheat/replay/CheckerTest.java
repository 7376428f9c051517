package dev.deadheat.replay;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** hunt --checker, with the compilers' real sanitizers. */
class CheckerTest {
  @TempDir Path folder;

  private Hunt hunt(String name, String... checkerFlags) {
    Shell shell = Shell.in(folder).warm();
    Sample sample = Sample.named(name);
    shell.run("gcc", "-O1", "-pthread", checkerFlags, sample.source(), "-o", "checker").expect(0);
    return Hunt.run(shell, "hunt", "--runs", 150, "--checker", "checker", sample.build(shell));
  }

  @Test
  void threadSanitizerWarnsWhereItsPlainOrderIsSilent() throws IOException {
    Hunt hunt = hunt("races/hidden_by_lock.c", "-g", "-fsanitize=thread").expect(66);
    String id = hunt.findings().getFirst().required("id").asText();

    assertThat(hunt.text())
        .contains("ThreadSanitizer: data race  [proved: " + id + "]", "early  hidden_by_lock.c:");
    JsonNode warnings =
        new ObjectMapper()
            .readTree(hunt.out().resolve("checker.json").toFile())
            .required("warnings");
    assertThat(warnings).hasSize(1);
    assertThat(warnings.get(0).required("stacks")).hasSize(2);
  }

  @Test
  void addressSanitizerSeesTheFreedBlock() {
    assertThat(hunt("fails/use_after_free.c", "-g", "-fsanitize=address").expect(66).text())
        .contains("AddressSanitizer: heap-use-after-free  [proved: ");
  }

  /** ThreadSanitizer does not model fences. */
  @Test
  void aFalseAlarmIsNotProvedAndIsNoFinding() {
    assertThat(hunt("clean/fence_publish.c", "-g", "-w", "-fsanitize=thread").expect(0).text())
        .contains("ThreadSanitizer: data race  [not proved]");
  }

  @Test
  void aBuildWithoutASanitizerIsRefused() {
    assertThat(hunt("races/hidden_by_lock.c", "-g").expect(2).result().err())
        .contains("cannot be a checker");
  }
}
