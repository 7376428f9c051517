package dev.deadheat.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Schemas;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class SchemasTest {
  private static final Path FORMATS = Shell.HOME.resolve("src/test/resources/formats");

  @Test
  void whatEarlierReleasesWroteIsValid() throws IOException {
    Schemas.check(FORMATS);
  }

  @Test
  void anUnknownFieldIsAllowedAndAWrongOneIsNot() throws IOException {
    String report = Files.readString(FORMATS.resolve("report-1/report.json"));
    String schedule = Files.readString(FORMATS.resolve("report-1/affc9e/schedule.json"));

    assertThat(Schemas.faults("report.json", report.replace("\"effect\"", "\"x\": 1, \"effect\"")))
        .isEmpty();
    assertThat(Schemas.faults("report.json", report.replace("\"0x", "\""))).isNotEmpty();
    assertThat(Schemas.faults("report.json", report.replace("\"stack\"", "\"x\""))).isNotEmpty();
    assertThat(Schemas.faults("schedule.json", schedule.replace("\"nth\"", "\"x\""))).isNotEmpty();
    assertThat(Schemas.faults("report.sarif", "{\"version\": \"2.1.0\", \"runs\": [{}]}"))
        .isNotEmpty();
  }
}
