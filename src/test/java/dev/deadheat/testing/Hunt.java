package dev.deadheat.testing;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;

/** A finished hunt or reproduce, with its report. */
public record Hunt(Shell shell, Shell.Result result, Path out) {
  /** Runs {@code deadheat VERB --out out WORDS...} in the directory. */
  public static Hunt run(Shell shell, String verb, Object... words) {
    Path out = shell.directory().resolve("out");
    return new Hunt(shell, shell.run(Shell.DEADHEAT, verb, "--out", out, words), out);
  }

  public Hunt expect(int status) {
    result.expect(status);
    return this;
  }

  public JsonNode report() {
    try {
      return new ObjectMapper().readTree(out.resolve("report.json").toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public List<JsonNode> findings() {
    return report().required("findings").valueStream().toList();
  }

  public List<String> effects() {
    return findings().stream().map(finding -> finding.required("effect").asText()).toList();
  }

  public long stat(String name) {
    return report().required("stats").required(name).asLong();
  }

  /** The terminal report with its lines joined, so that tests do not depend on where they break. */
  public String text() {
    return result.out().replace('\n', ' ');
  }

  public Path schedule(JsonNode finding) {
    return out.resolve(finding.required("schedule").asText());
  }

  public Shell.Result replay(JsonNode finding, int times) {
    return shell.run(Shell.DEADHEAT, "replay", schedule(finding), "--times", times);
  }
}
