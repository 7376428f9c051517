package dev.deadheat.binary.kernel;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfReader;
import dev.deadheat.model.BadInputException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;

/** The packed kernel that a boot loader takes, as the kernel's x86 boot protocol describes it. */
final class BzImage {
  private static final int SECTOR = 512;
  private static final int SETUP_SECTORS = 0x1f1;
  private static final int SIGNATURE = 0x202;
  private static final int HDRS = 0x53726448;
  private static final int PAYLOAD_OFFSET = 0x248;
  private static final int PAYLOAD_LENGTH = 0x24c;

  private BzImage() {}

  static boolean is(Path file) {
    byte[] start = ElfFile.startOf(file, 2 * SECTOR);
    return start.length == 2 * SECTOR && ElfReader.littleEndian(start).getInt(SIGNATURE) == HDRS;
  }

  /** The ELF file inside. */
  static byte[] unpack(Path file) {
    byte[] bytes = Compression.read(file);
    ByteBuffer image = ElfReader.littleEndian(bytes);
    long start =
        (Byte.toUnsignedLong(image.get(SETUP_SECTORS)) + 1) * SECTOR
            + Integer.toUnsignedLong(image.getInt(PAYLOAD_OFFSET));
    long end = start + Integer.toUnsignedLong(image.getInt(PAYLOAD_LENGTH));
    if (end > image.limit() || end < start + Long.BYTES) {
      throw new BadInputException(file + " is a truncated or damaged kernel image. Copy it again.");
    }
    byte[] payload = Arrays.copyOfRange(bytes, (int) start, (int) end);
    Compression kind =
        Compression.of(payload)
            .orElseThrow(
                () ->
                    new BadInputException(
                        file + " is packed in an unknown way. Name the kernel's vmlinux instead."));
    // The build appends the unpacked size, which only gzip's own format ends with.
    int length = kind == Compression.GZIP ? payload.length : payload.length - Integer.BYTES;
    return kind.unpack(Arrays.copyOf(payload, length), file);
  }
}
