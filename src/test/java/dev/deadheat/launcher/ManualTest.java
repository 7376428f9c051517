package dev.deadheat.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The README's commands, and the manual's links. */
class ManualTest {
  private static final Pattern COMMANDS = Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL);
  private static final Pattern REMARK = Pattern.compile("# (66: )?(.*)");
  private static final Pattern LINK = Pattern.compile("]\\(([^):#]*)(?:#([^)]+))?\\)");

  @TempDir Path folder;

  /** The first block is ExamplesTest's, and the test command itself. */
  @Test
  void theReadmesWalkFromFailureToFixWorksAsShown() throws IOException {
    for (String name : List.of("bin", "examples", "README.md")) {
      Files.createSymbolicLink(folder.resolve(name), Shell.HOME.resolve(name));
    }
    List<String> commands =
        COMMANDS
            .matcher(Files.readString(folder.resolve("README.md")))
            .results()
            .skip(1)
            .flatMap(block -> block.group(1).lines())
            .toList();
    assertThat(commands).hasSizeGreaterThan(4);

    for (String command : commands) {
      Matcher remark = REMARK.matcher(command);
      boolean hasRemark = remark.find();
      Shell.Result result = Shell.in(folder).run("bash", "-c", command);
      result.expect(hasRemark && remark.group(1) != null ? 66 : 0);
      if (hasRemark && remark.group(2).matches("\\w+ \\d+ of \\d+")) {
        assertThat(result.out()).contains(remark.group(2));
      }
    }
  }

  @Test
  void everyLinkLeadsToAPageAndAHeading() throws IOException {
    List<Path> pages;
    try (Stream<Path> files = Files.list(Shell.HOME.resolve("docs"))) {
      pages =
          Stream.concat(files, Stream.of(Shell.HOME.resolve("README.md")))
              .filter(file -> file.toString().endsWith(".md"))
              .toList();
    }
    List<String> broken = new ArrayList<>();
    for (Path page : pages) {
      for (MatchResult link : LINK.matcher(Files.readString(page)).results().toList()) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        if (!Files.exists(target)
            || (link.group(2) != null && !anchorsOf(target).contains(link.group(2)))) {
          broken.add(page.getFileName() + ": " + link.group());
        }
      }
    }
    assertThat(pages).hasSizeGreaterThan(10);
    assertThat(broken).isEmpty();
  }

  /** As GitHub makes them. */
  private static List<String> anchorsOf(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.matches("#+ .*"))
        .map(line -> line.replaceFirst("#+ ", "").toLowerCase(Locale.ROOT))
        .map(heading -> heading.replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }
}
