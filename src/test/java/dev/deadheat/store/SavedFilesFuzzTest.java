package dev.deadheat.store;

import static dev.deadheat.testing.Fuzzing.edited;
import static dev.deadheat.testing.Fuzzing.readsOrRefuses;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import com.code_intelligence.jazzer.junit.FuzzTest;
import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.run.Input;
import dev.deadheat.report.HtmlReport;
import dev.deadheat.report.JunitReport;
import dev.deadheat.report.LaunchText;
import dev.deadheat.report.ReportContent;
import dev.deadheat.report.SarifReport;
import dev.deadheat.report.TerminalReport;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** An input is a list of edits to the files of src/test/resources/formats. */
class SavedFilesFuzzTest {
  private static final Path FORMATS = Shell.HOME.resolve("src/test/resources/formats");
  private static final List<String> REPORTS = List.of("report-1", "report-2");

  @TempDir static Path folder;

  @BeforeAll
  static void copyReports() {
    Shell.in(FORMATS).run("cp", "-r", REPORTS, folder).expect(0);
  }

  @FuzzTest
  void schedule(FuzzedDataProvider data) throws IOException {
    JsonNode root = edited(Json.read(FORMATS.resolve("report-2/d3e6b4/schedule.json")), data);
    readsOrRefuses(
        folder.resolve("schedule.json"),
        Json.bytes(root),
        file -> {
          Schedule schedule = ScheduleFile.read(file);
          LaunchText.of(schedule.launch());
          try {
            Json.bytes(ScheduleJson.of(schedule, folder));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  @FuzzTest
  void report(FuzzedDataProvider data) throws IOException {
    String name = data.pickValue(REPORTS) + "/report.json";
    readsOrRefuses(
        folder.resolve(name),
        Json.bytes(edited(Json.read(FORMATS.resolve(name)), data)),
        file -> {
          show(MergedReport.read(List.of(file.getParent())));
          MergedReport.read(REPORTS.stream().map(folder::resolve).toList());
        });
    Files.copy(FORMATS.resolve(name), folder.resolve(name), StandardCopyOption.REPLACE_EXISTING);
  }

  @FuzzTest
  void campaign(FuzzedDataProvider data) throws IOException {
    JsonNode root = edited(Json.read(FORMATS.resolve("campaign-1.json")), data);
    List<Input> inputs = List.of(new Input(new byte[0]), new Input(new byte[1]));
    CampaignFile campaign;
    try {
      campaign = CampaignFile.decode(root, number -> inputOrNone(inputs, number));
    } catch (IllegalArgumentException | BadInputException _) {
      return;
    }
    campaign.encode();
  }

  private static Input inputOrNone(List<Input> inputs, int number) {
    if (number >= inputs.size()) {
      throw new IllegalArgumentException("no such input");
    }
    return inputs.get(number);
  }

  private static void show(MergedReport report) {
    ReportContent content =
        new ReportContent(
            report.shown(),
            report.assessment(),
            report.command(),
            "deadheat",
            folder,
            report::schedulePath);
    TerminalReport.render(content, List.of(folder), Optional.empty(), true);
    HtmlReport.render(content);
    SarifReport.render(content);
    JunitReport.render(content);
  }
}
