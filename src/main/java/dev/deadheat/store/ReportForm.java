package dev.deadheat.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** The files that show a report.json in another form, and lie beside it. */
public enum ReportForm {
  HTML("report.html"),
  SARIF("report.sarif"),
  JUNIT("junit.xml");

  /** Each form names its maker within so many bytes. */
  private static final int HEAD = 512;

  private final String fileName;

  ReportForm(String fileName) {
    this.fileName = fileName;
  }

  public Path in(Path folder) {
    return folder.resolve(fileName);
  }

  public boolean isAbsentFrom(Path folder) {
    return !Files.exists(in(folder), LinkOption.NOFOLLOW_LINKS);
  }

  /** Whether the file is there and Deadheat wrote it. Another tool's may have the same name. */
  public boolean isOwnIn(Path folder) {
    if (!Files.isRegularFile(in(folder))) {
      return false;
    }
    try (InputStream in = Files.newInputStream(in(folder))) {
      return new String(in.readNBytes(HEAD), ISO_8859_1).contains("\"Deadheat\"");
    } catch (IOException _) {
      return false;
    }
  }

  /**
   * Writes the file.
   *
   * @throws BadInputException if it cannot be written
   */
  public void write(Path folder, String content) {
    try {
      OutFolder.write(in(folder), content.getBytes(UTF_8));
    } catch (IOException e) {
      throw OutFolder.unwritable(folder, e);
    }
  }

  /** They would show an earlier report.json, if the search were killed before its end. */
  static void removeAll(Path folder) throws IOException {
    for (ReportForm form : values()) {
      if (form.isOwnIn(folder)) {
        Files.deleteIfExists(form.in(folder));
      }
    }
  }
}
