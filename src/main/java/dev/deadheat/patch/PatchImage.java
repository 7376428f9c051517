package dev.deadheat.patch;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfReader;
import dev.deadheat.model.probe.Probe.Image;
import it.unimi.dsi.fastutil.ints.IntList;
import java.nio.ByteBuffer;
import java.util.Comparator;

/**
 * A module's rewritten code, which begins with a {@code struct image}.
 *
 * @param bytes empty if no function could be copied
 * @param copiedBytes how much of the module's code has hooks
 * @param codeBytes all its code, padding and stubs aside
 */
public record PatchImage(ByteBuffer bytes, long copiedBytes, long codeBytes) {
  /** What the copy tells the probe. */
  public enum Hooks {
    ACCESSES,
    ACCESSES_AND_FEEDBACK,
    /** For a module that has the compiler's hooks. */
    FEEDBACK
  }

  /** Part of each cache key. It must grow whenever the same module would get another image. */
  public static final int VERSION = 4;

  /** The copy is about six times as large, and has to lie within 2 GB of its module. */
  public static final long MOST_TEXT_BYTES = 128L << 20;

  private static final int PAGE = 4096;
  private static final int LONGEST_PADDING = 64;

  /** The bytes that the compiler's start-up files add have no unwind entry, and share nothing. */
  private static final int START_UP_FILES = 256;

  public static PatchImage of(ElfFile file, Hooks hooks) {
    ElfFile.Range code =
        file.codeSegments().stream()
            .filter(segment -> !segment.isWritable())
            .map(ElfFile.Segment::inFile)
            .max(Comparator.comparingLong(ElfFile.Range::size))
            .orElse(new ElfFile.Range(0, 0));
    ElfFile.Range section = file.section(".text").orElse(code);
    PatchImage none =
        new PatchImage(ByteBuffer.allocate(0), 0, Math.max(0, section.size() - START_UP_FILES));
    // A copy for feedback is larger, and may come on top of the other.
    if (code.size() > MOST_TEXT_BYTES / (hooks == Hooks.ACCESSES ? 1 : 2)) {
      return none;
    }
    Text text = new Text(code.address(), file.bytesAt(code.address(), code.size()));
    Survey survey = new Survey(file, text);
    if (survey.instructions().isEmpty()) {
      return none;
    }
    Copier copier = new Copier(file, text, survey, hooks);
    long copied =
        survey.bodies().stream()
            .filter(body -> !body.isLeftAlone)
            .mapToLong(body -> body.end - body.start)
            .sum();
    return new PatchImage(
        encode(text, survey, copier, hooks), copied, copied + uncopiedBytes(section, text, survey));
  }

  private static long uncopiedBytes(ElfFile.Range code, Text text, Survey survey) {
    long uncopied = 0;
    long position = code.address();
    for (Body body : survey.bodies()) {
      if (code.contains(text.start() + body.start)) {
        long gap = text.start() + body.start - position;
        uncopied +=
            (gap > LONGEST_PADDING ? gap : 0) + (body.isLeftAlone ? body.end - body.start : 0);
        position = text.start() + body.end;
      }
    }
    return Math.max(0, uncopied + code.address() + code.size() - position - START_UP_FILES);
  }

  private static ByteBuffer encode(Text text, Survey survey, Copier copier, Hooks hooks) {
    Redirects redirects = new Redirects(text, survey, copier);
    AddressMap map = copier.map();
    IntList copyFixes = copier.code().fixes();
    ByteBuffer copy = copier.code().code();
    int words =
        2 * map.blockCount() + map.instructionCount() + copyFixes.size() + redirects.fixes().size();
    int copyOffset =
        Math.ceilDiv(Image.SIZEOF + words * Integer.BYTES + text.bytes().length, PAGE) * PAGE;
    long sum = 0;
    for (byte next : text.bytes()) {
      sum = sum * 31 + Byte.toUnsignedInt(next);
    }
    ByteBuffer image =
        ElfReader.littleEndian(new byte[copyOffset + copy.remaining()])
            .putLong(Image.TEXT_START, text.start())
            .putLong(Image.TEXT_SIZE, text.bytes().length)
            .putLong(Image.TEXT_SUM, sum)
            .putLong(
                Image.USES_WIDE_VECTORS,
                survey.usesWideVectors() && hooks != Hooks.FEEDBACK ? 1 : 0)
            .putLong(Image.COUNTER_COUNT, copier.counterCount())
            .putLong(Image.BLOCK_COUNT, map.blockCount())
            .putLong(Image.INSTRUCTION_COUNT, map.instructionCount())
            .putLong(Image.COPY_FIX_COUNT, copyFixes.size())
            .putLong(Image.TEXT_FIX_COUNT, redirects.fixes().size())
            .putLong(Image.COPY_OFFSET, copyOffset)
            .putLong(Image.COPY_SIZE, copy.remaining())
            .position(Image.SIZEOF);
    map.writeTo(image);
    copyFixes.forEach(image::putInt);
    redirects.fixes().forEach(image::putInt);
    return image.put(redirects.bytes()).position(copyOffset).put(copy).flip();
  }
}
