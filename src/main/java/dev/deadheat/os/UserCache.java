package dev.deadheat.os;

import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** The folders in the user's cache, for files that are made from binaries. */
public final class UserCache {
  /** Each rebuild of a binary leaves an entry behind. */
  private static final Duration KEPT_UNUSED = Duration.ofDays(14);

  private UserCache() {}

  /** Empty if it cannot be written. */
  public static Optional<Path> folder(String name) {
    String cacheHome = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    Path wanted =
        (cacheHome.isEmpty()
                ? Path.of(System.getenv().getOrDefault("HOME", "/nonexistent"), ".cache")
                : Path.of(cacheHome))
            .resolve("deadheat", name)
            .toAbsolutePath();
    File directory = wanted.toFile();
    return (directory.mkdirs() || directory.isDirectory()) && Files.isWritable(wanted)
        ? Optional.of(wanted)
        : Optional.empty();
  }

  public static void markUsed(Path entry) throws IOException {
    Files.setLastModifiedTime(entry, FileTime.from(Instant.now()));
  }

  public static void removeUnused(Path folder, String glob) throws IOException {
    long oldest = Instant.now().minus(KEPT_UNUSED).toEpochMilli();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, glob)) {
      for (Path entry : entries) {
        if (entry.toFile().lastModified() < oldest) {
          Files.deleteIfExists(entry);
        }
      }
    }
  }
}
