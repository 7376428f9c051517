package dev.deadheat.runner.process;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.Fingerprints;
import dev.deadheat.model.Phase;
import dev.deadheat.model.Supervisor;
import dev.deadheat.os.UserCache;
import dev.deadheat.patch.PatchImage;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Keeps rewritten modules by their content, in the user's cache folder. */
final class PatchCache {
  /** {@code image} is null if nothing could be copied. The share is of the module's code. */
  record Entry(@Nullable Path image, double seenShare) {}

  /** After the image: the bytes copied, the bytes of code, and a checksum of all before it. */
  private static final int TRAILER_BYTES = 3 * Long.BYTES;

  private final Path folder;
  private final Supervisor supervisor;

  /** {@code fallback} serves for this hunt alone, if there is no writable cache. */
  PatchCache(Path fallback, Supervisor supervisor) {
    this.supervisor = supervisor;
    folder = UserCache.folder("patches").orElse(fallback);
  }

  Entry get(Path module, PatchImage.Hooks hooks) throws IOException {
    Path file =
        folder.resolve(
            Fingerprints.of(module).orElseThrow(() -> new NoSuchFileException(module.toString()))
                + "-"
                + PatchImage.VERSION
                + "-"
                + hooks.name().toLowerCase(Locale.ROOT)
                + ".patch");
    Entry entry = Files.isRegularFile(file) ? read(file) : null;
    if (entry != null) {
      UserCache.markUsed(file);
      return entry;
    }
    UserCache.removeUnused(folder, "*.patch");
    ElfFile code = ElfFile.open(module);
    PatchImage image =
        supervisor.unlessStopped(Phase.REWRITING, () -> PatchImage.of(code, hooks)).orElse(null);
    if (image == null) {
      return new Entry(null, 0);
    }
    write(file, image);
    return entry(file, image.copiedBytes(), image.codeBytes());
  }

  private static Entry entry(Path file, long copiedBytes, long codeBytes) {
    return new Entry(
        copiedBytes == 0 ? null : file, codeBytes == 0 ? 1 : (double) copiedBytes / codeBytes);
  }

  /** Null if it is damaged. */
  private static @Nullable Entry read(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file);
        Arena arena = Arena.ofConfined()) {
      if (channel.size() < TRAILER_BYTES || channel.size() > Integer.MAX_VALUE) {
        return null;
      }
      ByteBuffer bytes =
          channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena).asByteBuffer();
      int trailer = bytes.limit() - TRAILER_BYTES;
      CRC32C checksum = new CRC32C();
      checksum.update(bytes.slice(0, bytes.limit() - Long.BYTES));
      return checksum.getValue() == bytes.getLong(trailer + 2 * Long.BYTES)
          ? entry(file, bytes.getLong(trailer), bytes.getLong(trailer + Long.BYTES))
          : null;
    }
  }

  private void write(Path file, PatchImage image) throws IOException {
    ByteBuffer trailer =
        ByteBuffer.allocate(TRAILER_BYTES).putLong(image.copiedBytes()).putLong(image.codeBytes());
    CRC32C checksum = new CRC32C();
    checksum.update(image.bytes().duplicate());
    checksum.update(trailer.array(), 0, trailer.position());
    Path temporary =
        folder.resolve(Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".patch");
    try (OutputStream out = Files.newOutputStream(temporary)) {
      out.write(image.bytes().array());
      out.write(trailer.putLong(checksum.getValue()).array());
    }
    Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
  }
}
