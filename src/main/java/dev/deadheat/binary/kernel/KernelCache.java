package dev.deadheat.binary.kernel;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Fingerprints;
import dev.deadheat.os.UserCache;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.function.Supplier;

/** Keeps the files that are made from kernels and modules, by the content of their source. */
public final class KernelCache {
  /** Raise it when a file is made differently. */
  private static final int VERSION = 2;

  private KernelCache() {}

  /** The file of this {@code form}, which is made now unless it was before. */
  public static Path get(Path source, String form, Supplier<byte[]> maker) {
    String fingerprint =
        Fingerprints.of(source)
            .orElseThrow(
                () -> new BadInputException(source + " cannot be read. Check its permissions."));
    Path folder =
        UserCache.folder("kernel-files")
            .orElseThrow(
                () ->
                    new BadInputException(
                        "there is no cache folder to unpack "
                            + source
                            + " into. Set XDG_CACHE_HOME to a writable folder."));
    Path file = folder.resolve(fingerprint + "-" + VERSION + "-" + form);
    try {
      if (Files.isRegularFile(file)) {
        UserCache.markUsed(file);
        return file;
      }
      UserCache.removeUnused(folder, "*");
      byte[] content = maker.get();
      Path temporary = Files.write(Files.createTempFile(folder, "new", ""), content);
      return Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
