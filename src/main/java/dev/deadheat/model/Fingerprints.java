package dev.deadheat.model;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Optional;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/** Tells files apart by their content. It guards against mistakes, not against forgery. */
public final class Fingerprints {
  private Fingerprints() {}

  /** Empty if the file cannot be read. */
  public static Optional<String> of(Path file) {
    CRC32C first = new CRC32C();
    CRC32 second = new CRC32();
    try (InputStream in =
        new CheckedInputStream(new CheckedInputStream(Files.newInputStream(file), first), second)) {
      in.transferTo(OutputStream.nullOutputStream());
      return Optional.of(
          HexFormat.of().toHexDigits(first.getValue() << Integer.SIZE | second.getValue()));
    } catch (IOException _) {
      return Optional.empty();
    }
  }
}
