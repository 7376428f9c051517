package dev.deadheat.suite;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The example of each guide, from its sources to a verified fix. */
class GuidesTest {
  private static final String PYTHON = "/usr/bin/python3";

  @TempDir Path root;

  private Shell copyOf(String example) {
    Shell.in(root)
        .run("cp", "-r", Shell.HOME.resolve("examples").resolve(example), "my projé")
        .expect(0);
    return Shell.in(root.resolve("my projé")).warm();
  }

  private static JsonNode replayedFailure(Hunt hunt, String testCase, int line) {
    assertThat(hunt.expect(66).effects()).containsExactly("exit-status");
    JsonNode failure = hunt.findings().getFirst();
    assertThat(failure.get("test").asText()).endsWith(testCase);
    assertThat(failure.get("case").asText()).isEqualTo(testCase);
    assertThat(failure.at("/expectation/line").asInt()).isEqualTo(line);
    assertThat(hunt.replay(failure, 3).expect(66).out()).endsWith("reproduced 3 of 3\n");
    return failure;
  }

  private static void edit(Shell shell, String file, String fault, String fix) throws IOException {
    String text = Files.readString(shell.directory().resolve(file));
    assertThat(text).contains(fault);
    shell.write(file, text.replace(fault, fix));
  }

  private static void verify(Hunt hunt) {
    assertThat(hunt.shell().run(Shell.DEADHEAT, "verify", hunt.out(), "--runs", 30).expect(0).out())
        .containsIgnoringCase("fixed")
        .doesNotContain("NOT FIXED");
  }

  @ParameterizedTest
  @ValueSource(strings = {"cmake -G Ninja -DCMAKE_BUILD_TYPE=Debug -B", "meson setup"})
  void cpp(String configure) throws IOException {
    Shell shell = copyOf("cpp");
    shell.env("CXX", Shell.CXX.toString()).run(configure.split(" ", -1), "build").expect(0);
    if (configure.startsWith("cmake")) {
      shell.run("cmake", "--build", "build").expect(0);
    }
    Hunt hunt = Hunt.run(shell, "test", "build", "--runs", 60);
    replayedFailure(hunt, "two buyers, one item", 15);

    edit(shell, "stock.hpp", "if (left() == 0) return false;", "");
    edit(shell, "stock.hpp", "items_--;", "if (items_ == 0) return false; items_--;");
    shell.run("ninja", "-C", "build").expect(0);
    verify(hunt);
  }

  @Test
  void rust() throws IOException {
    Shell shell = copyOf("rust");
    Hunt hunt = Hunt.run(shell, "test", "--runs", 40);
    replayedFailure(hunt, "tests::two_threads_get_two_numbers", 34);
    assertThat(hunt.text())
        .contains("panic in tests::two_threads_get_two_numbers (lib.rs:34)", "left: 0")
        .contains("tickets::Tickets::take  lib.rs:11")
        .doesNotContain("atomic.rs");
    assertThat(CtestTest.tests(hunt).get("tickets: tests::counts_up").get("state").asText())
        .isEqualTo("no-threads");

    edit(shell, "src/lib.rs", "load(", "fetch_add(1, ");
    edit(shell, "src/lib.rs", "self.next.store(number + 1, Ordering::SeqCst);", "");
    shell.run("cargo", "test", "--no-run").expect(0);
    verify(hunt);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void python(boolean isPrebuilt) throws IOException {
    Shell shell = copyOf("python");
    // setuptools splits the variable as a shell would.
    Shell builder = isPrebuilt ? shell : shell.env("CC", "'" + Shell.CC + "'");
    builder.run(PYTHON, "setup.py", "build_ext", "--inplace").expect(0);
    Hunt hunt =
        isPrebuilt
            ? Hunt.run(shell, "test", "--python", PYTHON, "-k", "two", "--runs", 20)
            : Hunt.run(shell, "hunt", "--runs", 20, PYTHON, "-m", "pytest", "-k", "two");
    replayedFailure(hunt, "test_ledger.py::test_two_threads", 22);
    assertThat(hunt.text())
        .containsPattern("deposit +ledger.c:10.*? pay_in +test_ledger.py:7")
        .contains("test_two_threads  test_ledger.py:19")
        .doesNotContain("_pytest");

    edit(shell, "ledger.c", "balance += amount", "__sync_add_and_fetch(&balance, amount)");
    builder.run(PYTHON, "setup.py", "build_ext", "--inplace", "--force").expect(0);
    verify(hunt);
  }
}
