package dev.deadheat.binary.kernel;

import dev.deadheat.model.BadInputException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;

/** The ways in which the kernel's build packs images and modules, and the tool for each. */
enum Compression {
  GZIP("1f8b", "gzip", "gzip"),
  BZIP2("425a68", "bzip2", "bzip2"),
  LZMA("5d0000", "xz", "xz-utils"),
  XZ("fd377a585a00", "xz", "xz-utils"),
  LZO("894c5a4f", "lzop", "lzop"),
  LZ4("02214c18", "lz4", "lz4"),
  ZSTD("28b52ffd", "zstd", "zstd");

  /** A kernel with every sanitizer, or the largest module with debug information, is below it. */
  private static final int MAX_BYTES = 1 << 30;

  private final String magic;
  private final String tool;
  private final String debianPackage;

  Compression(String magic, String tool, String debianPackage) {
    this.magic = magic;
    this.tool = tool;
    this.debianPackage = debianPackage;
  }

  /** The content of a file, unpacked if it is compressed. */
  static byte[] read(Path file) {
    try {
      if (Files.size(file) >= MAX_BYTES) {
        throw tooLarge(file);
      }
      byte[] content = Files.readAllBytes(file);
      return of(content).map(kind -> kind.unpack(content, file)).orElse(content);
    } catch (IOException e) {
      throw new BadInputException(file + " cannot be read. Check its permissions.", e);
    }
  }

  static Optional<Compression> of(byte[] packed) {
    String start = HexFormat.of().formatHex(packed, 0, Math.min(packed.length, Long.BYTES));
    return Arrays.stream(values()).filter(kind -> start.startsWith(kind.magic)).findFirst();
  }

  /** {@code origin} names the bytes in messages. */
  byte[] unpack(byte[] packed, Path origin) {
    Process process;
    try {
      process =
          new ProcessBuilder(tool, "-dc").redirectError(ProcessBuilder.Redirect.DISCARD).start();
    } catch (IOException e) {
      throw new BadInputException(
          "%s is packed with %s, which is missing. Install the package %s."
              .formatted(origin, tool, debianPackage),
          e);
    }
    Thread.ofPlatform().daemon().start(() -> feed(process, packed));
    try (InputStream in = process.getInputStream()) {
      byte[] unpacked = in.readNBytes(MAX_BYTES);
      if (unpacked.length == MAX_BYTES) {
        throw tooLarge(origin);
      }
      if (process.onExit().join().exitValue() != 0) {
        throw new IOException(tool + " failed");
      }
      return unpacked;
    } catch (IOException e) {
      throw new BadInputException(
          origin + " is truncated or damaged: " + tool + " cannot unpack it. Copy it again.", e);
    } finally {
      process.destroyForcibly();
    }
  }

  private static BadInputException tooLarge(Path file) {
    return new BadInputException(
        file + " holds more than 1 GiB. Strip its debug information with strip -g.");
  }

  private static void feed(Process process, byte[] packed) {
    try (OutputStream out = process.getOutputStream()) {
      out.write(packed);
    } catch (IOException _) {
      // The tool gave up, and its status says so.
    }
  }
}
