package dev.deadheat.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads a text file that the user names. It may be a pipe. */
public final class UserText {
  private UserText() {}

  /**
   * {@code kind} says what the file is, such as "log".
   *
   * @throws BadInputException if it cannot be read or is too large
   */
  public static String read(Path file, String kind, int mostMegabytes) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(mostMegabytes << 20);
      if (in.read() >= 0) {
        throw new BadInputException(
            "the %s %s is larger than %d MB, which is the limit. Keep only the part that matters."
                .formatted(kind, file, mostMegabytes));
      }
      return new String(bytes, UTF_8).replace("\uFEFF", "");
    } catch (IOException e) {
      throw new BadInputException("cannot read the " + kind + " " + file + ". Check its path.", e);
    }
  }
}
