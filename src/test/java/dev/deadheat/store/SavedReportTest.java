package dev.deadheat.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.report.HtmlReport;
import dev.deadheat.report.JunitReport;
import dev.deadheat.report.ReportContent;
import dev.deadheat.report.SarifReport;
import dev.deadheat.report.TerminalReport;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SavedReportTest {
  /** Written by 0.1.0. */
  static final Path RELEASED = Shell.HOME.resolve("src/test/resources/formats/report-1");

  @TempDir Path directory;

  @Test
  void aReleasedReportOpensWhole() throws IOException {
    SavedReport saved = SavedReport.read(RELEASED);

    String shown =
        shown(
            saved,
            id -> Path.of("deadheat-out").resolve(RELEASED.relativize(saved.schedulePath(id))));

    // 0.1.0 saved the lines of source, but did not show them.
    assertThat(shown.replaceAll("(?m)^ {5,}\\| .*\n", ""))
        .startsWith(
            Files.readString(RELEASED.resolveSibling("report-1.txt")).split("Pairs:", -1)[0]);
    assertThat(shown).contains("| visits = 2;", "4 conflicting", "3 proved", "5 tried");
    assertThat(saved.seed()).isEqualTo(1);
    assertThat(saved.result().findings().getFirst().replay().switches()).isNotEmpty();
  }

  @Test
  void whatIsWrittenIsReadBack() throws IOException {
    SavedReport saved = SavedReport.read(RELEASED);
    Path copy = copyOfReleased(directory);

    Files.write(
        SavedReport.fileIn(copy),
        Json.bytes(
            ReportJson.of(
                new ReportFile(saved.result(), saved.command(), 7, null),
                saved.schedulePaths(),
                null)));

    assertThat(SavedReport.read(copy).result()).isEqualTo(saved.result());
    assertThat(SavedReport.read(copy).seed()).isEqualTo(7);
  }

  /** The fixture has nearly every field that a report or a schedule can have. */
  @Test
  void whatIsReadIsWrittenAgainByteForByte() throws IOException {
    Path folder = RELEASED.resolveSibling("report-2");
    SavedReport saved = SavedReport.read(folder);
    ReportFile report = new ReportFile(saved.result(), saved.command(), saved.seed(), 1);

    assertThat(SavedReport.fileIn(folder))
        .hasBinaryContent(
            Json.bytes(ReportJson.of(report, saved.schedulePaths(), saved.assessment())));
    assertThat(saved.schedules()).hasSize(4);
    for (Map.Entry<String, Schedule> each : saved.schedules().entrySet()) {
      Path savedIn = Path.of("/project/deadheat-out", each.getKey());
      assertThat(saved.schedulePath(each.getKey()))
          .hasBinaryContent(Json.bytes(ScheduleJson.of(each.getValue(), savedIn)));
    }
  }

  @Test
  void aReportSavedByAnEditorOpens() throws IOException {
    Path file = SavedReport.fileIn(copyOfReleased(directory));
    Files.writeString(file, "\uFEFF" + Files.readString(file).replace("\n", "\r\n") + "\r\n");

    assertThat(SavedReport.read(directory.resolve("out")).result())
        .isEqualTo(SavedReport.read(RELEASED).result());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "format" : 1 | "format" : 99 | later Deadheat
          "format" : 1 | "format" 1 | not valid JSON at line 2
          "completeRuns" | "complete" | "stats.completeRuns" is missing
          "id" : "affc9e" | "id" : "../affc9e" | malformed
          "id" : "3697bd" | "id" : "affc9e" | comes twice
          affc9e/schedule | 3697bd/schedule | another finding's
          affc9e/schedule | ../affc9e/schedule | outside its folder
          affc9e/schedule | gone/schedule | Copy the whole --out folder
          """)
  void damageIsNamed(String old, String damaged, String message) throws IOException {
    Path copy = copyOfReleased(directory);
    Path file = SavedReport.fileIn(copy);
    Files.writeString(file, Files.readString(file).replace(old, damaged));

    assertThatThrownBy(() -> SavedReport.read(copy))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(message);
  }

  @Property(tries = 150, seed = "4")
  void aReportThatLacksALineIsShownOrRefused(@ForAll @IntRange(max = 1000) int line)
      throws IOException {
    List<String> lines = new ArrayList<>(Files.readAllLines(SavedReport.fileIn(RELEASED)));
    lines.remove(line % lines.size());
    SavedReport saved;
    try {
      saved = SavedReport.decode(new ObjectMapper().readTree(String.join("\n", lines)), RELEASED);
    } catch (JacksonException | IllegalArgumentException refusal) {
      assertThat(refusal.getMessage()).isNotBlank();
      return;
    }
    assertThat(shown(saved, saved::schedulePath)).contains("[affc9e]");
  }

  /** Every form is made, and the terminal's is returned. */
  private static String shown(SavedReport saved, Function<String, Path> schedules) {
    ReportContent content =
        new ReportContent(
            saved.result(),
            saved.assessment(),
            saved.command(),
            "deadheat",
            Path.of("/project"),
            schedules);
    assertThat(
            List.of(
                HtmlReport.render(content),
                SarifReport.render(content),
                JunitReport.render(content)))
        .allMatch(form -> form.contains("affc9e"));
    return TerminalReport.render(
        content, List.of(Path.of("deadheat-out/report.json")), Optional.empty(), true);
  }

  static Path copyOfReleased(Path directory) {
    Shell.in(directory).run("cp", "-r", RELEASED, "out").expect(0);
    return directory.resolve("out");
  }
}
